"""Adjusts a plan for a change to the root itself: one that is retired, moved or pointed away."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from prunelint.analysis.changed_files import drops_an_object
from prunelint.files import Snapshot
from prunelint.flux.roots.pairing import Pair
from prunelint.flux.sources.refs import branch_of
from prunelint.manifests.fields import text
from prunelint.manifests.identity import has_variable
from prunelint.manifests.place import Place
from prunelint.model.kinds import OwnerKind, spec_of
from prunelint.model.objects import FLUX_INSTANCE
from prunelint.model.root import Root
from prunelint.model.state import State
from prunelint.plan.records import DESTROYED, Case, Cause, Fate, Plan, Reason
from prunelint.urls import repository_of, without_credentials

_MAY_BE_DESTROYED = (*DESTROYED, Fate.UNKNOWN)


def removes_without_a_root(
    old: Sequence[Root], new: Sequence[Root], base: Snapshot, head: Snapshot
) -> bool:
    """Whether a change drops an object while it is not known what the cluster ran."""
    # A root that is only assumed at the head says nothing of what the cluster ran before.
    return not old and all(root.kind == "assumed" for root in new) and drops_an_object(base, head)


def gets_a_plan(pair: Pair) -> bool:
    """Whether a cluster gets a plan. A new one does not, nor does a retired one on Flux v1."""
    before, after = pair
    return bool(before and (after or before.owner_kind is OwnerKind.KUSTOMIZATION))


def as_retired(plan: Plan) -> Plan:
    """What still matters in a cluster whose root folder is gone: what its children delete.

    That its root fails, and that objects stay behind, is what retiring a cluster means. A root
    that the user names is no cluster's own: what syncs it lives on elsewhere, and is blocked.
    """
    if plan.base.root.kind == "named":
        return plan
    outcomes = {key: each for key, each in plan.outcomes.items() if each.fate in _MAY_BE_DESTROYED}
    cases = tuple(
        case
        for case in plan.cases
        if case.reason.cause is Cause.NOT_BUILT
        or any(item.key in outcomes for item in case.objects)
    )
    return plan._replace(outcomes=outcomes, cases=cases)


def with_root_changes(plan: Plan, head: Snapshot) -> Plan:
    """The plan, with a case if the root's folder moves or its source is pointed elsewhere."""
    if plan.base.root.owner_kind is not OwnerKind.KUSTOMIZATION:
        return plan
    cases = (*_moved(plan, head), *_redirected(plan))
    return plan._replace(cases=(*plan.cases, *cases)) if cases else plan


def _moved(plan: Plan, head: Snapshot) -> Iterator[Case]:
    old, new = plan.base.root, plan.head.root
    if old.path == new.path or head.is_directory(old.directory):
        return
    # Flux learns the new path only from a Kustomization that goes on working.
    for owner in plan.head.owners.values():
        before = plan.base.owners.get(owner.key)
        is_running = before and before.parent and before.spec.path == owner.spec.path
        if is_running and new.place and new.place.path in owner.used:
            return
    instances = (key for key in plan.base.objects if key.kind == FLUX_INSTANCE and not key.target)
    culprit = plan.base.root_owner.key
    if old.kind == "flux-instance":  # the operator would undo a patch of the Kustomization
        culprit = next(instances, culprit.beside(FLUX_INSTANCE, "flux"))
    yield Case(Reason(Cause.ROOT_MOVED, culprit, new.place, old.is_declared, note=new.path))


def _redirected(plan: Plan) -> Iterator[Case]:
    (old_url, old_branch, _), (url, branch, at) = _followed(plan.base), _followed(plan.head)
    if any(map(has_variable, (old_url, url, old_branch, branch))) or not (old_url and url):
        return
    # Under another host or owner, a repository of the same name has most likely only moved.
    if repository_of(old_url).rpartition("/")[2] != repository_of(url).rpartition("/")[2]:
        note = f"the repository {without_credentials(url)}"
    elif old_branch != branch:
        note = f"the branch {branch}" if branch else "a tag or commit"
    else:
        return
    reason = Reason(Cause.ROOT_SOURCE_CHANGED, plan.head.root.source, at, certain=False, note=note)
    yield Case(reason, unnamed=True)


def _followed(state: State) -> tuple[str, str, Place | None]:
    """The URL and branch of the root's GitRepository, and where they are set."""
    root = state.root
    if root.source.id.kind != "GitRepository":
        return "", "", None
    if (source := state.objects.get(root.source)) and source.resource:
        return text(spec_of(source), "url"), branch_of(spec_of(source)), source.at("spec", "ref")
    return root.url, root.branch, root.place
