"""Builds and plans each cluster of a check."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from prunelint.analysis import unseen
from prunelint.analysis.partial_builds import narrowed, only_edits
from prunelint.analysis.project import Project
from prunelint.analysis.reach import Reach
from prunelint.analysis.releases.planning import End, plan_with_releases
from prunelint.analysis.root_changes import as_retired, gets_a_plan, with_root_changes
from prunelint.analysis.scope import Scope
from prunelint.analysis.states import both_ends, following, interim_states
from prunelint.analysis.unpushed import push_it_first
from prunelint.findings.describing import cluster_record
from prunelint.flux.desired_state import Cluster, desired_state
from prunelint.flux.roots.pairing import Pair, pair_roots
from prunelint.git.comparison import Comparison
from prunelint.model.state import State
from prunelint.plan.planner import make_plan, without
from prunelint.plan.records import Plan
from prunelint.records.check import ClusterRecord

if TYPE_CHECKING:
    from prunelint.analysis.live.overlay import ClusterOverlay


class ClusterBuilds(NamedTuple):
    """What the builds of a check yield, gathered cluster by cluster."""

    plans: dict[str, Plan]
    """The states of a plan without outcomes or cases may lack what the change cannot reach."""
    clusters: list[ClusterRecord]
    states: list[State]
    notices: list[str]


def plan_clusters(scope: Scope, overlays: Mapping[str, ClusterOverlay]) -> ClusterBuilds:
    """Plans the change for each cluster that gets it."""
    project, comparison, reach = scope.project, scope.comparison, scope.reach
    base, head = comparison.base.snapshot, comparison.head.snapshot
    if not (reach and only_edits(reach, base, head)):
        reach = None
    built = ClusterBuilds({}, [], [], [])
    for pair in scope.pairs:
        _build(built, project, comparison, pair, overlays, reach)
    if project.charts:  # the later stages of a remedy have the change itself as their base
        states = (plan.base for plan in built.plans.values())
        project.charts.trust_only([End(base, project.cluster(e.root, base), e) for e in states])
    return built


def _build(
    built: ClusterBuilds,
    project: Project,
    comparison: Comparison,
    pair: Pair,
    overlays: Mapping[str, ClusterOverlay],
    reach: Reach | None = None,
) -> None:
    """Adds one cluster. It gets a plan unless it is new, or is Flux v1 and goes."""
    before, after = pair
    root = after or before
    assert root
    base, head = comparison.base.snapshot, comparison.head.snapshot
    old, new = project.at_both_ends(before or root, base, root, head)
    if gets_a_plan(pair):
        plan_for = partial(_plan, project, before=old, after=new)
        plan = _plan_in_part(project, comparison, old, reach) if reach and old == new else None
        plan = plan or plan_for(comparison, overlay=overlays.get(root.name))
        built.plans[root.name] = plan = plan if after else as_retired(plan)
        built.notices.extend(push_it_first(comparison, plan, partial(plan_for, overlay=None)))
        states = [plan.base, plan.head]
    else:
        states = [desired_state(base, old) if before else desired_state(head, new)]
    built.clusters.append(cluster_record(root.name, states[0]))
    built.states.extend(states)


def whole_plan(project: Project, comparison: Comparison, pair: Pair) -> Plan | None:
    """One cluster's plan, from Git alone and with all of its states."""
    built = ClusterBuilds({}, [], [], [])
    _build(built, project, comparison, pair, {})
    return next(iter(built.plans.values()), None)


def plans_of_a_part(
    project: Project, overlays: Mapping[str, ClusterOverlay], part: Comparison
) -> Iterable[Plan]:
    """The plans for the first commits of the range."""
    base, head = part.base.snapshot, part.head.snapshot
    built = ClusterBuilds({}, [], [], [])
    for pair in pair_roots(base, project.roots(base), head, project.roots(head)):
        if project.selects(*pair):
            _build(built, project, part, pair, overlays)
    not_seen = unseen.unseen_files(base, head, built.states)
    return unseen.with_unseen_removals(built.plans, not_seen, base, head).values()


def _plan_in_part(
    project: Project, comparison: Comparison, cluster: Cluster, reach: Reach
) -> Plan | None:
    """The plan from a part of a cluster, if that is enough to show that nothing is removed."""
    part = narrowed(reach, cluster, comparison.base.snapshot, comparison.head.snapshot)
    plan = _plan(project, comparison, part, part, None, renders=False) if part else None
    # A chart is rendered with values from anywhere in its cluster.
    needs_all = not plan or plan.outcomes or plan.cases or (project.charts and plan.unrendered)
    return None if needs_all else plan


def _plan(
    project: Project,
    comparison: Comparison,
    before: Cluster,
    after: Cluster,
    overlay: ClusterOverlay | None,
    renders: bool = True,
) -> Plan:
    repository, files = project.repository, comparison.head.snapshot
    if overlay:
        before, after = overlay.with_live_inputs(comparison.base.snapshot, before, files, after)
    base, head = both_ends(repository, comparison.base, before, files, after)
    interim = partial(interim_states, repository, comparison, before)
    planner = partial(overlay.plan if overlay else make_plan, interim=interim)
    start = End(comparison.base.snapshot, before, base)

    def plan_until(end: End) -> Plan:
        plan = plan_with_releases(planner, start, end, project.charts if renders else None)
        return with_root_changes(plan, end.snapshot)

    plan = plan_until(End(files, after, head))
    if comparison.committed and (plan.outcomes or plan.cases or plan.unrendered):
        # What the earlier commits bring was judged when they were made.
        committed = comparison.committed.snapshot
        cluster = after if committed.is_directory(after.root.directory) else before
        earlier = End(committed, cluster, following(base, committed, cluster))
        return without(plan, plan_until(earlier))
    return plan
