"""Edits to files that leave all other bytes alone, and patches and merges of the results."""
