"""Well-known names that several packages share. It imports nothing, to keep start-up fast."""

SOURCE_KINDS = ("GitRepository", "OCIRepository", "Bucket", "ExternalArtifact")
"""The kinds that a Flux Kustomization can be built from."""

KUSTOMIZATION_FILES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
"""The names under which kustomize looks for a directory's kustomization file."""

USUAL_BRANCHES = ("main", "master", "trunk")
"""The branches assumed for a root, or as a repository's default, when Git names none."""

BETA_PATCH_FIELDS = ("patchesStrategicMerge", "patchesJson6902")
"""The fields for patches that only the beta APIs of Kustomizations and HelmReleases have."""
