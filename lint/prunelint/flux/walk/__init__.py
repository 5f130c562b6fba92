"""Walks a cluster from its root, building each owner that it finds."""
