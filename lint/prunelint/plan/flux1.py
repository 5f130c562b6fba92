"""What Flux v1's mark-and-sweep garbage collection does with an object.

Implements `controllers.Controller`. In each function, the first match wins.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Literal

from prunelint.files import name_matches
from prunelint.model import versions
from prunelint.model.helm_operator import operator_release
from prunelint.model.kinds import OwnerKind
from prunelint.model.objects import Declared, Key, Marker
from prunelint.model.root import Flux1Settings, Root
from prunelint.model.state import Owner, State
from prunelint.model.versions import VersionRange
from prunelint.plan.reasons import marked, switch
from prunelint.plan.records import Case, Cause, Change, Fate, Reason, Verdict

_IGNORE_ANNOTATIONS = ("fluxcd.io/ignore", "flux.weave.works/ignore")


def identity(key: Key) -> Hashable:
    """The object's id without its API group, which Flux v1 ignores."""
    return key.id.without_group


def obstacles(owner: Owner, change: Change) -> Iterator[Reason]:
    """Yields no obstacles: an apply that fails does not stop garbage collection."""
    yield from ()


def on_prune(before: Owner, after: Owner, change: Change, obstacle: Reason | None) -> Verdict:
    """The verdict on objects that leave the daemon's build."""
    if obstacle:
        return Verdict(Fate.BLOCKED, obstacle)
    # The mark is set with collection off too, so turning it on sweeps up earlier leftovers.
    if not before.spec.prune and not after.spec.prune:
        return Verdict(Fate.ORPHANED, switch(Cause.PRUNE_DISABLED, before.spec, "prune"))
    return Verdict(Fate.DELETED, Reason(Cause.PRUNED, before.key))


def on_finalize(owner: Owner, change: Change, by_cascade: bool) -> Verdict:
    """The verdict on the objects of a deleted daemon. It has no finalizer, so they stay."""
    return Verdict(Fate.ORPHANED, Reason(Cause.DAEMON_DELETED, owner.key, owner.spec.at()))


def hang(owner: Owner, change: Change) -> Reason | None:
    """Always None: the daemon has no finalizer."""
    return None


def on_delete(item: Declared, owner: Owner, change: Change, why: Reason) -> Verdict:
    """The verdict on one object that garbage collection would delete."""
    base, head = change.base, change.head
    daemon, flux = owner.spec, base.flux
    if _mark_inputs(base.root) != _mark_inputs(head.root) and head.root.daemon:
        # The old daemon may still sweep an object whose file is gone.
        certain = item.place is not None and item.place.path in head.files
        reason = Reason(Cause.PATHS_CHANGED, daemon.key, head.root.daemon.paths_place, certain)
        return Verdict(Fate.ORPHANED, reason)
    honoured = ("sync_only", "true") if item.live else ("sync_only",)
    for marker in (each for name in _IGNORE_ANNOTATIONS for each in item.markers(name)):
        is_label = marker.place is not None and marker.place.keys[-2:-1] == ("labels",)
        fact = versions.FLUX1_IGNORE_BLOCKS_COLLECTION
        if marker.value in honoured and not is_label and flux.may_have(fact):
            reason = marked(Cause.PRUNE_MARKER, item, daemon.key, marker, flux.has(fact))
            return Verdict(Fate.ORPHANED, reason)
    if item.live and not item.live.in_inventory:
        reason = Reason(Cause.NOT_IN_INVENTORY, daemon.key, item.place, observed=True)
        return Verdict(Fate.ORPHANED, reason)
    is_owned = item.has_owner_reference and flux.may_have(versions.FLUX1_SPARES_OWNED_OBJECTS)
    if item.id.kind in ("Endpoints", "ComponentStatus") or is_owned:
        return Verdict(Fate.ORPHANED, Reason(Cause.NEVER_COLLECTED, item.key, item.at("kind")))
    if base.root.daemon and _is_out_of_sight(item, base.root.daemon):
        # It may never have been applied either.
        return Verdict(
            Fate.ORPHANED, Reason(Cause.NEVER_COLLECTED, item.key, item.at("kind"), False)
        )
    if missed := _outside_preferred_version(item, change):
        return Verdict(Fate.ORPHANED, missed)
    return Verdict(Fate.DELETED, why)


def yields_to(item: Declared, owner: Owner, heir: Owner, change: Change) -> bool:
    """Always false: the daemon is its cluster's only owner, so there is no handover."""
    return False


def may_start_before(owner: Owner, other: Key, change: Change) -> bool:
    """Always false: a later sweep collects what one with the old settings left."""
    return False


