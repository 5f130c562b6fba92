"""Makes the plan for one cluster."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache

from prunelint.model.objects import HELM_RELEASE, Declared, Key
from prunelint.model.state import State, with_common_scopes
from prunelint.plan import (
    credentials,
    destruction,
    flux1,
    helm_controller,
    immutable,
    obstacles,
    races,
    references,
    renames,
    skipped,
    teardown,
    unknowns,
    unread_variables,
)
from prunelint.plan.drops import staying_owners
from prunelint.plan.fates import Fates
from prunelint.plan.flux_instance import with_pruning_instance
from prunelint.plan.helm_upgrades import as_upgraded
from prunelint.plan.kustomize_controller import is_set_to_clean_up
from prunelint.plan.records import MOVES, Case, Cause, Change, Fate, Outcome, Plan, Reason

Interim = Callable[[], Sequence[State]]
"""Builds the states between the base and the head. Called only if something is deleted."""

# When Flux deletes itself, these follow from that one cause.
_MOOT_WITHOUT_FLUX = (
    *credentials.CAUSES,
    *(Cause.DEPENDENCY_REMOVED, Cause.SOURCE_REMOVED, Cause.VARIABLES_REMOVED),
    *(Cause.OPERATOR_REMOVED, Cause.DAEMON_DELETED, Cause.NEEDED_BY_RELEASE),
    *(Cause.STILL_REFERENCED, Cause.RELEASES_CHAINED, Cause.STORAGE_NAMESPACE_DELETED),
)


def make_plan(base: State, head: State, interim: Interim = tuple) -> Plan:
    """What Flux does to a cluster when its desired state goes from `base` to `head`."""
    hides = (unknowns.hides_a_removal(owner, Change(base, head)) for owner in base.owners.values())
    is_on_same_versions = (base.flux, base.kubernetes) == (head.flux, head.kubernetes)
    if base.owners == head.owners and is_on_same_versions and not any(hides):
        return Plan(base, head)
    base, head = with_pruning_instance(*with_common_scopes(base, head))
    head = as_upgraded(base, head)
    change, in_the_way, fates = _settled(Change(base, head))
    interim = cache(interim)
    plans = [
        _plan(*_settled(Change(base, head, early=order)), interim)
        if order
        else _plan(change, in_the_way, fates, interim)
        for order in races.orders(change, in_the_way)
    ]
    plan = races.merged(plans)
    return plan._replace(cases=_merged(plan.cases))


def _settled(change: Change) -> tuple[Change, Mapping[Key, Reason], Fates]:
    """The change with its deletions, and the obstacles and fates that follow from them."""
    # What a deletion breaks is known only once the deletions are, so there are two rounds.
    in_the_way = obstacles.find(change)
    fates = Fates(change, in_the_way)
    if deleted_keys := frozenset(
        k for k, each in fates.outcomes.items() if each.fate is Fate.DELETED
    ):
        change = change._replace(deleted_keys=deleted_keys)
        in_the_way = obstacles.find(change)
        fates = Fates(change, in_the_way)
    return change, in_the_way, fates


def _plan(change: Change, in_the_way: Mapping[Key, Reason], fates: Fates, interim: Interim) -> Plan:
    """The plan for one order."""
    # In order of identity, so that no culprit depends on the order of files.
    staying = {
        each.key: each for each in (*unread_variables.renamed(change), *skipped.flapping(change))
    }
    outcomes, cases = dict(sorted({**staying, **fates.outcomes}.items())), []
    for forced in immutable.recreated(change, in_the_way):
        if forced.key not in outcomes or outcomes[forced.key].fate is Fate.MOVED:
            outcomes[forced.key] = forced
    for effect in list(helm_controller.effects(change, outcomes)):
        if isinstance(effect, Case):
            cases.append(effect)
        else:
            outcomes[effect.key] = effect
    outcomes = destruction.without_flux(outcomes, change)
    troubled = {case.reason.culprit for case in cases if _stops_uninstall(case)}
    assumed_not_suspended = tuple(_assumed_not_suspended(outcomes, fates, change, troubled))
    lost = references.Lost(change, outcomes)
    cases += [
        *(
            Case(each.reason, (each.object,))
            for key, outcome in outcomes.items()
            for each in (outcome, *fates.alternatives.get(key, ()))
            if each.fate not in (Fate.DELETED, Fate.MOVED) or each.reason.cause in MOVES
        ),
        *map(Case, obstacles.introduced(in_the_way, change)),
        *map(Case, _credentials_lost_early(change)),
        *destruction.cases(change, outcomes, interim() if change.deleted_keys else ()),
        *teardown.cases(change, outcomes, lost),
        *references.cases(change, outcomes, lost),
        *immutable.newly_forced(change, outcomes),
        *renames.into_flux_namespace(change),
        *helm_controller.ignored_guards(change, outcomes),
        *flux1.abandoned_releases(change),
        *_unknowns(fates, change),
    ]
    if any(case.reason.cause is Cause.FLUX_DELETED for case in cases):
        cases = [case for case in cases if case.reason.cause not in _MOOT_WITHOUT_FLUX]
    base, head = change.base, change.head
    return Plan(base, head, outcomes, tuple(cases), assumed_not_suspended, fates.alternatives)


def without(plan: Plan, earlier: Plan) -> Plan:
    """The plan, less the outcomes and cases of an earlier plan from the same base."""
    old = {(key, each.fate, each.cause) for key, each in earlier.outcomes.items()}
    outcomes = {
        k: each for k, each in plan.outcomes.items() if (k, each.fate, each.cause) not in old
    }
    told: dict[tuple[Cause, Key], set[Key]] = {}
    for reason, objects, *_ in earlier.cases:
        told.setdefault((reason.cause, reason.culprit), set()).update(item.key for item in objects)
    cases = []
    for case in plan.cases:
        known = told.get((case.reason.cause, case.reason.culprit))
        objects = tuple(item for item in case.objects if item.key not in (known or ()))
        if objects or known is None:
            cases.append(case._replace(objects=objects))
    assumed_not_suspended = tuple(key for key in plan.assumed_not_suspended if key in outcomes)
    unrendered = {
        key: inputs
        for key, inputs in plan.unrendered.items()
        if key not in earlier.unrendered or earlier.unrendered[key] != inputs
    }
    return plan._replace(
        outcomes=outcomes,
        cases=tuple(cases),
        assumed_not_suspended=assumed_not_suspended,
        unrendered=unrendered,
    )


def _stops_uninstall(case: Case) -> bool:
    return case.reason.cause is not Cause.RELEASE_RENAMED


def _assumed_not_suspended(
    outcomes: Mapping[Key, Outcome], fates: Fates, change: Change, troubled: set[Key]
) -> Iterator[Key]:
    base = change.base
    for key, outcome in sorted(outcomes.items()):
        if outcome.fate is not Fate.DELETED:
            continue
        if key in fates.finalized and fates.finalized[key].fate is Fate.DELETED:
            if "suspend" not in base.owners[key].spec.observed:
                yield key
        elif key.kind == HELM_RELEASE and key not in troubled:
            release = base.helm_releases.get(key)
            if release is None or "suspend" not in release.observed:
                yield key


def _credentials_lost_early(change: Change) -> Iterator[Reason]:
    """Credentials that the change deletes while their Kustomization or HelmRelease remains."""
    head = change.head
    users: list[credentials.User] = [
        *(owner.spec for owner in head.owners.values()),
        *head.helm_releases.values(),
    ]
    for user in users if change.deleted_keys else ():
        if user.key not in change.deleted_keys and (reason := credentials.lost(user, change)):
            # It applies without its account, which only a finalizer that deletes looks up.
            never_cleans_up = user.key in head.owners and not is_set_to_clean_up(
                head.owners[user.key].spec, head.flux
            )
            if not (never_cleans_up and reason.cause is Cause.ACCOUNT_REMOVED):
                yield reason


def _unknowns(fates: Fates, change: Change) -> Iterator[Case]:
    for before, after in staying_owners(change):
        if before.key not in fates.finalized:
            yield from unknowns.in_staying(before, after, change)
    for key, verdict in fates.finalized.items():
        yield from unknowns.in_deleted(change.base.owners[key], verdict, change)
    yield from unknowns.in_templates(change, fates.outcomes)


def _merged(cases: Iterable[Case]) -> tuple[Case, ...]:
    """One case for each reason, certain only if all its parts are."""
    groups: dict[Reason, list[Case]] = {}
    for case in cases:
        groups.setdefault(case.reason._replace(certain=True, other_fate=None), []).append(case)
    return tuple(
        Case(
            reason._replace(certain=all(case.reason.certain for case in group)).racing(
                next(filter(None, (case.reason.other_fate for case in group)), None)
            ),
            _in_order({item.key: item for case in group for item in case.objects}),
            any(case.unnamed for case in group),
        )
        for reason, group in groups.items()
    )


def _in_order(objects: Mapping[Key, Declared]) -> tuple[Declared, ...]:
    return tuple(objects[key] for key in sorted(objects))
