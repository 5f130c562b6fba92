"""Decides whether an object that changes owner is moved, or deleted and created again."""

from __future__ import annotations

from prunelint.model.objects import Declared, Key
from prunelint.model.state import Owner
from prunelint.plan import helm_objects
from prunelint.plan.controllers import controller_of
from prunelint.plan.records import Cause, Change, Fate, Reason, Verdict


def handed_over(
    item: Declared,
    owner: Owner,
    heir: Owner,
    verdict: Verdict,
    change: Change,
    *,
    race: Reason | None,
    is_finalized: bool,
    obstacle: Reason | None,
) -> Verdict:
    """The verdict on an object that `owner` lets go of, and that `heir` declares at the head.

    `verdict` is what it would get with no heir, and `race` is why it may be deleted first, if that
    is known. `is_finalized` says that `owner` is deleted, and `obstacle` is what stops `heir`.
    """
    heir_applies_first = not is_finalized and controller_of(owner).yields_to(
        item, owner, heir, change
    )
    is_stopped = heir.key in change.deleted_keys or bool(obstacle and obstacle.certain)
    if verdict.fate is not Fate.DELETED or heir_applies_first:
        certain = verdict.reason.certain and verdict.fate is not Fate.UNKNOWN
        reason = Reason(Cause.HANDED_OVER, owner.key, certain=certain)
        if verdict.reason.other_fate is Fate.DELETED:
            reason = reason.racing(Fate.RECREATED)
        elif (is_stopped or obstacle) and verdict.fate is Fate.ORPHANED:
            reason = reason.racing(Fate.ORPHANED)
        return Verdict(Fate.MOVED, reason)
    if by_helm := helm_objects.on_move(owner, heir, race, change):
        return by_helm._replace(fate=Fate.DELETED) if is_stopped else by_helm
    if race is None and any(each.key == heir.key for each in change.base.owners_of[item.key]):
        race = Reason(Cause.DECLARED_TWICE, owner.key, owner.spec.at("prune"), certain=False)
    if race is None and is_finalized and owner.spec.declared:
        at = owner.spec.declared.at("metadata", "name")
        race = Reason(Cause.OWNER_REPLACED, owner.key, at, certain=False)
    race = race or Reason(Cause.OWNER_CHANGED, owner.key, owner.spec.at("prune"))
    if _needs(heir, item.key):
        return Verdict(Fate.DELETED, race.racing(Fate.MOVED))
    if is_stopped and race.cause is not Cause.DECLARED_TWICE and not race.other_fate:
        return Verdict(Fate.DELETED, race._replace(certain=False))
    spared = Fate.KEPT if heir.key == owner.key else Fate.MOVED
    return Verdict(Fate.DELETED if is_stopped else Fate.RECREATED, race.racing(spared))


def _needs(owner: Owner, key: Key) -> bool:
    """Whether an owner cannot reconcile without an object, and so cannot create it again."""
    spec = owner.spec
    required = (each.key for each in spec.variable_sources if not each.optional)
    return key in (*spec.depends_on, spec.source, *required)
