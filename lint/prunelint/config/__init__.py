"""Reads the `.prunelint` configuration file, and allowances from commit messages."""
