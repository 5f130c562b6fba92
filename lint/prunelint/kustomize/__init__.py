"""Builds a directory from a tree. Knows nothing of Flux or Git."""
