"""The records of a plan: fates, their causes, and the objects that they affect."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple

from prunelint.kustomize.failures import Failure
from prunelint.manifests.place import Place
from prunelint.model.objects import Declared, Key
from prunelint.model.state import Owner, State
from prunelint.model.unbuilt import Unbuilt


class Fate(Enum):
    """What happens in the cluster to an object that a change affects."""

    DELETED = "deleted"
    ORPHANED = "orphaned"
    BLOCKED = "blocked"
    MOVED = "moved"
    RECREATED = "recreated"
    UNKNOWN = "unknown"
    KEPT = "kept"
    """Nothing happens to it. This is only ever the other outcome of a race."""


DESTROYED = (Fate.DELETED, Fate.RECREATED)
"""The fates in which an object is deleted, whether or not it is created again."""

_LEAST_LOST_FIRST = (
    *(Fate.KEPT, Fate.MOVED, Fate.BLOCKED, Fate.ORPHANED),
    *(Fate.UNKNOWN, Fate.RECREATED, Fate.DELETED),
)


def by_loss(fate: Fate) -> int:
    """A sort key that puts the fate which loses most last."""
    return _LEAST_LOST_FIRST.index(fate)


class Cause(Enum):
    """Why an object has its fate, or why a finding is raised.

    The values are the codes of the JSON report. records/causes.md explains each.
    """

    PRUNED = "pruned"
    OWNER_DELETED = "owner-deleted"
    NAMESPACE_DELETED = "namespace-deleted"
    CRD_DELETED = "crd-deleted"
    OWNING_OBJECT_DELETED = "owning-object-deleted"

    PRUNE_DISABLED = "prune-disabled"
    DELETED_WHILE_SUSPENDED = "deleted-while-suspended"
    PRUNE_MARKER = "prune-marker"
    OWNER_LABEL_OVERWRITTEN = "owner-label-overwritten"
    APPLIES_ITSELF = "applies-itself"
    DAEMON_DELETED = "daemon-deleted"
    ORPHAN_POLICY = "orphan-policy"
    INVENTORY_LOST = "inventory-lost"
    API_NOT_SERVED = "api-not-served"
    CUSTOM_RESOURCES_NOT_LISTED = "custom-resources-not-listed"
    SNAPSHOT_NOT_MIGRATED = "snapshot-not-migrated"
    CHECKSUM_UNCHANGED = "checksum-unchanged"
    SKIPPED_AT_APPLY = "skipped-at-apply"
    NAMELESS_ENTRY = "nameless-entry"
    SKIPPED_OBJECT_FLAPS = "skipped-object-flaps"
    NOT_IN_INVENTORY = "not-in-inventory"
    PREFERRED_VERSION_ONLY = "preferred-version-only"
    NEVER_COLLECTED = "never-collected"
    TARGET_CHANGED = "target-changed"
    PATHS_CHANGED = "paths-changed"
    RELEASE_ABANDONED = "release-abandoned"
    CLAIM_RETAINED = "claim-retained"
    RESOURCE_POLICY = "resource-policy"
    CRD_FOLDER = "crd-folder"
    HOOK_LEFT = "hook-left"

    OWNER_SUSPENDED = "owner-suspended"
    BUILD_FAILED = "build-failed"
    APPLY_FAILED = "apply-failed"
    API_STOPS_APPLY = "api-stops-apply"
    DEPENDENCY_REMOVED = "dependency-removed"
    DEPENDENCY_MISSING = "dependency-missing"
    DEPENDENCY_CYCLE = "dependency-cycle"
    SOURCE_REMOVED = "source-removed"
    VARIABLES_REMOVED = "variables-removed"
    COPY_SOURCE_REMOVED = "copy-source-removed"
    ROOT_MOVED = "root-moved"
    IMMUTABLE_FIELD_CHANGED = "immutable-field-changed"
    UNDELETABLE_NAMESPACE = "undeletable-namespace"

    ACCOUNT_REMOVED = "account-removed"
    ACCOUNT_ONLY_REMOTE = "account-only-remote"
    ACCOUNT_MISSING = "account-missing"
    BINDING_REMOVED = "binding-removed"
    KUBECONFIG_REMOVED = "kubeconfig-removed"

    HANDED_OVER = "handed-over"
    OWNER_CHANGED = "owner-changed"
    OWNER_REPLACED = "owner-replaced"
    DECLARED_TWICE = "declared-twice"
    FORMER_PATH_EMPTIED = "former-path-emptied"
    FORMER_INPUTS_APPLIED = "former-inputs-applied"
    API_GROUP_CHANGED = "api-group-changed"
    MOVED_WITH_HELM = "moved-with-helm"
    RELEASE_RENAMED = "release-renamed"
    RELEASE_CHANGED = "release-changed"
    CHART_CHANGED = "chart-changed"
    RECREATED_BY_FORCE = "recreated-by-force"
    FORCE_TURNED_ON = "force-turned-on"

    DATA_DELETED = "data-deleted"
    DECLARED_DELETED = "declared-deleted"
    FLUX_DELETED = "flux-deleted"
    GUARD_TOO_LATE = "guard-too-late"
    GUARD_INEFFECTIVE = "guard-ineffective"
    RELEASE_GUARD_IGNORED = "release-guard-ignored"
    NAMESPACE_RENAMED = "namespace-renamed"
    OPERATOR_REMOVED = "operator-removed"
    NEEDED_FOR_CLEANUP = "needed-for-cleanup"
    RELEASES_CHAINED = "releases-chained"
    STORAGE_NAMESPACE_DELETED = "storage-namespace-deleted"

    NEEDED_BY_RELEASE = "needed-by-release"
    CLAIM_IN_USE = "claim-in-use"
    STORAGE_CLASS_IN_USE = "storage-class-in-use"
    STILL_REFERENCED = "still-referenced"

    NOT_BUILT = "not-built"
    NOT_SEEN = "not-seen"
    ROOT_SOURCE_CHANGED = "root-source-changed"
    RESOURCE_SET_DELETED = "resource-set-deleted"
    RESOURCE_SET_PAUSED = "resource-set-paused"
    NO_GOOD_BUILD = "no-good-build"
    NOT_READABLE = "not-readable"


MOVES = (
    *(Cause.OWNER_CHANGED, Cause.OWNER_REPLACED, Cause.DECLARED_TWICE),
    *(Cause.FORMER_PATH_EMPTIED, Cause.FORMER_INPUTS_APPLIED, Cause.API_GROUP_CHANGED),
    Cause.MOVED_WITH_HELM,
)
"""The causes for which Flux deletes an object that Git still declares."""


class Reason(NamedTuple):
    """A cause, with the object responsible for it and the place that shows it."""

    cause: Cause
    culprit: Key
    """The object responsible, often a Kustomization or HelmRelease."""
    at: Place | None = None
    certain: bool = True
    other: Key | None = None
    """A second object involved: what the culprit needs, or what replaces it."""
    observed: bool = False
    """Whether the evidence is from the cluster, not from Git."""
    note: str = ""
    """A detail for the message: an API version, a marker, or the field that changed."""
    failure: Failure | None = None
    part: Unbuilt | None = None
    """The part that was not built, where that is the cause."""
    other_fate: Fate | None = None
    """What happens instead if a race goes the other way. None for any other kind of doubt."""

    def racing(self, other_fate: Fate | None) -> Reason:
        """The reason as one side of a race, if there is another."""
        return self._replace(certain=False, other_fate=other_fate) if other_fate else self

    @property
    def identity(self) -> tuple[Cause, Key]:
        """What makes two reasons the same finding. Fingerprints hash its `repr`."""
        return self.cause, self.culprit


class Verdict(NamedTuple):
    """A controller's decision: a fate and its reason, not yet tied to an object."""

    fate: Fate
    reason: Reason


