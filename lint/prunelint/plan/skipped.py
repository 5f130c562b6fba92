"""Defects of kustomize-controller that concern the objects which it skips at apply."""

from __future__ import annotations

from collections.abc import Iterator

from prunelint.model import versions
from prunelint.model.objects import Declared
from prunelint.model.state import Owner
from prunelint.model.versions import VersionRange
from prunelint.plan import markers
from prunelint.plan.reasons import marked
from prunelint.plan.records import Cause, Change, Fate, Outcome, Reason


def nameless_entry(owner: Owner, flux: VersionRange) -> Reason | None:
    """The reason, if the finalizer fails on a skipped object. Git cannot show if it exists."""
    if not (flux.stated and flux.has(versions.UNCREATED_OBJECTS_LISTED_WITHOUT_NAME)):
        return None
    for item in owner.objects.values():
        if not item.live and (marker := markers.never_applied(item, flux)):
            note = f"{marker.name}: {marker.value}"
            return Reason(Cause.NAMELESS_ENTRY, owner.key, marker.place, False, item.key, note=note)
    return None


def flapping(change: Change) -> Iterator[Outcome]:
    """The objects that the change makes Flux delete and create by turns."""
    base, head = change.base, change.head
    for owner in head.owners.values() if head.flux.has(versions.SKIPPED_OBJECTS_FORGOTTEN) else ():
        before = base.owners.get(owner.key)
        is_same = before and before.inventory is owner.inventory and base.flux == head.flux
        if before is None or is_same or not owner.spec.prune or owner.spec.suspend:
            continue
        for key, item in owner.objects.items():
            old = before.objects.get(key)
            if old and _flaps(item, head.flux) and not _flaps(old, base.flux):
                marker = markers.skip(item, head.flux)
                assert marker
                reason = marked(Cause.SKIPPED_OBJECT_FLAPS, item, owner.key, marker, False)
                yield Outcome(old, owner.key, Fate.RECREATED, reason)


def _flaps(item: Declared, flux: VersionRange) -> bool:
    """Whether it is cluster-wide, is given a namespace by the build, and has `IfNotPresent`."""
    if item.id.namespace or not (item.resource and item.resource.namespace):
        return False
    is_spared = markers.never_applied(item, flux) or markers.guard(item, flux)
    has_defect = flux.may_have(versions.SKIPPED_OBJECTS_FORGOTTEN)
    return has_defect and bool(markers.skip(item, flux)) and not is_spared
