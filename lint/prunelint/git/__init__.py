"""What to compare, and a commit, the index or the working tree as a Tree."""
