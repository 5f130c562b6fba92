"""Builds reasons that point at the spec field or the marker which decides a fate."""

from __future__ import annotations

from prunelint.model.kinds import OwnerSpec
from prunelint.model.objects import Declared, Key, Marker
from prunelint.plan.records import Cause, Reason


def switch(cause: Cause, spec: OwnerSpec, field: str) -> Reason:
    """A reason that points at a field of the owner's spec, such as `prune` or `suspend`."""
    if field not in spec.observed:
        return Reason(cause, spec.key, spec.at(field))
    # The field's own line would show a value that is not the one in force.
    at = spec.declared.at("metadata", "name") if spec.declared else spec.declared_by
    return Reason(cause, spec.key, at, observed=True)


def marked(cause: Cause, item: Declared, owner: Key, marker: Marker, certain: bool) -> Reason:
    """A reason that points at a marker (a Flux annotation or label) on an object.

    The culprit is the object, or its owner where a patch marks many at once.
    """
    is_own = not marker.place or not item.place or marker.place.top == item.place.top
    at, note = marker.place or item.place, f"{marker.name}: {marker.value}"
    culprit = item.key if is_own else owner
    return Reason(cause, culprit, at, certain, observed=marker.place is None, note=note)
