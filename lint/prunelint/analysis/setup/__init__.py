"""Makes the files that `init` adds to a repository."""
