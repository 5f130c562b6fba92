"""Plans a change together with the Helm releases that it removes or upgrades.

Releases are not part of the walk that builds a state. A first plan shows which of them matter,
and only those are read, rendered and planned again.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from prunelint.files import Snapshot
from prunelint.flux.desired_state import Cluster
from prunelint.model.objects import Key, manifest_of
from prunelint.model.state import State
from prunelint.plan.records import Plan

if TYPE_CHECKING:
    from prunelint.analysis.releases.charts import Charts

Planner = Callable[[State, State], Plan]


class End(NamedTuple):
    """A cluster at one end of a change: its files, its settings and its desired state."""

    snapshot: Snapshot
    cluster: Cluster
    state: State


def plan_with_releases(planner: Planner, base: End, head: End, charts: Charts | None) -> Plan:
    """The plan for a change. With `charts` it looks into releases; without, it names them."""
    return with_releases(planner(base.state, head.state), planner, base, head, charts)


def with_releases(
    plan: Plan, planner: Planner, base: End, head: End, charts: Charts | None
) -> Plan:
    """`plan`, which `planner` made of both states, with the releases that matter added."""
    edited = _edited(base.state, head.state)
    suspects = {key for key in (*edited, *plan.outcomes) if key.id.kind == "HelmRelease"}
    suspects.update(_with_other_inputs(base.state, head.state, edited))
    has_new = charts and head.state.helm_releases.keys() - base.state.helm_releases.keys()
    if not suspects and not (has_new and plan.outcomes):
        return plan
    from prunelint.analysis.releases.changes import ReleaseChanges
    from prunelint.analysis.releases.unrendered import without_charts

    changes = ReleaseChanges(base, head, plan, suspects)
    return charts.releases.plan(planner, changes) if charts else without_charts(changes)


def _edited(base: State, head: State) -> set[Key]:
    """The objects of the base that their owners drop, or build with another manifest."""
    edited: set[Key] = set()
    for key, before in base.owners.items():
        after = head.owners.get(key)
        if after is None or after.inventory is not before.inventory:
            edited.update(
                each
                for each in {*before.objects, *(after.objects if after else ())}
                if manifest_of(before.objects.get(each)) != manifest_of(head.objects.get(each))
            )
    for key in head.owners.keys() - base.owners.keys():
        edited.update(head.owners[key].objects.keys() - base.objects.keys())
    return edited


def _with_other_inputs(base: State, head: State, edited: set[Key]) -> Iterator[Key]:
    """The releases whose source or values are edited, or whose chart may be in this repository."""
    owners = (*base.owners.values(), *head.owners.values())
    at_hand = {part.subject for owner in owners for part in owner.charts}
    for key, release in base.helm_releases.items():
        is_in_git = release.chart and release.chart_source.id.kind == "GitRepository"
        may_be_here = str(key.id) in at_hand if is_in_git else not release.has_remote_chart
        if may_be_here or (edited and not edited.isdisjoint(release.inputs)):
            yield key
