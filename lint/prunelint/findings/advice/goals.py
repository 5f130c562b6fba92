"""The goal of a remedy for each object: to keep it in the cluster, or to delete it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from prunelint.findings.advice.steps import Goal
from prunelint.model.disposable import release_contents
from prunelint.model.objects import HELM_RELEASE, Key
from prunelint.plan.helm_controller import chart_name
from prunelint.plan.leftovers import left_behind
from prunelint.plan.records import DESTROYED, Case, Cause, Fate, Outcome, Plan, Reason

if TYPE_CHECKING:
    from prunelint.findings.judging import Judgement

UNSEEN = (Cause.NOT_BUILT, Cause.NO_GOOD_BUILD)


class Goals:
    """What should become of the objects of one cluster, given the change as it was written.

    An object that no finding names is to end as the change would leave it.
    """

    def __init__(
        self,
        plan: Plan,
        judgements: Sequence[Judgement],
        asked: Goal | None,
        only: Iterable[Key] | None = None,
    ) -> None:
        """`asked` holds for the objects in `only`, or else for all."""
        self._plan = plan
        self._asked = asked
        self._only = None if only is None else set(only)
        self._allowed = {k for each in judgements if each.allowed is not None for k in each.keys}
        loud = [each for each in judgements if each.allowed is None and each.severity != "note"]
        self._named = {key for each in loud for key in each.keys}
        unnamed = (each.case.reason for each in loud if each.case.unnamed)
        self._unseen = {each.culprit for each in unnamed if each.cause not in UNSEEN}
        late = (each for each in loud if each.case.reason.cause is Cause.GUARD_TOO_LATE)
        self._guarded_late = {key for each in late for key in each.keys}
        reasons = (each.case.reason for each in loud)
        self._has_accident = any(e.cause is Cause.DATA_DELETED and e.note for e in reasons)
        self._goals: dict[Key, Goal | None] = {}

    def of(self, outcome: Outcome) -> Goal | None:
        """The goal for an object, which may have no outcome until the change is corrected."""
        key = outcome.key
        if key not in self._goals:
            self._goals[key] = self._choose(self._plan.outcomes.get(key, outcome))
        return self._goals[key]

    def of_unseen(self, owner: Key) -> Goal:
        """The goal for an owner's objects that were not built. They may hold data."""
        return self.asked_for(owner) or "keep"

    def asked_for(self, key: Key) -> Goal | None:
        return self._asked if self._only is None or key in self._only else None

    def allow_removing(self, key: Key) -> bool:
        """Whether an object may be deleted ahead of the change, even if that declares it again."""
        plan, outcome = self._plan, self._plan.outcomes.get(key)
        if outcome and key not in plan.head.objects:
            return self.of(outcome) == "delete"
        left = left_behind(plan.base.objects[key], Fate.DELETED, Reason(Cause.PRUNED, key), plan)
        return (self.asked_for(key) or ("keep" if left.release_contents else "delete")) == "delete"

    def keep(self, key: Key) -> None:
        """Keeps an object after all, since deleting it is what fails."""
        self._goals[key] = "keep"

    def _choose(self, outcome: Outcome) -> Goal | None:
        plan, item, key = self._plan, outcome.object, outcome.key
        left = left_behind(item, outcome.fate, outcome.reason, plan)
        is_valuable = left.holds_data or bool(left.release_contents)
        is_named = key in self._named or key not in plan.outcomes
        is_blocked = outcome.fate is Fate.BLOCKED
        # An owner that fails still lists what it would drop.
        is_declared = any(not (is_blocked and e.failure) for e in plan.head.owners_of.get(key, ()))
        if outcome.fate is Fate.UNKNOWN or item.generator in plan.head.generators:
            return None
        if is_declared or outcome.fate is Fate.MOVED:
            is_replaced = outcome.cause is Cause.RECREATED_BY_FORCE and not is_valuable
            is_meant = outcome.fate in DESTROYED and not is_named
            return None if is_replaced or is_meant else "keep"
        if outcome.cause in (Cause.API_GROUP_CHANGED, Cause.RELEASE_RENAMED):
            return "keep" if is_named else None
        asked = self.asked_for(key)
        if asked == "delete":
            return "delete"
        if self._has_accident and self._is_left_out(outcome):
            return "keep"
        if outcome.owner.kind == HELM_RELEASE:
            return "keep" if is_valuable and is_named else None  # the rest goes as its release does
        if outcome.fate not in DESTROYED and not is_named:
            return None if is_blocked and not is_valuable else "keep"
        if key in plan.base.owners and key.kind != HELM_RELEASE:
            # An owner that stayed would go on applying. Its objects are kept one by one.
            return "keep" if left.is_guarded else "delete"
        if asked or (outcome.owner in self._unseen and self.of_unseen(outcome.owner) == "keep"):
            return "keep"
        if is_named:
            is_guarded = left.is_guarded or key in self._guarded_late
            return "keep" if is_valuable or is_guarded else "delete"
        release = plan.base.helm_releases.get(key)
        contents = release and release_contents(item, chart_name(release, plan.base), False)
        return "keep" if contents and key not in self._allowed else "delete"

    def _is_left_out(self, outcome: Outcome) -> bool:
        """Whether an object leaves its build by accident, in a loss of data that is reported."""
        seen: set[Key] = set()
        while outcome.via and outcome.via in self._plan.outcomes and outcome.via not in seen:
            seen.add(outcome.via)
            outcome = self._plan.outcomes[outcome.via]
        owner = self._plan.head.owners.get(outcome.owner)
        return bool(owner and outcome.key in owner.left_out)


def deletes_unseen(case: Case, plan: Plan) -> bool:
    """Whether a case is that of a deleted owner whose objects go too, but were not built."""
    own = plan.outcomes.get(case.reason.culprit)
    is_deleted = own and own.fate is Fate.DELETED and own.key in plan.base.owners
    return bool(is_deleted and case.reason.cause in UNSEEN)


def is_met(goal: Goal | None, outcome: Outcome) -> bool:
    """Whether an outcome is the goal's, however a race goes."""
    fates = {outcome.fate, outcome.reason.other_fate} - {None}
    if goal == "delete":
        return fates <= {Fate.DELETED, Fate.MOVED}
    return goal is None or fates.isdisjoint({*DESTROYED, Fate.UNKNOWN, Fate.BLOCKED})
