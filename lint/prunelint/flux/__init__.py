"""Finds roots and sources, and builds a cluster's desired state as Flux does."""
