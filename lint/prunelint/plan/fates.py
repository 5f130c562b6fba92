"""Decides each object's fate, and follows each deletion through finalizers and cascades."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping

from prunelint.model.holders import owned_by
from prunelint.model.kinds import OwnerKind
from prunelint.model.objects import DEFINITION, NAMESPACE, Declared, Key
from prunelint.model.state import Owner
from prunelint.plan import helm_controller, helm_objects, unknowns, unread_variables
from prunelint.plan.contents import Contents
from prunelint.plan.controllers import controller_of
from prunelint.plan.drops import dropped_objects, dropped_too_early, staying_owners
from prunelint.plan.handover import handed_over
from prunelint.plan.obstacles import inherited
from prunelint.plan.records import DESTROYED, Cause, Change, Fate, Outcome, Reason, Verdict, by_loss

_CASCADES = {NAMESPACE: Cause.NAMESPACE_DELETED, DEFINITION: Cause.CRD_DELETED}


class Fates:
    """The outcome of every object that a change removes or moves, computed on construction."""

    def __init__(self, change: Change, obstacles: Mapping[Key, Reason]) -> None:
        self.outcomes: dict[Key, Outcome] = {}
        self.finalized: dict[Key, Verdict] = {}
        """What the finalizer of each deleted Kustomization does."""
        self.alternatives: dict[Key, tuple[Outcome, ...]] = {}
        """The outcome of an object with two owners, if the other one applied it last."""
        self._change = change
        self._obstacles = obstacles
        self._contents = Contents(change.base)
        self._to_cascade: deque[Key] = deque()
        releases = []
        for before, after in staying_owners(change):
            if before.kind is OwnerKind.HELM_RELEASE:
                releases.append((before, after))
            elif before.key not in self.finalized:
                self._reconcile(before, after)
        for key, early in change.early.items():
            if key not in change.head.owners:
                self._reconcile_early(change.base.owners[key], early, None)
        # Whether a release is upgraded or uninstalled depends on the fate of its HelmRelease.
        for outcome in list(helm_controller.reinstalled(change, self.outcomes)):
            self._record(outcome)
        for before, after in releases:
            if before.key not in self.finalized:
                self._reconcile(before, after)
        for outcome in list(self.outcomes.values()):
            self._follow_recreated_heir(outcome)
        while self._to_cascade:
            self._cascade(self.outcomes[self._to_cascade.popleft()])
        for owner in change.base.owners.values():
            self._follow_unadopted(owner)

    def _follow_recreated_heir(self, outcome: Outcome) -> None:
        """Turns a move into a race if the new owner is recreated: it may adopt, then delete."""
        held = self.outcomes.get(outcome.new_owner) if outcome.new_owner else None
        if outcome.fate is not Fate.MOVED or held is None or held.fate is not Fate.RECREATED:
            return
        heir, verdict = self._change.head.owners.get(held.key), self.finalized.get(held.key)
        item = heir.objects.get(outcome.key) if heir and heir.key != outcome.owner else None
        if heir and item and verdict and self._applied(verdict, item, heir).fate is Fate.DELETED:
            reason = held.reason.racing(Fate.MOVED)
            self._record(outcome._replace(fate=Fate.RECREATED, reason=reason, via=held.key))

    def _follow_unadopted(self, owner: Owner) -> None:
        """Marks an owner's objects as maybe orphaned, if its new parent may never adopt it."""
        held = self.outcomes.get(owner.key)
        if held and held.fate is Fate.MOVED and held.reason.other_fate is Fate.ORPHANED:
            for key, item in owner.objects.items():
                own = self.outcomes.get(key) or Outcome(
                    item, owner.key, Fate.MOVED, held.reason, owner.key, owner.key
                )
                if own.fate is Fate.MOVED and own.reason.other_fate is None:
                    own = own._replace(reason=own.reason.racing(Fate.ORPHANED))
                self.outcomes[key] = own

    def _reconcile(self, before: Owner, after: Owner) -> None:
        change, early = self._change, self._change.early.get(before.key)
        settled = self._reconcile_early(before, early, after) if early else set()
        if before.inventory is after.inventory and not after.failure:
            return
        dropped = [item for item in dropped_objects(before, after) if item.key not in settled]
        doubt = unknowns.doubts(before, after, change) if dropped else {}
        pruning = controller_of(before).on_prune(before, after, change, self._obstacle(after))
        for item in dropped:
            verdict = self._applied(pruning, item, before)
            self._leave(item, _acting(before, after), doubt.get(item.key, verdict))

    def _reconcile_early(self, before: Owner, early: Owner, after: Owner | None) -> set[Key]:
        """Records what an owner drops while it has its old inputs, and returns those keys."""
        change = self._change
        dropped = list(dropped_objects(before, early))
        doubt = unknowns.doubts(before, early, change) if dropped else {}
        dropped = [item for item in dropped if item.key not in doubt]
        pruning = controller_of(before).on_prune(before, early, change, None)
        for item in dropped:
            verdict = self._applied(pruning, item, before)
            if after is None or after.failure or item.key not in after.objects:
                self._leave(item, _acting(before, early), verdict)
            elif verdict.fate in (Fate.DELETED, Fate.ORPHANED):
                self._leave(item, before, verdict, race=dropped_too_early(early, after))
        return {item.key for item in dropped}

    def _obstacle(self, owner: Owner) -> Reason | None:
        return self._obstacles.get(owner.key) or inherited(owner, self._obstacles, self._change)

    def _is_blocked(self, owner: Owner) -> bool:
        obstacle = self._obstacle(owner)
        return bool(obstacle and obstacle.certain)

    def _applied(self, verdict: Verdict, item: Declared, owner: Owner) -> Verdict:
        """The verdict on one object, given the verdict on all that its owner drops."""
        if verdict.fate is not Fate.DELETED:
            return verdict
        return controller_of(owner).on_delete(item, owner, self._change, verdict.reason)

    def _leave(
        self,
        item: Declared,
        owner: Owner,
        verdict: Verdict,
        via: Key | None = None,
        race: Reason | None = None,
        for_good: bool = False,
    ) -> None:
        """Records what an owner does to an object, given that another may now declare it."""
        verdict = unread_variables.doubted(verdict, item, owner)
        holders = [] if for_good else self._change.head.owners_of.get(item.key, [])
        # An owner that fails still holds what it would drop, which is no handover.
        heirs = [each for each in holders if race or each.key != owner.key]
        heir = next((each for each in heirs if each.key == owner.key), heirs[0] if heirs else None)
        new_owner = verdict.reason.other if verdict.fate is Fate.MOVED else None
        if heir:
            is_finalized, obstacle = owner.key in self.finalized, self._obstacle(heir)
            verdict = handed_over(
                item,
                owner,
                heir,
                verdict,
                self._change,
                race=race,
                is_finalized=is_finalized,
                obstacle=obstacle,
            )
            new_owner = heir.key
            is_spared = verdict.fate is Fate.MOVED and verdict.reason.other_fate is None
            if is_spared and heir.key == owner.key:
                return
        self._record(Outcome(item, owner.key, *verdict, via, new_owner))

    def _record(self, outcome: Outcome) -> None:
        """Stores an outcome unless an earlier one prevails, then follows its consequences."""
        key, earlier = outcome.key, self.outcomes.get(outcome.key)
        if earlier and _is_anothers(outcome):
            return
        if earlier and not outcome.cascade and not _is_anothers(earlier):
            is_disputed = earlier.owner != outcome.owner and earlier.fate is not outcome.fate
            if is_disputed and not earlier.cascade and outcome.owner != key:
                # Two owners disagree, and whichever applied it last decides.
                lesser, outcome = sorted((earlier, outcome), key=lambda each: by_loss(each.fate))
                self.alternatives[key] = (
                    lesser._replace(reason=lesser.reason.racing(outcome.fate)),
                )
                outcome = outcome._replace(reason=outcome.reason.racing(lesser.fate))
            elif earlier.fate in DESTROYED:
                return
            elif outcome.reason.other_fate is Fate.KEPT:
                # If its owner survives, the owner's own verdict on it holds.
                self.alternatives[key] = (
                    earlier._replace(reason=earlier.reason.racing(outcome.fate)),
                )
                outcome = outcome._replace(reason=outcome.reason.racing(earlier.fate))
            if outcome.fate not in DESTROYED or earlier.fate in DESTROYED:
                self.outcomes[key] = outcome
                return
        self.outcomes[key] = outcome
        if outcome.fate in DESTROYED and owned_by(outcome.object):
            self._to_cascade.append(key)
        owner = self._change.base.owners.get(key)
        if owner is None or key in self.finalized or outcome.fate is Fate.MOVED:
            return
        if outcome.fate in DESTROYED:
            self._finalize(owner, outcome)
        elif owner.parent is not None:  # a root follows Git whether or not it holds its manifest
            for item in helm_objects.following(owner, outcome.fate, self._change):
                self._leave(item, owner, Verdict(outcome.fate, outcome.reason), via=key)

    def _finalize(self, owner: Owner, outcome: Outcome) -> None:
        verdict = controller_of(owner).on_finalize(
            owner, self._change, by_cascade=outcome.cascade is not None
        )
        if verdict.fate is Fate.DELETED and not outcome.reason.certain:
            reason = verdict.reason._replace(certain=False).racing(_for_contents(outcome))
            verdict = verdict._replace(reason=reason)
        self.finalized[owner.key] = verdict
        returns = outcome.fate is Fate.RECREATED
        hang = controller_of(owner).hang(owner, self._change)
        if hang and verdict.fate is Fate.DELETED and not returns:
            self.outcomes[owner.key] = outcome._replace(fate=Fate.BLOCKED, reason=hang)
        for item in owner.objects.values():
            if item.key == owner.key:
                continue
            # What only this Kustomization declares cannot come back without it.
            holders = self._change.head.owners_of.get(item.key, [])
            for_good = not returns and all(
                each.key in self.finalized and self.outcomes[each.key].fate is not Fate.RECREATED
                for each in holders
            )
            applied = self._applied(verdict, item, owner)
            race = outcome.reason if returns else None
            self._leave(item, owner, applied, owner.key, race, for_good)
            result = self.outcomes.get(item.key)
            if result and result.fate is Fate.BLOCKED and not returns:
                self.outcomes[owner.key] = outcome._replace(fate=Fate.BLOCKED, reason=result.reason)
            elif result and result.reason.cause is Cause.API_NOT_SERVED and not returns:
                # The finalizer hangs if the controller has restarted since the version went.
                own = self.outcomes[owner.key]
                if own.fate is Fate.DELETED and own.reason.other_fate is None:
                    self.outcomes[own.key] = own._replace(reason=own.reason.racing(Fate.BLOCKED))

    def _cascade(self, holder: Outcome) -> None:
        """Records what is deleted with an object that owns others, such as a Namespace or CRD."""
        base, head = self._change.base, self._change.head
        cause = _CASCADES.get(holder.key.kind, Cause.OWNING_OBJECT_DELETED)
        for key in self._contents.of(holder.object):
            earlier = self.outcomes.get(key)
            # Nothing keeps Flux from applying a Secret again, unlike an object without its CRD.
            is_reapplied = key.kind == ("Secret", "") and cause is Cause.OWNING_OBJECT_DELETED
            is_wanted = not all(map(self._is_blocked, head.owners_of.get(key, ())))
            returns = (holder.fate is Fate.RECREATED or is_reapplied) and is_wanted
            fate = Fate.RECREATED if returns else Fate.DELETED
            if earlier is None or earlier.fate not in (fate, Fate.DELETED):
                owner, new_owner = (
                    base.owners_of[key][0].key,
                    earlier.new_owner if earlier and returns else None,
                )
                spared = _for_contents(holder)
                reason = holder.reason.racing(earlier.fate if earlier and spared else spared)
                if returns and holder.fate is Fate.DELETED:
                    reason = Reason(cause, holder.key, holder.object.at("kind"), certain=False)
                self._record(
                    Outcome(base.objects[key], owner, fate, reason, holder.key, new_owner, cause)
                )


def _acting(before: Owner, then: Owner) -> Owner:
    """The owner with the spec that it prunes with. A renamed root keeps its key."""
    return before._replace(spec=then.spec._replace(key=before.key))


def _for_contents(holder: Outcome) -> Fate | None:
    """The other fate of what an object holds, if its own deletion is one side of a race."""
    other = holder.reason.other_fate
    return Fate.KEPT if other is Fate.MOVED else other


def _is_anothers(outcome: Outcome) -> bool:
    """Whether the live labels name another owner, whose verdict is the one that counts."""
    return outcome.fate is Fate.MOVED and outcome.reason.observed
