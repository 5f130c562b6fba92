"""Finds each cluster's root: the directory that Flux syncs first."""
