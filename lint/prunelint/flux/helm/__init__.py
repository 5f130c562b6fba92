"""What helm-controller gives to Helm for a HelmRelease, as far as Git shows. Nothing is run."""