def guard(flux: VersionRange) -> str | None:
    """The annotation that exempts an object from garbage collection, if this version has one."""
    is_honoured = flux.may_have(versions.FLUX1_IGNORE_BLOCKS_COLLECTION)
    return f"{_IGNORE_ANNOTATIONS[0]}: sync_only" if is_honoured else None


def guard_on(item: Declared, flux: VersionRange) -> Marker | None:
    """The annotation in the manifest that exempts this object from garbage collection."""
    written = (each for name in _IGNORE_ANNOTATIONS for each in item.written_markers(name))
    return next((each for each in written if each.value == "sync_only" and guard(flux)), None)


def failed_guard(item: Declared, flux: VersionRange) -> Marker | None:
    """Always None: ineffective markers are not looked for under Flux v1."""
    return None


def collects_later(cause: Cause, state: State) -> bool:
    """Whether the daemon in `state` collects objects that were left behind for this cause.

    It marks all that it applies, so a later sweep finds what an earlier one did not.
    """
    is_mended = not state.flux.may_have(versions.FLUX1_LISTS_ONLY_PREFERRED_VERSIONS)
    is_found = cause is Cause.PRUNE_DISABLED or (
        cause is Cause.PREFERRED_VERSION_ONLY and is_mended
    )
    return bool(state.root_owner.spec.prune) and is_found


def is_vital(key: Key, change: Change) -> bool:
    """Whether the object is the daemon itself."""
    return key == change.base.root.key


def abandoned_releases(change: Change) -> Iterator[Case]:
    """A case for each release that the Helm Operator leaves when it installs under a new name."""
    is_flux1 = change.base.root_owner.kind is OwnerKind.FLUX1
    for key, before in change.base.objects.items() if is_flux1 else ():
        after = change.head.objects.get(key)
        if after and (old := operator_release(before)) and (new := operator_release(after)):
            field = (
                "releaseName" if old.target_namespace == new.target_namespace else "targetNamespace"
            )
            reason = Reason(Cause.RELEASE_ABANDONED, key, after.at("spec", field), note=field)
            yield from [Case(reason, (before,))] if old != new else ()


def collection_switch(state: State) -> Literal["dry-run", "chart", "flag"]:
    """Which setting keeps garbage collection off."""
    daemon = state.root.daemon
    assert daemon
    return "dry-run" if daemon.dry_run else "chart" if daemon.from_chart else "flag"


def _is_out_of_sight(item: Declared, daemon: Flux1Settings) -> bool:
    """Whether the daemon's flags exclude the object's namespace or kind."""
    allowed, namespace = daemon.allowed_namespaces, item.id.namespace
    kind = f"{item.api_version}/{item.id.kind}"
    return bool(any(allowed) and namespace and namespace not in allowed) or any(
        name_matches(kind, pattern) for pattern in daemon.excluded_kinds
    )


def _mark_inputs(root: Root) -> object:
    """The settings that Flux v1 hashes into its `sync-gc-mark` label."""
    return root.url, root.branch, root.daemon and root.daemon.paths


def _outside_preferred_version(item: Declared, change: Change) -> Reason | None:
    defect, base, head = versions.FLUX1_LISTS_ONLY_PREFERRED_VERSIONS, change.base, change.head
    if not (base.flux.may_have(defect) and head.flux.may_have(defect)):
        return None
    reason = Reason(
        Cause.PREFERRED_VERSION_ONLY, base.root_owner.key, item.at("kind"), base.flux.has(defect)
    )
    if hit := versions.FLUX1_KINDS_OUTSIDE_PREFERRED_VERSION.get(item.id.kind):
        # A manifest in the group's v1 shows that the kind has reached the preferred version.
        if item.api_version.endswith("/v1") or not base.kubernetes.may_have(hit):
            return None
        return reason._replace(
            culprit=item.key, certain=reason.certain and base.kubernetes.has(hit)
        )
    served_by_kind = {
        kind: definition.served
        for (_, kind), definition in base.definitions.items()
        if kind[1] == item.id.group
    }
    every = [version for served in served_by_kind.values() for version in served]
    if (
        item.key.kind in served_by_kind
        and every
        and max(every, key=_priority) not in served_by_kind[item.key.kind]
    ):
        return reason._replace(culprit=item.key)
    return None


def _priority(version: str) -> tuple[bool, bool, str]:
    """A sort key for API versions: Kubernetes prefers stable to beta, and beta to alpha."""
    return "alpha" not in version, "beta" not in version, version
