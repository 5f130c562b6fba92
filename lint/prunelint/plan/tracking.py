"""Whether Flux still tracks a live object, from its labels and the inventories."""

from __future__ import annotations

from enum import Enum, auto

from prunelint.model.objects import Key
from prunelint.plan.records import Cause, Reason

INFERRED = "inferred"
"""The note of a reason whose cause nothing shows any more."""


class Tracking(Enum):
    """How Flux tracks a live object, or why it does not."""

    IN_INVENTORY = auto()
    OTHER_MAKER = auto()
    INHERITED_LABELS = auto()
    NO_INVENTORY = auto()
    """Labelled by a Kustomization that keeps no inventory."""
    UNTRACKED = auto()
    FLUX1_MARK = auto()
    UNLABELLED = auto()


def tracking_of(
    *,
    is_in_inventory: bool,
    has_other_maker: bool,
    is_labelled: bool,
    has_flux1_mark: bool,
    only_inherits: bool,
    owner_keeps_no_inventory: bool,
) -> Tracking:
    """How an object is tracked, from what the cluster shows of it. The first match wins."""
    if is_in_inventory:
        return Tracking.IN_INVENTORY
    if has_other_maker:
        return Tracking.OTHER_MAKER
    if not is_labelled:
        return Tracking.FLUX1_MARK if has_flux1_mark else Tracking.UNLABELLED
    if only_inherits:
        return Tracking.INHERITED_LABELS
    return Tracking.NO_INVENTORY if owner_keeps_no_inventory else Tracking.UNTRACKED


def probably_suspended(owner: Key) -> Reason:
    """The reason for an object that is still there, although Git deleted its owner with prune on.

    The fate is certain. The cause is inferred, as the suspension went with the owner.
    """
    return Reason(Cause.DELETED_WHILE_SUSPENDED, owner, observed=True, note=INFERRED)
