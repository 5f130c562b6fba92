"""Bounds on input, well above what real repositories have. docs/limits.md lists them."""

FILE_BYTES = 64 * 2**20
YAML_DEPTH = 200
YAML_NODES = 2_000_000  # in one file, with every alias expanded
KUSTOMIZATION_DEPTH = 64
OWNER_DEPTH = 64
OBJECTS_PER_CLUSTER = 200_000
LAST_GOOD_BUILD_COMMITS = 100
SUSPENSION_COMMITS = 2_000

# The search for a remedy. `check` is a commit hook, so there it gives up sooner.
CHECK_PLANS_PER_CLUSTER = 6
CHECK_EDITS = 60
FIX_PLANS_PER_CLUSTER = 100
FIX_EDITS = 2_000
