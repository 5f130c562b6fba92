"""Destructive deletions: of data, of objects still in Git, of guarded objects, or of Flux."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from prunelint.model.objects import (
    NAMESPACE,
    Declared,
    Key,
)
from prunelint.model.state import Omission, State
from prunelint.plan.controllers import controller_of
from prunelint.plan.reasons import marked
from prunelint.plan.records import DESTROYED, Case, Cause, Change, Fate, Outcome, Reason


def cases(
    change: Change, outcomes: Mapping[Key, Outcome], interim: Sequence[State]
) -> Iterator[Case]:
    """A case for each destructive deletion among the outcomes.

    `interim` holds the states between the base and the head, which Flux never sees.
    """
    deleted = {key: each for key, each in outcomes.items() if each.fate is Fate.DELETED}
    root, holds_data = controller_of(change.base.root_owner), change.head.holds_data
    if vital := [deleted[key] for key in deleted if not key.target and root.is_vital(key, change)]:
        culprit = _chain(vital[0], deleted)[-1]
        taken = (each for each in deleted.values() if each in vital or holds_data(each.object))
        reason = _reason(Cause.FLUX_DELETED, culprit)._replace(other=vital[0].key)
        yield Case(reason, tuple(each.object for each in taken))
        return

    spoken_for: set[Key] = set()
    shared = _SharedReasons(Cause.DECLARED_DELETED, deleted, change)
    for holder, contents in sorted(_still_declared(deleted, change).items()):
        reason = shared.reason_for(deleted[holder])
        spoken_for |= {holder, *(item.key for item in contents)}
        yield Case(reason, (deleted[holder].object, *contents))
    for key, outcome in deleted.items():
        if key not in spoken_for and (late := _late_guard(outcome, change, interim)):
            spoken_for.add(key)
            yield Case(late, (outcome.object,))
    shared = _SharedReasons(Cause.DATA_DELETED, deleted, change)
    omitted: dict[Omission, Reason] = {}
    for key, outcome in sorted(deleted.items(), key=lambda entry: entry[0].kind != NAMESPACE):
        if key not in spoken_for and holds_data(outcome.object):
            reason = shared.reason_for(outcome)
            if omission := _omission(outcome, deleted, change):
                reason = omitted.setdefault(
                    omission, reason._replace(at=omission.place, note=omission.kind)
                )
            yield Case(reason, (outcome.object,))


def without_flux(outcomes: dict[Key, Outcome], change: Change) -> dict[Key, Outcome]:
    """The outcomes, with nothing created again if Flux itself is among what goes."""
    root = controller_of(change.base.root_owner)
    gone = (key for key, each in outcomes.items() if each.fate in DESTROYED)
    if not any(not key.target and root.is_vital(key, change) for key in gone):
        return outcomes
    return {
        key: each._replace(fate=Fate.DELETED) if each.fate is Fate.RECREATED else each
        for key, each in outcomes.items()
    }


class _SharedReasons:
    """Gives one reason to deletions that come from one app, or from one shared manifest."""

    def __init__(self, cause: Cause, deleted: Mapping[Key, Outcome], change: Change) -> None:
        self._cause = cause
        self._deleted = deleted
        self._owners = change.base.owners
        self._first: dict[object, Reason] = {}

    def reason_for(self, outcome: Outcome) -> Reason:
        origins = self._origins(outcome)
        known = (self._first[origin] for origin in origins if origin in self._first)
        reason = next(known, _reason(self._cause, outcome))
        for origin in origins:
            self._first.setdefault(origin, reason)
        return reason

    def _origins(self, outcome: Outcome) -> list[object]:
        home = self._deleted.get(outcome.key.namespace_key, outcome)
        top = _chain(home, self._deleted)[-1]
        if top.key in self._owners or top.key.kind == NAMESPACE:
            return [top.key]
        place = top.object.place
        return [top.owner, (place.path, place.document)] if place else [top.owner]


def _reason(cause: Cause, outcome: Outcome) -> Reason:
    at, why = outcome.object.at("kind"), outcome.reason
    return Reason(cause, outcome.key, at, why.certain, outcome.owner).racing(why.other_fate)


def _chain(outcome: Outcome, deleted: Mapping[Key, Outcome]) -> list[Outcome]:
    """A deletion, the one that brings it about, and so on back to the first."""
    chain = {outcome.key: outcome}
    while outcome.via and outcome.via in deleted and outcome.via not in chain:
        outcome = deleted[outcome.via]
        chain[outcome.key] = outcome
    return list(chain.values())


def _omission(outcome: Outcome, deleted: Mapping[Key, Outcome], change: Change) -> Omission | None:
    """The edit that brings a deletion about, if nobody removed the object or what holds it."""
    top = _chain(outcome, deleted)[-1]
    owner = change.head.owners.get(top.owner)
    return owner.left_out.get(top.key) if owner else None


def _still_declared(deleted: Mapping[Key, Outcome], change: Change) -> dict[Key, list[Declared]]:
    """For each deleted object that owns others, those of them that the head still declares."""
    taken: dict[Key, list[Declared]] = {}
    for key, outcome in deleted.items():
        if key in change.head.objects:
            holder = next((link.via for link in _chain(outcome, deleted) if link.cascade), None)
            if holder and holder in deleted:
                taken.setdefault(holder, []).append(outcome.object)
    homes = {key for key in deleted if key.kind == NAMESPACE}
    for key, item in change.head.objects.items() if homes else ():
        if key not in change.base.objects and key.namespace_key in homes:
            taken.setdefault(key.namespace_key, []).append(item)
    # A release lives in its target namespace, wherever its HelmRelease is.
    for key, each in change.head.helm_releases.items() if deleted else ():
        home = Key(
            each.release.cluster, key.namespace_key.id._replace(name=each.release.target_namespace)
        )
        earlier = change.base.helm_releases.get(key)
        if home in deleted and key not in deleted and earlier and earlier.release == each.release:
            taken.setdefault(home, []).append(each.declared)
    return taken


def _late_guard(outcome: Outcome, change: Change, interim: Sequence[State]) -> Reason | None:
    """The reason, if the author guarded the object but the guard is not in force at deletion."""
    item, flux = outcome.object, change.base.flux
    if outcome.cascade:
        return None
    controller = controller_of(change.base.owners[outcome.owner])
    if marker := controller.failed_guard(item, flux):
        return marked(Cause.GUARD_INEFFECTIVE, item, outcome.owner, marker, outcome.reason.certain)
    was = change.base.owners[outcome.owner].spec
    late = Reason(Cause.GUARD_TOO_LATE, was.key, certain=outcome.reason.certain, other=was.key)
    for state in (change.head, *interim):
        spec = state.owners[was.key].spec if was.key in state.owners else was
        if spec.deletion_policy == "Orphan" and outcome.cause is Cause.OWNER_DELETED:
            return late._replace(at=was.at("deletionPolicy"), note="deletionPolicy: Orphan")
        if spec.prune is False and was.prune:
            return late._replace(at=was.at("prune"), note="prune: false")
        if (later := state.objects.get(item.key)) and (marker := controller.guard_on(later, flux)):
            return late._replace(
                culprit=item.key, at=item.place, note=f"{marker.name}: {marker.value}"
            )
    return None
