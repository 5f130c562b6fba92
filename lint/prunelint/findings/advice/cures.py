"""The edits that may cure each cause. They are only candidates: planning proves them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from prunelint.findings.advice import switches
from prunelint.findings.advice.blockers import MARKERS, unblocking, without_dependency
from prunelint.findings.advice.goals import UNSEEN, Goals
from prunelint.findings.advice.steps import Setting
from prunelint.manifests.identity import ObjectId
from prunelint.model.kinds import OwnerKind
from prunelint.model.objects import NAMESPACE, Declared, Key
from prunelint.model.state import Owner
from prunelint.plan import credentials, markers
from prunelint.plan.records import MOVES, Case, Cause, Fate, Outcome, Plan, Reason

Role = Literal["repair", "guard", "withdraw", "correct"]
"""A repair or a guard is merged first. Then an object may be withdrawn, ahead of the change. A
correction is made in the change itself."""

TEARDOWN = (
    *(Cause.OPERATOR_REMOVED, Cause.NEEDED_FOR_CLEANUP),
    *(Cause.RELEASES_CHAINED, Cause.STORAGE_NAMESPACE_DELETED),
)
_RETARGETED = (Cause.TARGET_CHANGED, Cause.RELEASE_ABANDONED)
_STILL_NEEDED = (Cause.SOURCE_REMOVED, Cause.VARIABLES_REMOVED, Cause.COPY_SOURCE_REMOVED)
_RELEASE_FIELDS = ("releaseName", "targetNamespace", "storageNamespace")


class Cure(NamedTuple):
    """A setting, and when it is made."""

    role: Role
    setting: Setting


Choice = Sequence[Cure]
"""Cures that are tried together. It is empty where that way is closed."""


class Cures:
    """The cures for what goes wrong in one plan. Each method yields its best choice first."""

    def __init__(self, plan: Plan, goals: Goals) -> None:
        self._plan, self._goals = plan, goals
        self._renames = [e.reason for e in plan.cases if e.reason.cause is Cause.RELEASE_RENAMED]
        self._switches: dict[Key, Choice] = {}

    def of_case(self, case: Case) -> Iterator[Choice]:
        """The ways to cure a finding, whatever becomes of its objects."""
        reason, cause = case.reason, case.reason.cause
        owner = self._plan.base.owners.get(reason.culprit)
        if owner and (cause is Cause.PRUNE_DISABLED or (cause in MOVES and case.unnamed)):
            keeps_unseen = case.unnamed and self._goals.of_unseen(owner.key) == "keep"
            if keeps_unseen or cause in MOVES or not case.unnamed:
                switch = self._switch(owner)
                yield [e for e in switch if cause in MOVES or e.setting.value == "Orphan"]
            if keeps_unseen:
                return
        if owner and cause in UNSEEN:
            yield self._switch(owner)
        elif cause is Cause.RELEASE_RENAMED:
            yield self._handover(reason)
        elif cause is Cause.NEEDED_FOR_CLEANUP:
            yield self.withdrawing([reason.culprit])
        elif cause in TEARDOWN:
            yield self.withdrawing(item.key for item in case.objects)
        elif needed := self._must_stay(reason):
            self._goals.keep(needed.key)
            yield from self.to_keep(needed) if needed.cascade else [self._guards(needed.key)]
        else:
            yield self.of_reason(reason, case.objects)

    def to_keep(self, outcome: Outcome) -> Iterator[Choice]:
        """The ways to spare an object that would be deleted or recreated."""
        plan = self._plan
        seen = {outcome.key}
        # To keep what would take it along is enough, and an object's own marker may not be.
        while outcome.via and outcome.via not in seen and (above := plan.outcomes.get(outcome.via)):
            is_removed = above.key not in plan.head.objects
            if outcome.cascade and is_removed and self._goals.asked_for(above.key) == "delete":
                return
            if not outcome.cascade and self._goals.of(above) != "keep":
                yield from self._handovers(above.key)
                break
            self._goals.keep(above.key)
            seen.add(above.key)
            outcome = above
        yield from self._handovers(outcome.key)
        if outcome.cause in (*MOVES, Cause.PRUNED, Cause.OWNER_DELETED):
            owner, *others = plan.base.owners_of[outcome.key]
            choices = [[] if others else self._switch(owner), self._guards(outcome.key)]
            # One switch on the owner is a smaller edit than an annotation on each object.
            is_for_many = outcome.cause in MOVES or len(owner.objects) > 1
            prefers_switch = is_for_many and outcome.cause is not Cause.API_GROUP_CHANGED
            yield from choices if prefers_switch else reversed(choices)
        elif outcome.cause in MARKERS:
            yield self.of_reason(outcome.reason, [outcome.object])

    def of_reason(self, reason: Reason, items: Sequence[Declared]) -> Choice:
        """The way to remove what keeps Flux from deleting these objects."""
        plan, cause = self._plan, reason.cause
        if reason.observed:
            return []
        if cause is Cause.API_STOPS_APPLY:
            item = plan.head.objects[reason.culprit]
            return _as("correct", switches.converting(item, reason.note, plan))
        if cause is Cause.DEPENDENCY_REMOVED and reason.other:
            return _as("correct", without_dependency([reason.culprit], reason.other, plan))
        if cause is Cause.NEEDED_BY_RELEASE and reason.note == "dependsOn":
            return _as("correct", without_dependency([e.key for e in items], reason.culprit, plan))
        if cause in credentials.CAUSES:
            goes = credentials.races_with_its_user(reason, plan)
            is_own = credentials.is_deleted_by_its_user(reason, plan)
            return self.withdrawing([reason.culprit]) if goes and not is_own else []
        if cause is Cause.PATHS_CHANGED:
            return self.withdrawing(item.key for item in items)
        if cause in _RETARGETED:
            return self.withdrawing([reason.culprit])
        return _as("repair", unblocking(reason, items, plan))

    def withdrawing(self, keys: Iterable[Key]) -> Choice:
        """Removes objects ahead of the change, if all of them may go."""
        keys = list(keys)
        may_go = all(k in self._plan.base.objects and self._goals.allow_removing(k) for k in keys)
        return _as("withdraw", (Setting(key, (), None) for key in keys if may_go))

    def _switch(self, owner: Owner) -> Choice:
        """The switch that spares all that an owner drops, unless some of that is to be deleted."""
        if owner.key not in self._switches:
            self._switches[owner.key] = _as("guard", self._sparing(owner))
        return self._switches[owner.key]

    def _sparing(self, owner: Owner) -> list[Setting]:
        plan, spec = self._plan, owner.spec
        dropped = [plan.outcomes[k] for k in owner.objects if k in plan.outcomes and k != owner.key]
        own = plan.outcomes.get(owner.key)
        stays = owner.key in plan.head.owners and not (own and own.fate is Fate.RECREATED)
        kinds = [OwnerKind.KUSTOMIZATION, *[OwnerKind.RESOURCE_SET] * (not stays)]
        if owner.kind not in kinds or any(self._goals.of(each) == "delete" for each in dropped):
            return []
        setting = (
            switches.pruning(spec, False) if stays else switches.orphaning(spec, plan.base.flux)
        )
        # Any other switch makes an error of what it leaves behind.
        all_move = all(each.key in plan.head.objects for each in dropped)
        return [setting] if all_move or setting.value == "Orphan" else []

    def _guards(self, key: Key) -> Choice:
        """The marker that keeps an object from being deleted, on each owner's copy of it."""
        flux, found = self._plan.base.flux, []
        for owner in self._plan.base.owners_of[key]:
            item = owner.objects[key]
            if (guard := switches.guarding(item, owner, flux)) is None:
                return []
            # Flux would never apply the guard to an object that it skips.
            skip = markers.skip(item, flux) if owner.kind is OwnerKind.KUSTOMIZATION else None
            found += _as("guard", [*(switches.unmarking(item, skip.name) if skip else ()), guard])
        return found

    def _must_stay(self, reason: Reason) -> Outcome | None:
        """The outcome of an object whose guard is the cure."""
        plan, own = self._plan, self._plan.outcomes.get(reason.culprit)
        if reason.cause is Cause.UNDELETABLE_NAMESPACE:
            return own
        if (
            reason.cause is Cause.DELETED_WHILE_SUSPENDED
            and reason.culprit in plan.base.helm_releases
        ):
            return own if own and self._goals.of(own) == "keep" else None
        needed = None
        if reason.cause in credentials.CAUSES:
            is_own = credentials.is_deleted_by_its_user(reason, plan)
            if is_own:
                return plan.outcomes.get(reason.other or reason.culprit)
            needed = None if credentials.races_with_its_user(reason, plan) else reason.other
        elif reason.cause in _STILL_NEEDED:
            needed = reason.other
        elif reason.cause is Cause.NEEDED_BY_RELEASE and reason.note != "dependsOn":
            needed = reason.culprit
        is_removed = needed and needed not in plan.head.objects
        return (
            plan.outcomes.get(needed)
            if needed and is_removed and self._goals.asked_for(needed) != "delete"
            else None
        )

    def _handovers(self, key: Key) -> Iterator[Choice]:
        return (self._handover(each) for each in self._renames if each.culprit == key)

    def _handover(self, reason: Reason) -> Choice:
        """Suspends the old HelmRelease, so that the new one adopts its release."""
        assert reason.other
        plan = self._plan
        old = plan.base.helm_releases[reason.culprit].release
        new = plan.head.helm_releases[reason.other].release
        storage = plan.outcomes.get(
            Key(old.cluster, ObjectId(*NAMESPACE, "", old.storage_namespace))
        )
        if old.target_namespace != new.target_namespace or (
            storage and storage.fate is Fate.DELETED
        ):
            return []
        fields = zip(_RELEASE_FIELDS, old[1:], new[1:], strict=True)
        same = (
            Setting(reason.other, ("spec", name), was) for name, was, now in fields if was != now
        )
        return [
            Cure("guard", Setting(reason.culprit, ("spec", "suspend"), True)),
            *_as("correct", same),
        ]


def _as(role: Role, settings: Iterable[Setting]) -> list[Cure]:
    return [Cure(role, each) for each in settings]
