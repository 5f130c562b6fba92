"""What a plan leaves behind in the cluster, and whether a later plan adopts or deletes it."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from prunelint.model.disposable import release_contents
from prunelint.model.helm_operator import operator_release
from prunelint.model.helm_release import ReleaseId
from prunelint.model.kinds import OwnerSpec, is_suspended, read_definition
from prunelint.model.objects import (
    DEFINITION,
    HELM_RELEASE,
    OPERATOR_GROUP,
    PRUNE_MARKER,
    RECONCILE_MARKER,
    Declared,
    Key,
)
from prunelint.model.release_objects import POLICY
from prunelint.model.state import Owner, State
from prunelint.model.versions import VersionRange
from prunelint.plan import markers
from prunelint.plan.adoption import Adopter, adopters
from prunelint.plan.controllers import controller_of
from prunelint.plan.helm_controller import chart_name
from prunelint.plan.records import DESTROYED, Case, Cause, Fate, Outcome, Plan, Reason

_LEAVES_A_RELEASE = (
    Cause.DELETED_WHILE_SUSPENDED,
    Cause.RELEASE_ABANDONED,
    Cause.TARGET_CHANGED,
    Cause.ACCOUNT_REMOVED,
    Cause.KUBECONFIG_REMOVED,
)
_GUARDS = (
    PRUNE_MARKER,
    RECONCILE_MARKER,
    POLICY,
    "fluxcd.io/ignore",
    f"{OPERATOR_GROUP}/prune",
)
_LEFT_BY_HELM = (Cause.CLAIM_RETAINED, Cause.RESOURCE_POLICY, Cause.CRD_FOLDER, Cause.HOOK_LEFT)
_STAYING = (Fate.ORPHANED, Fate.BLOCKED)
_LEAVES_UNNAMED = (*_LEAVES_A_RELEASE, Cause.PRUNE_DISABLED, Cause.ORPHAN_POLICY)


class Leftover(NamedTuple):
    """Something that stays in the cluster after its removal from Git.

    It is the object `key` or, if `part` is set, what that Kustomization or HelmRelease had made.
    """

    key: Key
    fate: Fate
    reason: Reason
    release: ReleaseId | None = None
    """The Helm release, if `key` is a HelmRelease."""
    part: str = ""
    """`release` for its Helm release, `unnamed` for its unbuilt objects, "" for the object."""
    is_guarded: bool = False
    """Whether its author asked for it to stay, even by a marker that does not work."""
    holds_data: bool = False
    is_generated: bool = False
    is_suspended: bool = False
    release_contents: str = ""
    """What the Helm release may hold that an uninstall loses, such as `CRDs`."""
    earlier_adopters: frozenset[Adopter] | None = None
    """What was not built when it left Git. None if the cluster shows that nothing adopted it."""


def described(left: Leftover, item: Declared, chart: str = "") -> Leftover:
    """The leftover, with what its manifest says of deleting it by hand."""
    asked = left.reason.cause in (Cause.PRUNE_MARKER, Cause.ORPHAN_POLICY)
    values = (each.value.lower() for name in _GUARDS for each in item.markers(name))
    marked = any(value != "enabled" for value in values)
    return left._replace(
        is_guarded=left.is_guarded or asked or marked,
        is_generated=item.generator is not None,
        is_suspended=is_suspended(item),
        release_contents=release_contents(item, chart) if left.release else "",
    )


def left_behind(item: Declared, fate: Fate, reason: Reason, plan: Plan) -> Leftover:
    """An object of the base as a leftover, without its `earlier_adopters`."""
    base, before = plan.base, plan.base.helm_releases.get(item.key)
    is_guarded = any(
        owner.spec.deletion_policy == "Orphan" and owner.key in plan.outcomes
        for owner in base.owners_of.get(item.key, ())
    )
    release = before.release if before else operator_release(item)
    left = Leftover(
        item.key, fate, reason, release, is_guarded=is_guarded, holds_data=plan.holds_data(item)
    )
    left = described(left, item, chart_name(before, base) if before else "")
    if before and (owner := base.owners.get(item.key)) and not owner.unbuilt:
        held = {each.key.kind for each in owner.objects.values() if plan.holds_data(each)}
        contents = "CRDs" if DEFINITION in held else "storage" * bool(held)
        left = left._replace(release_contents=contents or left.release_contents)
    return left


def abandoned_release(reason: Reason, plan: Plan) -> ReleaseId | None:
    """The Helm release that stays installed for this reason, with no HelmRelease to manage it."""
    before = plan.base.helm_releases.get(reason.culprit)
    release = before.release if before else operator_release(plan.base.objects.get(reason.culprit))
    return release if reason.cause in _LEAVES_A_RELEASE else None


def untracked_reason(
    item: Declared, owner: Key, spec: OwnerSpec | None, flux: VersionRange
) -> Reason:
    """Why a live object has a Kustomization's labels but is in no inventory.

    `spec` is that Kustomization as the cluster has it, or None if it is gone.
    """
    # Some Flux versions omit from the inventory what they skip, although it is still declared.
    certain = spec is None or markers.skip(item, flux) is None
    gone = "is not in this cluster, and may have been deleted while suspended"
    note = "has no inventory entry to prune by" if spec else gone
    reason = Reason(Cause.NOT_IN_INVENTORY, owner, None, certain, observed=True, note=note)
    if marker := markers.guard(item, flux):
        return reason._replace(cause=Cause.PRUNE_MARKER, note=f"{marker.name}: {marker.value}")
    return reason._replace(cause=Cause.PRUNE_DISABLED) if spec and not spec.prune else reason


def is_still_left(left: Leftover, is_adopted: bool) -> bool:
    """Whether a live object is still a leftover: its deletion is blocked, or nothing adopted it."""
    return left.fate is Fate.BLOCKED or not is_adopted


def left_by(case: Case, plan: Plan) -> list[Leftover]:
    """The objects and Helm releases that a case leaves in the cluster."""
    reason, found = case.reason, []
    reasons = {each.identity: each for each in case.reasons}
    for item in case.objects:
        staying = [each for each in plan.possible(item.key) if each.fate in _STAYING]
        if staying:
            mine = (each for each in staying if each.reason.identity in reasons)
            if (outcome := next(mine, None)) and not _is_still_in_a_release(outcome):
                own = reasons[outcome.reason.identity]
                found.append(left_behind(item, outcome.fate, own, plan))
        elif item.key == reason.culprit and abandoned_release(reason, plan):
            found.append(left_behind(item, Fate.ORPHANED, reason, plan)._replace(part="release"))
    if case.unnamed and reason.cause in (*_LEAVES_UNNAMED, Cause.INVENTORY_LOST):
        found.append(Leftover(reason.culprit, Fate.ORPHANED, reason, part="unnamed"))
    earlier = adopters(plan.base) if found else None
    return [left._replace(earlier_adopters=earlier) for left in found]


def _is_still_in_a_release(outcome: Outcome) -> bool:
    """Whether it stays because its whole Helm release does, which is then the leftover."""
    return outcome.owner.kind == HELM_RELEASE and outcome.reason.cause not in _LEFT_BY_HELM


def unguarded_children(case: Case, plan: Plan) -> list[Owner]:
    """The case's Kustomizations whose deletion would take data, or what Git still declares."""
    base = plan.base

    def takes_something(owner: Owner) -> bool:
        held = (item for item in owner.objects.values() if not markers.guard(item, base.flux))
        return owner.spec.deletion_policy != "Orphan" and any(
            plan.holds_data(item)
            or item.key in plan.head.objects
            or (
                (child := base.owners.get(item.key))
                and child.parent == owner.key
                and takes_something(child)
            )
            for item in held
        )

    left = {item.key for item in case.objects}
    children = (base.owners[k] for k in sorted(left) if k in base.owners and k.kind != HELM_RELEASE)
    return [each for each in children if each.parent not in left and takes_something(each)]


