"""Version ranges, and the Flux versions in which each behaviour exists."""

from __future__ import annotations

import re
from typing import NamedTuple

from prunelint.config.versions import parse_version

Version = tuple[int, ...]


class VersionRange(NamedTuple):
    """The versions from `since` up to, but not including, `until`.

    It describes either what a cluster may run, or the versions that have some behaviour.
    """

    since: Version = (0, 0, 0)
    until: Version = (999, 0, 0)
    stated: str | None = None
    """The version as it was written, where something names it."""

    @property
    def is_one_release(self) -> bool:
        """Whether it is a single patch release, as `2.8.8` is and `2.8` is not."""
        return self.until == (*self.since[:2], self.since[2] + 1)

    def has(self, fact: VersionRange) -> bool:
        """Whether every version in this range has the behaviour."""
        return fact.since <= self.since and self.until <= fact.until

    def may_have(self, fact: VersionRange) -> bool:
        """Whether any version in this range has the behaviour."""
        return self.since < fact.until and fact.since < self.until

    def within(self, bounds: VersionRange) -> VersionRange:
        """The intersection with `bounds`."""
        return VersionRange(
            max(self.since, bounds.since), min(self.until, bounds.until), self.stated
        )


def parse_range(text: str) -> VersionRange | None:
    """The versions that `v2.8.8`, `2.8`, `2.8.x` or `2.x` may mean."""
    text = text.strip()
    if wildcard := re.fullmatch(r"v?(\d{1,4})(?:\.(\d{1,4}))?(?:\.[xX*])+", text):
        numbers: Version | None = tuple(int(part) for part in wildcard.groups() if part)
    else:
        numbers = parse_version(text)
    if not numbers:
        return None
    following = (*numbers[:-1], numbers[-1] + 1)
    return VersionRange((*numbers, 0, 0)[:3], (*following, 0, 0)[:3], text.removeprefix("v"))


ANY_FLUX = VersionRange()
# Later API removals are only planned, so a cluster of unknown version is assumed not to have them.
ANY_KUBERNETES = VersionRange((1, 0, 0), (1, 37, 0))

# How objects are tracked.
CHECKSUM_LABEL = VersionRange(until=(0, 15, 0))
INVENTORY = VersionRange((0, 18, 0))
PRUNE_OFF_SKIPS_CHECKSUM = VersionRange((0, 2, 2), (0, 18, 0))

# Switches.
PRUNE_MARKER = VersionRange((0, 8, 0))
RECONCILE_MARKER = VersionRange((0, 22, 0))
APPLY_POLICY_MARKER = VersionRange((2, 1, 0))
MARKERS_IGNORE_CASE = VersionRange((2, 1, 0))
SKIP_MARKER_NEVER_APPLIED = VersionRange((0, 39, 0))
IGNORE_POLICY_BLOCKS_DELETION = VersionRange((2, 8, 7))
DELETION_POLICY = VersionRange((2, 5, 0))
DEPENDENCY_WAITS_FOR_REVISION = VersionRange((0, 36, 0))
FAILED_PRUNE_IS_RETRIED = VersionRange((2, 9, 0))

# Builds.
STRICT_SUBSTITUTION_BY_DEFAULT = VersionRange((2, 9, 0))
EMPTY_DIRECTORY_FAILS = (VersionRange(until=(0, 18, 0)), VersionRange((2, 2, 0), (2, 2, 3)))
EMPTY_FILE_FAILS = (VersionRange(until=(0, 18, 0)), VersionRange((2, 2, 0), (2, 3, 0)))
EMPTY_BUILD_FAILS = VersionRange(until=(0, 18, 0))
SKIPS_DOCUMENTS_WITHOUT_API_VERSION = VersionRange((0, 18, 0), (0, 26, 0))

# A finalizer without its credentials hangs, except in these versions, where it gives up.
KUSTOMIZATION_GIVES_UP_WITHOUT_ACCOUNT = VersionRange((0, 18, 0))
KUSTOMIZATION_GIVES_UP_WITHOUT_KUBECONFIG = VersionRange((0, 18, 0), (0, 26, 0))
RELEASE_GIVES_UP_WITHOUT_ACCOUNT = VersionRange((0, 41, 0))
RELEASE_GIVES_UP_WITHOUT_KUBECONFIG = VersionRange((2, 2, 0))

# Helm.
CHANGED_RELEASE_IS_REINSTALLED = VersionRange((2, 2, 0))
CHART_CHANGE_STRATEGY = VersionRange((2, 9, 0))
HOOKS_ARE_POST_RENDERED = VersionRange((2, 9, 0))

# Defects.
CUSTOM_RESOURCES_NOT_LISTED = VersionRange((0, 5, 0), (0, 5, 6))
INVENTORY_LOST_THROUGH_V1BETA1 = VersionRange((0, 18, 0), (2, 7, 0))
UNCREATED_OBJECTS_LISTED_WITHOUT_NAME = VersionRange((2, 1, 0), (2, 7, 0))
SKIPPED_OBJECTS_FORGOTTEN = VersionRange((2, 7, 0), (2, 8, 7))

# Flux v1.
FLUX1 = VersionRange((1, 0, 0), (2, 0, 0))
FLUX1_COLLECTION = VersionRange((1, 11, 0), (2, 0, 0))
FLUX1_IGNORE_BLOCKS_COLLECTION = VersionRange((1, 19, 0), (2, 0, 0))
FLUX1_SPARES_OWNED_OBJECTS = VersionRange((1, 18, 0), (2, 0, 0))
FLUX1_LISTS_ONLY_PREFERRED_VERSIONS = VersionRange((1, 16, 0), (1, 20, 0))
FLUX1_KINDS_OUTSIDE_PREFERRED_VERSION = {
    "CronJob": VersionRange(until=(1, 21, 0)),
    "CSIDriver": VersionRange((1, 14, 0), (1, 18, 0)),
    "CSINode": VersionRange((1, 14, 0), (1, 17, 0)),
    "IngressClass": VersionRange((1, 18, 0), (1, 19, 0)),
    "PodSecurityPolicy": VersionRange((1, 21, 0), (1, 25, 0)),
    "CSIStorageCapacity": VersionRange((1, 21, 0), (1, 24, 0)),
}
