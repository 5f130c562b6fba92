"""What source-controller hands to a build: the artifact of each source."""
