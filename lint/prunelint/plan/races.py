"""The orders in which owners may meet a change, and the merging of their plans.

An owner reads its spec and variables from the cluster, while another owner may be updating them.
If it starts early, it applies the new files with the old inputs, and only then with the new.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from prunelint.model.kinds import changed_fields
from prunelint.model.objects import Key
from prunelint.model.state import Owner, StaleBuild
from prunelint.plan import obstacles
from prunelint.plan.controllers import controller_of
from prunelint.plan.ordering import waits_for
from prunelint.plan.records import Case, Cause, Change, Fate, Outcome, Plan, Reason, by_loss

Order = Mapping[Key, Owner]
"""The owners that start early, each as it is then."""


def orders(change: Change, in_the_way: Mapping[Key, Reason]) -> list[Order]:
    """The orders to plan. In the first, every owner that can has its new inputs when it starts.

    `in_the_way` has the obstacles at the head, which an owner that starts early may precede.
    """
    base, head = change.base, change.head
    switched = (
        key
        for key, each in head.owners.items()
        if key in base.owners and base.owners[key].spec.prune != each.spec.prune
    )
    choices = {
        key: found
        for key in dict.fromkeys([*head.stale, *in_the_way, *switched])
        if key in base.owners and (found := list(_early_forms(key, change, in_the_way.get(key))))
    }
    early = [
        _unobstructed({key: each[min(n, len(each) - 1)] for key, each in choices.items()}, change)
        for n in range(max(map(len, choices.values()), default=0))
    ]
    if not early:
        return [{}]
    forced = {key: each for key, each in early[0].items() if _is_forced(each, change, in_the_way)}
    # Most is lost if just those start early that prune with their old spec.
    mixed = {key: each for key, each in early[0].items() if each.spec.prune or key in forced}
    found_orders: list[Order] = []
    for order in (forced, *early, mixed):
        if order not in found_orders:
            found_orders.append(order)
    return found_orders


def _early_forms(key: Key, change: Change, obstacle: Reason | None) -> Iterator[Owner]:
    """Each way in which an owner may apply the new files before the change reaches its inputs."""
    before, after = change.base.owners[key], change.head.owners.get(key)
    if before.spec.suspend or (after and after.spec.source_is_suspended):
        return
    for build in change.head.stale.get(key, ()):
        if _is_possible(build, change):
            spec = before.spec if build.has_old_spec else build.spec
            yield Owner(spec, before.parent, build.inventory)
    if after is None or after.failure or changed_fields(before.spec, after.spec):
        return
    # Its manifest is the same, but not its live switches, or the objects that it needs.
    needed = obstacle.other if obstacle and obstacle.culprit == key else None
    updaters = [each.key for each in change.base.owners_of.get(needed, ())] if needed else []
    differs = obstacle or before.spec.prune != after.spec.prune
    if differs and any(
        _may_precede(key, each, change) for each in updaters or [after.parent or key]
    ):
        yield after._replace(spec=before.spec)


def _is_possible(build: StaleBuild, change: Change) -> bool:
    return all(_may_precede(key, other, change) for key, other in build.ahead_of)


def _may_precede(key: Key, other: Key, change: Change) -> bool:
    owner = change.base.owners[key]
    return controller_of(owner).may_start_before(owner, other, change)


def _unobstructed(order: Order, change: Change) -> Order:
    """The owners of an order that nothing stops while they all have their old inputs."""
    between = change.head.with_owners({**change.head.owners, **order}.values())
    stopped = obstacles.find(Change(change.base, between))

    def waits_in_vain(owner: Owner) -> bool:
        gone = (key for key in owner.spec.depends_on if key not in change.head.owners)
        return any(waits_for(owner, key, change) for key in gone)

    return {k: each for k, each in order.items() if k not in stopped and not waits_in_vain(each)}


def _is_forced(owner: Owner, change: Change, in_the_way: Mapping[Key, Reason]) -> bool:
    """Whether the old spec certainly comes first."""
    if owner.parent is None:
        # It applies its own spec. But its next run may pair the new spec with the old inventory.
        return bool(owner.spec.prune) or "prune" in owner.spec.observed
    parent = change.base.owners[owner.parent]
    is_held = parent.spec.suspend and parent.key in in_the_way
    return is_held or "prune" in owner.spec.observed


def merged(plans: Sequence[Plan]) -> Plan:
    """One plan from those of several orders: the fates that lose most, and the cases of all."""
    if len(plans) == 1:
        return plans[0]
    outcomes, alternatives = {}, {}
    for key in sorted({key for plan in plans for key in plan.outcomes}):
        found = [each for plan in plans for each in plan.possible(key)]
        worst = max(found, key=lambda each: by_loss(each.fate))
        reason = worst.reason
        if not all(each.reason.certain for each in found):
            reason = reason._replace(certain=False)
        outcomes[key] = worst._replace(reason=reason.racing(_other_fate(key, worst.fate, plans)))
        alternatives[key] = tuple(each for each in found if each.fate is not worst.fate)
    assumed = {key for plan in plans for key in plan.assumed_not_suspended}
    cases = tuple(_cases(plans, outcomes))
    return Plan(plans[0].base, plans[0].head, outcomes, cases, tuple(sorted(assumed)), alternatives)


def _fate(key: Key, plan: Plan) -> Fate:
    return plan.outcomes[key].fate if key in plan.outcomes else Fate.KEPT


def _other_fate(key: Key, fate: Fate, plans: Sequence[Plan]) -> Fate | None:
    fates = {_fate(key, plan) for plan in plans}
    within = (plan.outcomes[key].reason.other_fate for plan in plans if key in plan.outcomes)
    return max(fates.union(filter(None, within)) - {fate}, key=by_loss, default=None)


def _cases(plans: Sequence[Plan], outcomes: Mapping[Key, Outcome]) -> Iterator[Case]:
    """The cases of every plan. Each fate of an object is told by the first plan that has it."""
    identities = [{case.reason.identity for case in plan.cases} for plan in plans]
    teller: dict[tuple[Key, Fate], Plan] = {}
    for plan in plans:
        for case in plan.cases:
            reason, is_a_guard = case.reason, _is_new_guard(case.reason, plan)
            for item in case.objects:
                fate = _fate(item.key, plan)
                if is_a_guard and outcomes[item.key].fate is not fate:
                    continue
                if teller.setdefault((item.key, fate), plan) is plan:
                    racing = reason.racing(_other_fate(item.key, fate, plans))
                    yield case._replace(reason=racing, objects=(item,))
            if case.unnamed or not case.objects:
                certain = reason.certain and all(reason.identity in each for each in identities)
                yield case._replace(reason=reason._replace(certain=certain), objects=())


def _is_new_guard(reason: Reason, plan: Plan) -> bool:
    """Whether the change itself turns prune off or suspends, and so means the objects to stay."""
    before = plan.base.owners.get(reason.culprit)
    if before is None or before.spec.suspend:
        return False
    is_turned_off = reason.cause is Cause.PRUNE_DISABLED and bool(before.spec.prune)
    return is_turned_off or reason.cause is Cause.OWNER_SUSPENDED
