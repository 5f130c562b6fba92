"""Well-known names that several packages need, and that start-up may import."""

SOURCE_KINDS = ("GitRepository", "OCIRepository", "Bucket", "ExternalArtifact")
"""The kinds that a Flux Kustomization can be built from."""

USUAL_BRANCHES = ("main", "master", "trunk")
"""What a root, or a repository's default, is taken to be where Git does not say."""
