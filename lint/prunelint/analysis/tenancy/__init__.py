"""Follows a cluster across repositories: the clones that the user names, and the fleet."""
