"""`why --charts`: renders the releases that a question needs, now or in history."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping

from prunelint.analysis.history.replay import walk, with_bounded_memory
from prunelint.analysis.project import Project
from prunelint.analysis.query import Query
from prunelint.analysis.releases.charts import Charts
from prunelint.analysis.releases.planning import End
from prunelint.git.history import Commit
from prunelint.manifests.identity import ObjectId
from prunelint.model.state import State
from prunelint.plan.planner import make_plan
from prunelint.plan.what_if import without_object


def states_for(query: Query, ends: Mapping[str, End], charts: Charts) -> dict[str, State]:
    """The states with the releases that the object's removal takes, or all if Git lacks it."""
    plans = [
        make_plan(end.state, without_object(end.state, key))
        for end in ends.values()
        for key in end.state.objects
        if query.matches(key.id)
    ]
    taken = {key for plan in plans for key in plan.outcomes}
    return {
        name: charts.releases.with_all(end, lambda release: not plans or release.key in taken)
        for name, end in ends.items()
    }


def last_drop(
    project: Project,
    commits: Iterator[Commit],
    query: Query,
    unwanted: Collection[str],
    hides: Callable[[ObjectId], bool],
) -> Commit | None:
    """The newest commit whose plan, with its charts, removes the object.

    `commits` come newest first. An object that a team's report `hides` does not count.
    """
    for commit in with_bounded_memory(project.repository.memory, commits):
        step = next(walk(project, iter([commit]), lambda root: root.name not in unwanted))
        outcomes = (each for plan in step.plans.values() for each in plan.outcomes.values())
        shown = (each for each in outcomes if not (hides(each.key.id) or hides(each.owner.id)))
        if any(query.matches(each.key.id) for each in shown):
            return commit
    return None
