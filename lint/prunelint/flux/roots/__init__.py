"""Finds where each cluster starts to follow the repository."""
