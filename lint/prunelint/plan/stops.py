"""Where a change stops an owner that was healthy. That matters even if no deletion waits."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from prunelint.model.objects import Declared, Key
from prunelint.model.state import State
from prunelint.plan.controllers import controller_of
from prunelint.plan.records import Cause, Change, Reason
from prunelint.plan.served import unserved

_OF_ONE_OBJECT = (Cause.API_STOPS_APPLY, Cause.IMMUTABLE_FIELD_CHANGED)


def refused_objects(obstacles: Mapping[Key, Reason], change: Change) -> Iterator[Reason]:
    """A reason for each object that the change makes the cluster refuse from a healthy owner."""
    for key, first in obstacles.items():
        if first.cause not in _OF_ONE_OBJECT or first.other != key or key in change.deleted_keys:
            continue
        owner = change.head.owners[key]
        if not was_healthy(key, change.base) or owner.inventory.is_unreliable:
            continue
        for reason in controller_of(owner).obstacles(owner, change):
            if reason.cause is Cause.IMMUTABLE_FIELD_CHANGED:
                yield reason
            elif (
                reason.cause is Cause.API_STOPS_APPLY
                and not reason.observed  # the cluster cannot yet show what a new chart brings
                and not _was_used_unserved(owner.objects[reason.culprit], change.base)
            ):
                yield reason._replace(certain=True)


def was_healthy(key: Key, base: State) -> bool:
    """Whether an owner existed before the change, and nothing of its own made it fail."""
    owner = base.owners.get(key)
    if owner is None or owner.failure:
        return False
    reasons = controller_of(owner).obstacles(owner, Change(base, base))
    return not any(reason.cause is Cause.API_STOPS_APPLY for reason in reasons)


def _was_used_unserved(item: Declared, base: State) -> bool:
    """Whether Git already used this API against the evidence, which may then be out of date."""
    api = item.api_version, item.id.kind
    missing = unserved(base, item.key.target, *api)
    is_used = any(api in owner.inventory.apis for owner in base.owners.values())
    return bool(missing and missing.certain and is_used)


def with_descendants(items: Iterable[Declared], state: State) -> list[Declared]:
    """The objects, and all that the owners among them apply, however deep."""
    found = {item.key: item for item in items}
    for key, owner in state.owners.items():  # parents come first
        if key in found:
            found.update(owner.objects)
    return list(found.values())