def is_declared(left: Leftover, state: State) -> bool:
    """Whether a desired state declares the leftover again.

    An owner whose build fails does not count: it holds only what it had before.
    """
    if left.part == "release":
        by_operator = operator_release(state.objects.get(left.key))
        return left.release in state.release_ids or left.release == by_operator
    if left.part:
        return left.key in state.owners and left.reason.cause is not Cause.TARGET_CHANGED
    return any(not owner.failure for owner in state.owners_of.get(left.key, ()))


def cleared_by(plan: Plan) -> Callable[[Leftover], bool]:
    """A predicate for whether this plan adopts or deletes an earlier leftover."""
    gone = {
        key
        for key, each in plan.outcomes.items()
        if each.fate in DESTROYED and each.reason.other_fate not in _STAYING
    }
    kinds = {
        (key.target, read_definition(plan.outcomes[key].object).kind)
        for key in gone
        if key.kind == DEFINITION
    }
    head = plan.head
    controller = controller_of(head.root_owner)

    def is_cleared(left: Leftover) -> bool:
        key, cause = left.key, left.reason.cause
        if is_declared(left, head) or controller.collects_later(cause, head):
            return True
        is_taken = key in gone or key.namespace_key in gone or (key.target, key.kind) in kinds
        return is_taken and not left.part

    return is_cleared


def with_blocked(state: State, earlier: Plan) -> State:
    """The state, with the objects that suspended owners could not prune in `earlier` put back."""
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
