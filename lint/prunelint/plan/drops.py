"""Finds the objects that leave each owner's build."""

from __future__ import annotations

from collections.abc import Iterator

from prunelint.model.kinds import changed_fields
from prunelint.model.objects import Declared
from prunelint.model.state import Owner
from prunelint.plan.controllers import controller_of
from prunelint.plan.records import Cause, Change, Reason

_SHAPING = (
    *("sourceRef", "components", "targetNamespace", "namePrefix", "nameSuffix"),
    *("patches", "patchesStrategicMerge", "patchesJson6902", "postBuild"),
)


def staying_owners(change: Change) -> Iterator[tuple[Owner, Owner]]:
    """The base and head versions of each owner that exists in both, parents first."""
    base, head = change.base, change.head
    for before in base.owners.values():
        if after := head.root_owner if before is base.root_owner else head.owners.get(before.key):
            yield before, after


def dropped_objects(before: Owner, after: Owner) -> Iterator[Declared]:
    """The objects that leave an owner's build between the base and the head."""
    if after.failure and not after.rejected:
        is_emptied = after.failure.code == "empty-build" and not before.failure
        yield from (
            item for key, item in before.objects.items() if is_emptied or key in after.withdrawn
        )
        return
    wanted = (after.rejected or after.inventory).objects
    earlier = before.rejected if after.rejected and before.rejected else before.inventory
    identity = controller_of(before).identity
    same = set(map(identity, wanted))
    # What was never applied is in no inventory.
    yield from (
        item
        for key, item in earlier.objects.items()
        if identity(key) not in same and key in before.objects
    )


def dropped_too_early(early: Owner, after: Owner) -> Reason:
    """The reason for an object that is dropped only while its owner has its old inputs."""
    fields = changed_fields(early.spec, after.spec)
    if "path" in fields:
        return Reason(Cause.FORMER_PATH_EMPTIED, after.key, after.spec.at("path"))
    field = next((name for name in _SHAPING if name in fields), "")
    at = after.spec.at(field or "postBuild")
    return Reason(Cause.FORMER_INPUTS_APPLIED, after.key, at, note=field)
