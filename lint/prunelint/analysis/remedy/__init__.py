"""Finds a remedy: edits, in stages, that take a change to its goal with no error."""
