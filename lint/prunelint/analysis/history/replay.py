"""Plans each commit of a history in turn, carrying on what Flux would still hold."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator
from typing import NamedTuple

from prunelint.analysis.changed_files import drops_an_object
from prunelint.analysis.project import Project
from prunelint.analysis.states import following, with_last_good_builds
from prunelint.errors import InputError
from prunelint.files import Memory, Snapshot
from prunelint.flux.desired_state import Cluster, desired_state
from prunelint.flux.roots.pairing import Pair, pair_roots
from prunelint.git.comparison import Side
from prunelint.git.history import Commit
from prunelint.model.root import Root
from prunelint.model.state import LastGoodBuild, State
from prunelint.model.versions import ANY_KUBERNETES, parse_range
from prunelint.plan.leftovers import with_blocked
from prunelint.plan.planner import make_plan
from prunelint.plan.records import Plan
from prunelint.records.audit import CommitRecord

Progress = Callable[[Iterator[Commit], int], Iterator[Commit]]
"""Passes on so many commits, and may show how far it is."""

_COMMITS_BETWEEN_CLEANINGS = 20


class CommitPlans(NamedTuple):
    commit: Commit
    plans: dict[Pair, Plan]
    problem: str | None = None
    """`no-root` or `over-a-limit`, where there is no plan."""


def commit_record(commit: Commit) -> CommitRecord:
    return CommitRecord(commit.id, commit.parent, commit.date, commit.subject)


def forgetting(memory: Memory, commits: Iterator[Commit]) -> Iterator[Commit]:
    """Drops the builds that recent commits did not use, so that memory does not grow."""
    for number, commit in enumerate(commits, 1):
        yield commit
        if number % _COMMITS_BETWEEN_CLEANINGS == 0:
            memory.forget_unused()
            gc.collect(1 if number % (_COMMITS_BETWEEN_CLEANINGS * 5) else 2)


def walk(
    project: Project, commits: Iterator[Commit], is_wanted: Callable[[Root], bool]
) -> Iterator[CommitPlans]:
    """`commits` come oldest first."""
    earlier: dict[str, Plan] = {}
    old: list[Root] | None = None
    for commit in forgetting(project.repository.memory, commits):
        old = project.roots(commit.before) if old is None else old
        new = project.roots(commit.after)
        step = CommitPlans(commit, {})
        if not old and not new and drops_an_object(commit.before, commit.after):
            step = step._replace(problem="no-root")
        for pair in pair_roots(commit.before, old, commit.after, new):
            before, after = pair
            if before and after and is_wanted(after):
                try:
                    step.plans[pair] = _plan(project, commit, before, after, earlier)
                except InputError as error:
                    if type(error) is not InputError:  # Git itself failed
                        raise
                    step = step._replace(problem="over-a-limit")
        earlier = {plan.head.root.directory: plan for plan in step.plans.values()}
        old = new
        yield step


def past_state(project: Project, snapshot: Snapshot, root: Root) -> State:
    return desired_state(snapshot, _as_it_was(project, root))


def _plan(
    project: Project, commit: Commit, before: Root, after: Root, earlier: dict[str, Plan]
) -> Plan:
    cluster, today = _as_it_was(project, after), project.cluster(after)
    previous = earlier.get(before.directory)
    base = _base(project, commit, cluster._replace(root=before), previous)
    # LiveClusters's Flux version stands in only where Git shows nothing against it.
    version = None if base.flux.stated else parse_range(today.settings.flux_version or "")
    if version and version.may_have(base.flux):
        cluster = today
        base = _base(project, commit, today._replace(root=before), previous)
    head = following(base, commit.after, cluster)
    now = parse_range(today.settings.kubernetes_version or "")
    if now and not project.overrides.kubernetes_version:
        # Then it was this version or an older one.
        base.kubernetes = head.kubernetes = ANY_KUBERNETES._replace(until=now.until)
    return make_plan(base, head)


def _base(project: Project, commit: Commit, cluster: Cluster, previous: Plan | None) -> State:
    if previous is None:
        state = desired_state(commit.before, cluster)
        side = Side(commit.parent, commit.before)
        return with_last_good_builds(project.repository, side, cluster, state)
    owners = previous.head.owners
    is_settled = not previous.outcomes and previous.base.installation == previous.head.installation
    is_as_built = previous.head.root == cluster.root and not any(o.failure for o in owners.values())
    if is_settled and is_as_built and not cluster.settings.flux_version:
        return previous.head
    held = {
        key: LastGoodBuild(o.inventory, o.built_at or commit.parent) for key, o in owners.items()
    }
    return with_blocked(desired_state(commit.before, cluster, held), previous)


def _as_it_was(project: Project, root: Root) -> Cluster:
    cluster = project.cluster(root)
    settings = cluster.settings._replace(flux_version=project.overrides.flux_version)
    return cluster._replace(settings=settings)
