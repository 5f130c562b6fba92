"""What a plan leaves in the cluster, and what a later plan takes up or clears away."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from prunelint.flux import releases
from prunelint.flux.kinds import Release, read_definition
from prunelint.flux.objects import DEFINITION, Key
from prunelint.flux.state import State
from prunelint.plan.records import Case, Cause, Fate, Plan, Reason

_LEAVES_A_RELEASE = (
    Cause.DELETED_WHILE_SUSPENDED,
    Cause.RELEASE_ABANDONED,
    Cause.TARGET_CHANGED,
    Cause.ACCOUNT_REMOVED,
    Cause.KUBECONFIG_REMOVED,
)
_LEAVES_UNNAMED = (*_LEAVES_A_RELEASE, Cause.PRUNE_DISABLED, Cause.ORPHAN_POLICY)


class Left(NamedTuple):
    """An object; or, with `part`, what that Kustomization or HelmRelease had made."""

    key: Key
    fate: Fate
    reason: Reason
    release: Release | None = None
    """That of a HelmRelease."""
    part: str = ""
    """`release` or `unnamed`."""


def left_by(case: Case, plan: Plan) -> list[Left]:
    reason, found = case.reason, []
    reasons = {each[:2]: each for each in case.reasons}
    for item in case.objects:
        outcome, before = plan.outcomes.get(item.key), plan.base.releases.get(item.key)
        release = before.release if before else None
        if outcome and outcome.fate in (Fate.ORPHANED, Fate.BLOCKED):
            if own := reasons.get(outcome.reason[:2]):
                found.append(Left(item.key, outcome.fate, own, release))
        elif release and item.key == reason.culprit and reason.cause in _LEAVES_A_RELEASE:
            found.append(Left(item.key, Fate.ORPHANED, reason, release, "release"))
    if case.unnamed and reason.cause in (*_LEAVES_UNNAMED, Cause.INVENTORY_LOST):
        found.append(Left(reason.culprit, Fate.ORPHANED, reason, part="unnamed"))
    return found


def is_declared(left: Left, state: State) -> bool:
    """Whether a desired state has it again. A build that fails holds only what it had before."""
    if left.part == "release":
        return left.release in state.helm_releases
    if left.part:
        return left.key in state.owners and left.reason.cause is not Cause.TARGET_CHANGED
    return any(not owner.failure for owner in state.holders.get(left.key, ()))


def cleared_by(plan: Plan) -> Callable[[Left], bool]:
    """Says of an earlier leftover whether it ceases to be one."""
    gone = {
        key for key, each in plan.outcomes.items() if each.fate in (Fate.DELETED, Fate.RECREATED)
    }
    kinds = {
        (key.target, read_definition(plan.outcomes[key].object).kind)
        for key in gone
        if key.kind == DEFINITION
    }
    head = plan.head
    sweeps = head.root.daemon is not None and head.top.spec.prune

    def is_cleared(left: Left) -> bool:
        key, cause = left.key, left.reason.cause
        if is_declared(left, head):
            return True
        # Flux v1 marks all that it applies, so a later sweep finds what an earlier one did not.
        if sweeps and cause is Cause.PRUNE_DISABLED:
            return True
        if sweeps and cause is Cause.PREFERRED_VERSION_ONLY:
            return not head.flux.may_have(releases.FLUX1_LISTS_ONLY_PREFERRED_VERSIONS)
        is_taken = key in gone or key.namespace_key in gone or (key.target, key.kind) in kinds
        return is_taken and not left.part

    return is_cleared


def with_blocked(state: State, earlier: Plan) -> State:
    """A state whose owners still hold what the plan that led to it could not delete."""
    owners = dict(state.owners)
    waiting = [
        each
        for each in earlier.outcomes.values()
        if each.fate is Fate.BLOCKED and each.reason.cause is Cause.OWNER_SUSPENDED
    ]
    for outcome in waiting:
        if (owner := owners.get(outcome.owner)) is None:
            continue
        if outcome.key not in owner.objects:
            objects = {**owner.objects, outcome.key: outcome.object}
            owners[owner.key] = owner._replace(inventory=owner.inventory._replace(objects=objects))
        if child := earlier.base.owners.get(outcome.key):
            owners.setdefault(child.key, child)
    return state.with_owners(owners.values()) if waiting else state
