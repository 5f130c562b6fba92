"""Decides each object's fate, following deleted Kustomizations, Namespaces and CRDs down."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property

from prunelint.model.kinds import read_definition
from prunelint.model.objects import DEFINITION, NAMESPACE, Declared, Key
from prunelint.model.state import Owner
from prunelint.plan import unknowns
from prunelint.plan.controllers import controller_of
from prunelint.plan.ordering import starts_with_new_spec
from prunelint.plan.records import Cause, Change, Fate, Outcome, Reason, Verdict

_DESTROYED = (Fate.DELETED, Fate.RECREATED)


class Fates:
    """The outcome of every object that a change removes or moves, computed on construction."""

    def __init__(self, change: Change, obstacles: Mapping[Key, Reason]) -> None:
        self.outcomes: dict[Key, Outcome] = {}
        self.finalized: dict[Key, Verdict] = {}
        """What the finalizer of each deleted Kustomization does."""
        self._change = change
        self._to_cascade: list[Key] = []
        for before, after in pairs(change):
            if before.key not in self.finalized:
                self._reconcile(before, after, obstacles.get(after.key))
        while self._to_cascade:
            self._cascade(self.outcomes[self._to_cascade.pop(0)])

    def _reconcile(self, before: Owner, after: Owner, obstacle: Reason | None) -> None:
        change = self._change
        if before.inventory is after.inventory and not after.failure:
            return
        dropped = list(_dropped(before, after, change))
        doubt = unknowns.doubts(before, after, change) if dropped else {}
        pruning = controller_of(before).on_prune(before, after, change, obstacle)
        for item in dropped:
            verdict = self._applied(pruning, item, before)
            self._leave(item, before, doubt.get(item.key, verdict))
        may_build_former_path = not starts_with_new_spec(before, change)
        stale = next(
            (
                each.inventory
                for each in change.head.stale.get(before.key, ())
                if each.spec.path != after.spec.path
            ),
            None,
        )
        if stale and not stale.unbuilt and pruning.fate is Fate.DELETED and may_build_former_path:
            reason = Reason(Cause.FORMER_PATH_EMPTIED, before.key, after.spec.at("path"), False)
            for key, item in before.objects.items():
                if key in after.objects and key not in stale.objects:
                    self._leave(item, before, self._applied(pruning, item, before), race=reason)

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
        holders = [] if for_good else self._change.head.owners_of.get(item.key, [])
        # An owner that fails still holds what it would drop, which is no handover.
        heirs = [each for each in holders if race or each.key != owner.key]
        heir = next((each for each in heirs if each.key == owner.key), heirs[0] if heirs else None)
        new_owner = verdict.reason.other if verdict.fate is Fate.MOVED else None
        if heir:
            verdict, new_owner = self._handed_over(item, owner, heir, verdict, race), heir.key
            if verdict.fate is Fate.MOVED and heir.key == owner.key:
                return
        self._record(Outcome(item, owner.key, *verdict, via, new_owner))

    def _handed_over(
        self, item: Declared, owner: Owner, heir: Owner, verdict: Verdict, race: Reason | None
    ) -> Verdict:
        """The verdict on an object that `heir` declares at the head: moved, or recreated."""
        base = self._change.base
        heir_applies_first = owner.key not in self.finalized and controller_of(owner).yields_to(
            item, owner, heir, self._change
        )
        if verdict.fate is not Fate.DELETED or heir_applies_first:
            certain = verdict.reason.certain and verdict.fate is not Fate.UNKNOWN
            return Verdict(Fate.MOVED, Reason(Cause.HANDED_OVER, owner.key, certain=certain))
        if race is None and any(each.key == heir.key for each in base.owners_of[item.key]):
            race = Reason(Cause.DECLARED_TWICE, owner.key, owner.spec.at("prune"), certain=False)
        if race is None and owner.key in self.finalized and owner.spec.declared:
            at = owner.spec.declared.at("metadata", "name")
            race = Reason(Cause.OWNER_REPLACED, owner.key, at, certain=False)
        return Verdict(
            Fate.RECREATED,
            race or Reason(Cause.OWNER_CHANGED, owner.key, owner.spec.at("prune"), certain=False),
        )

    def _record(self, outcome: Outcome) -> None:
        """Stores an outcome unless an earlier one prevails, then follows its consequences."""
        key, earlier = outcome.key, self.outcomes.get(outcome.key)
        if earlier and _is_anothers(outcome):
            return
        if earlier and not outcome.cascade and not _is_anothers(earlier):
            if earlier.fate in _DESTROYED:
                return
            if earlier.owner != outcome.owner and earlier.fate is not outcome.fate:
                # Two owners disagree, and whichever applied it last decides.
                outcome = outcome if outcome.fate in _DESTROYED else earlier
                outcome = outcome._replace(reason=outcome.reason._replace(certain=False))
            if outcome.fate not in _DESTROYED:
                self.outcomes[key] = outcome
                return
        self.outcomes[key] = outcome
        if outcome.fate in _DESTROYED and key.kind in (NAMESPACE, DEFINITION):
            self._to_cascade.append(key)
        owner = self._change.base.owners.get(key)
        if owner is None or key in self.finalized or outcome.fate is Fate.MOVED:
            return
        if outcome.fate in _DESTROYED:
            self._finalize(owner, outcome)
        elif owner.parent is not None:  # a root follows Git whether or not it holds its manifest
            for item in owner.objects.values():
                self._leave(item, owner, Verdict(outcome.fate, outcome.reason), via=key)

    def _finalize(self, owner: Owner, outcome: Outcome) -> None:
        verdict = controller_of(owner).on_finalize(
            owner, self._change, by_cascade=outcome.cascade is not None
        )
        if verdict.fate is Fate.DELETED and not outcome.reason.certain:
            verdict = verdict._replace(reason=verdict.reason._replace(certain=False))
        self.finalized[owner.key] = verdict
        returns = outcome.fate is Fate.RECREATED
        for item in owner.objects.values():
            if item.key == owner.key:
                continue
            # What only this Kustomization declares cannot come back without it.
            holders = self._change.head.owners_of.get(item.key, [])
            for_good = not returns and all(each.key in self.finalized for each in holders)
            applied = self._applied(verdict, item, owner)
            race = outcome.reason if returns else None
            self._leave(item, owner, applied, owner.key, race, for_good)
            result = self.outcomes.get(item.key)
            if result and result.fate is Fate.BLOCKED and not returns:
                self.outcomes[owner.key] = outcome._replace(fate=Fate.BLOCKED, reason=result.reason)

    def _cascade(self, holder: Outcome) -> None:
        """Records what Kubernetes deletes with a Namespace or CRD."""
        base, head, _ = self._change
        if holder.key.kind == NAMESPACE:
            cause, contents = Cause.NAMESPACE_DELETED, self._by_namespace.get(holder.key, [])
        else:
            known = (each for each in base.definitions.values() if each.declared.key == holder.key)
            kind = (next(known, None) or read_definition(holder.object)).kind
            cause = Cause.CRD_DELETED
            contents = [
                key for key in base.objects if (key.target, key.kind) == (holder.key.target, kind)
            ]
        for key in contents:
            earlier = self.outcomes.get(key)
            returns = holder.fate is Fate.RECREATED and key in head.objects
            fate = Fate.RECREATED if returns else Fate.DELETED
            if earlier is None or earlier.fate not in (fate, Fate.DELETED):
                owner, new_owner = (
                    base.owners_of[key][0].key,
                    earlier.new_owner if earlier and returns else None,
                )
                self._record(
                    Outcome(
                        base.objects[key], owner, fate, holder.reason, holder.key, new_owner, cause
                    )
                )

    @cached_property
    def _by_namespace(self) -> Mapping[Key, list[Key]]:
        contents: dict[Key, list[Key]] = {}
        for key in self._change.base.objects:
            contents.setdefault(key.namespace_key, []).append(key)
        return contents


def _is_anothers(outcome: Outcome) -> bool:
    """Whether the live labels name another owner, whose verdict is the one that counts."""
    return outcome.fate is Fate.MOVED and outcome.reason.observed


def pairs(change: Change) -> Iterator[tuple[Owner, Owner]]:
    """The base and head versions of each owner that exists in both, parents first."""
    base, head, _ = change
    for before in base.owners.values():
        if after := head.root_owner if before is base.root_owner else head.owners.get(before.key):
            yield before, after


def _dropped(before: Owner, after: Owner, change: Change) -> Iterator[Declared]:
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
    yield from (item for key, item in earlier.objects.items() if identity(key) not in same)
