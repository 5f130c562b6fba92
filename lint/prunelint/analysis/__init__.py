"""Each command's work, from a repository to a record."""
