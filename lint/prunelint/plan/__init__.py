"""Two desired states in, a fate and a cause for each object out."""