class Outcome(NamedTuple):
    """The fate of one object, with its owner and the reason."""

    object: Declared
    owner: Key
    fate: Fate
    reason: Reason
    via: Key | None = None
    """The owner, or the object such as a Namespace, whose own fate brings this one about."""
    new_owner: Key | None = None
    cascade: Cause | None = None
    """Set if Kubernetes deletes it with the object in `via`, whose reason it shares."""

    @property
    def key(self) -> Key:
        return self.object.key

    @property
    def cause(self) -> Cause:
        return self.cascade or self.reason.cause


class Case(NamedTuple):
    """One reason, with all the objects that it affects. A rule turns it into findings."""

    reason: Reason
    objects: tuple[Declared, ...] = ()
    unnamed: bool = False
    """Whether it also affects objects that were not built, and so cannot be listed."""
    alike: tuple[Reason, ...] = ()
    """The reasons of other culprits that share this finding."""

    @property
    def reasons(self) -> tuple[Reason, ...]:
        return self.reason, *self.alike


class Change(NamedTuple):
    """The desired states of one cluster before and after a change."""

    base: State
    head: State
    deleted_keys: frozenset[Key] = frozenset()
    """The objects that the planner's first round found to be deleted. Empty in that round."""
    early: Mapping[Key, Owner] = {}
    """The owners that apply the new files before their inputs are updated, each as it is then."""


class Plan(NamedTuple):
    """What Flux does with a change in one cluster: an outcome per object, and cases for rules."""

    base: State
    head: State
    outcomes: Mapping[Key, Outcome] = {}
    cases: tuple[Case, ...] = ()
    assumed_not_suspended: tuple[Key, ...] = ()
    """Deleted Kustomizations and HelmReleases that clean up only if not suspended in the cluster.
    """
    alternatives: Mapping[Key, tuple[Outcome, ...]] = {}
    """The outcomes that objects have instead, if a race goes another way."""
    unrendered: Mapping[Key, object] = {}
    """The releases that are upgraded or uninstalled unseen, each with its inputs at the head."""

    def holds_data(self, item: Declared) -> bool:
        """Whether deleting an object destroys data, by its kind, its switch and `holds-data`."""
        return self.head.holds_data(item)

    def possible(self, key: Key) -> tuple[Outcome, ...]:
        """Every outcome that an object may have, starting with the one that is shown."""
        shown = self.outcomes.get(key)
        return (shown, *self.alternatives.get(key, ())) if shown else ()
