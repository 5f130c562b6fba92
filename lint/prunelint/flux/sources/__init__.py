"""Resolves each Flux source to its artifact, as source-controller would make it."""
