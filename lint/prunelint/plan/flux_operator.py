"""What the Flux Operator does with the objects of a ResourceSet or FluxInstance.

Implements `controllers.Controller`. In each function, the first match wins.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from prunelint.model.kinds import OwnerKind, spec_of
from prunelint.model.objects import PRUNE_MARKER, RESOURCE_SET, Declared, Key, Marker
from prunelint.model.operator import (
    COPY_ANNOTATION,
    KEEP_MARKER,
    SET_NAME_LABEL,
    SET_NAMESPACE_LABEL,
    copied_from,
    dependencies,
    is_paused,
)
from prunelint.model.state import Owner, State
from prunelint.model.unbuilt import Unbuilt
from prunelint.model.versions import VersionRange
from prunelint.plan import credentials, kustomize_controller
from prunelint.plan.losses import taken_by
from prunelint.plan.reasons import marked, switch
from prunelint.plan.records import Cause, Change, Fate, Reason, Verdict

_OWNER_LABELS = (SET_NAME_LABEL, SET_NAMESPACE_LABEL)
_SUSPEND = frozenset({"suspend"})


def identity(key: Key) -> Hashable:
    return key


def obstacles(owner: Owner, change: Change) -> Iterator[Reason]:
    """A reason for each dependency or `copyFrom` source that goes, and each API not served."""
    spec = owner.spec
    if spec.declared and change.deleted_keys and owner.key not in change.deleted_keys:
        for index, needed in enumerate(dependencies(spec.declared)):
            if taker := taken_by(needed, change):
                at = spec.at("dependsOn", index, "name")
                yield Reason(Cause.DEPENDENCY_REMOVED, owner.key, at, other=taker)
        for item in owner.objects.values():
            if (source := copied_from(item)) and (taker := taken_by(source, change)):
                at = item.at("metadata", "annotations", COPY_ANNOTATION)
                yield Reason(Cause.COPY_SOURCE_REMOVED, owner.key, at, other=taker)
    yield from kustomize_controller.obstacles(owner, change)


def on_prune(before: Owner, after: Owner, change: Change, obstacle: Reason | None) -> Verdict:
    """The verdict on objects that leave the build. There is no switch for pruning."""
    pruned = Reason(Cause.PRUNED, before.key)
    if obstacle and obstacle.other and obstacle.culprit == before.key and _is_a_loss(obstacle):
        # A parent applies the new spec before it prunes, and the operator starts at once.
        return Verdict(Fate.DELETED, pruned.racing(Fate.BLOCKED))
    if obstacle:
        return Verdict(Fate.BLOCKED, obstacle)
    if part := next(_held_providers(before, change), None):
        return Verdict(
            Fate.UNKNOWN, Reason(Cause.NOT_BUILT, before.key, part.place, False, part=part)
        )
    return Verdict(Fate.DELETED, pruned)


def on_finalize(owner: Owner, change: Change, by_cascade: bool) -> Verdict:
    """The verdict on the objects of a ResourceSet that is deleted. It gives up rather than hang."""
    item = change.base.objects.get(owner.key)
    if is_paused(item) if item else owner.spec.suspend:
        spec = owner.spec if owner.spec.suspend else owner.spec._replace(observed=_SUSPEND)
        return Verdict(Fate.ORPHANED, switch(Cause.DELETED_WHILE_SUSPENDED, spec, "suspend"))
    if verdict := credentials.at_deletion(owner.spec, change):
        return verdict._replace(fate=Fate.ORPHANED)
    return Verdict(Fate.DELETED, Reason(Cause.OWNER_DELETED, owner.key))


def hang(owner: Owner, change: Change) -> Reason | None:
    """Always None: the finalizer only logs a deletion that fails."""
    return None


def on_delete(item: Declared, owner: Owner, change: Change, why: Reason) -> Verdict:
    """The verdict on one object that the operator tries to delete."""
    if marker := guard_on(item, change.base.flux):
        return Verdict(Fate.ORPHANED, marked(Cause.PRUNE_MARKER, item, owner.key, marker, True))
    if item.live and owner.kind is OwnerKind.RESOURCE_SET:
        name, namespace = (item.live.labels.get(each) for each in _OWNER_LABELS)
        if not (name and namespace):
            reason = Reason(Cause.NOT_IN_INVENTORY, owner.key, item.place, observed=True)
            return Verdict(Fate.ORPHANED, reason)
        if (other := owner.key.beside(RESOURCE_SET, name, namespace)) != owner.key:
            reason = Reason(Cause.HANDED_OVER, owner.key, other=other, observed=True)
            return Verdict(Fate.MOVED, reason)
    if kustomize_controller.is_undeletable(item.key):
        at = item.at("metadata", "name")
        reason = Reason(Cause.UNDELETABLE_NAMESPACE, item.key, at, other=owner.key)
        return Verdict(Fate.ORPHANED if why.cause is Cause.OWNER_DELETED else Fate.BLOCKED, reason)
    return Verdict(Fate.DELETED, why)


def yields_to(item: Declared, owner: Owner, heir: Owner, change: Change) -> bool:
    """Whether `heir` has certainly labelled the object as its own before `owner` prunes."""
    was_paused = change.base.owners[owner.key].spec.suspend
    return was_paused and any(
        each.key == heir.key and each.kind is OwnerKind.RESOURCE_SET and not each.spec.suspend
        for each in change.base.owners_of[item.key]
    )


def may_start_before(owner: Owner, other: Key, change: Change) -> bool:
    """Always false: it reads no files, so a new revision does not start it."""
    return False


def guard(flux: VersionRange) -> str | None:
    """The annotation that exempts an object from pruning."""
    return f"{KEEP_MARKER}: disabled"


def guard_on(item: Declared, flux: VersionRange) -> Marker | None:
    """The marker that keeps this object from being deleted."""
    return next((m for m in item.markers(KEEP_MARKER) if m.value.lower() == "disabled"), None)


def failed_guard(item: Declared, flux: VersionRange) -> Marker | None:
    """A marker that is misspelt, or is kustomize-controller's and so means nothing here."""
    written = item.written_markers(KEEP_MARKER) + item.written_markers(PRUNE_MARKER)
    return next((each for each in written if each.value.lower() not in ("enabled", "true")), None)


def collects_later(cause: Cause, state: State) -> bool:
    """Always false: the operator never prunes an object that has left the inventory."""
    return False


def is_vital(key: Key, change: Change) -> bool:
    """Always false: the root is never one of the operator's owners."""
    return False


def _is_a_loss(obstacle: Reason) -> bool:
    return obstacle.cause in (Cause.DEPENDENCY_REMOVED, Cause.COPY_SOURCE_REMOVED)


def _held_providers(owner: Owner, change: Change) -> Iterator[Unbuilt]:
    """A part for each input provider that changes in Git, but may not change in the cluster."""
    base, head = change.base, change.head
    for key in owner.inventory.inputs:
        old, new = base.objects.get(key), head.objects.get(key)
        if old is None or (new and spec_of(new) == spec_of(old)):
            continue
        for former in base.owners_of[key]:
            holder = head.owners.get(former.key, former)
            is_by_flux = holder.kind is OwnerKind.KUSTOMIZATION
            guarded = kustomize_controller.guard_on if is_by_flux else guard_on
            is_kept = not holder.spec.prune or (
                holder.spec.deletion_policy == "Orphan" and former.key not in head.owners
            )
            if holder.spec.suspend or (new is None and (is_kept or guarded(old, base.flux))):
                message = f"{holder.key.id.label} may leave {key.id.label} as it is in the cluster"
                yield Unbuilt("resource-set", str(key.id), message, old.place)
