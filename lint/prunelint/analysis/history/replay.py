"""Plans each commit of a history in turn, carrying inventories from one to the next."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator
from typing import NamedTuple

from prunelint.analysis import unseen
from prunelint.analysis.history.continuing import Planned, plan_commit, unaffected_clusters
from prunelint.analysis.project import Project
from prunelint.analysis.root_changes import (
    as_retired,
    gets_a_plan,
    removes_without_a_root,
    with_root_changes,
)
from prunelint.analysis.states import following
from prunelint.errors import InputError
from prunelint.files import Memory
from prunelint.flux.roots.pairing import Pair, pair_roots
from prunelint.git.history import Commit
from prunelint.model.objects import Key
from prunelint.model.root import Root
from prunelint.model.state import State
from prunelint.plan.planner import make_plan
from prunelint.plan.records import Fate, Plan
from prunelint.records.audit import CommitRecord

Progress = Callable[[Iterator[Commit], int], Iterator[Commit]]
"""Wraps an iterator of commits, given their total, and may show a progress bar."""

_COMMITS_BETWEEN_CLEANINGS = 20


class CommitPlans(NamedTuple):
    """A commit, and its plan for each cluster."""

    commit: Commit
    plans: dict[Pair, Plan]
    problem: str | None = None
    """Why a plan is missing: `no-root` or `over-a-limit`."""
    doubts: tuple[CommitPlans, ...] = ()
    """What the plans delete, but would orphan if the commits just before came in the same push."""
    unseen: tuple[str, ...] = ()
    """The files that lose objects, and that no planned cluster builds."""


class _Recent(NamedTuple):
    """A commit, and each cluster's state before it. None for a cluster that was unaffected."""

    commit: Commit
    bases: dict[str, State | None]


def commit_record(commit: Commit) -> CommitRecord:
    return CommitRecord(commit.id, commit.parent, commit.date, commit.subject)


def with_bounded_memory(memory: Memory, commits: Iterator[Commit]) -> Iterator[Commit]:
    """Yields the commits, and now and then drops cached builds so that memory does not grow."""
    for number, commit in enumerate(commits, 1):
        yield commit
        if number % _COMMITS_BETWEEN_CLEANINGS == 0:
            memory.forget_unused()
            gc.collect(1 if number % (_COMMITS_BETWEEN_CLEANINGS * 5) else 2)


def walk(
    project: Project, commits: Iterator[Commit], is_wanted: Callable[[Root], bool]
) -> Iterator[CommitPlans]:
    """Plans each commit for the wanted roots. `commits` come oldest first."""
    earlier: dict[str, Planned] = {}
    old: list[Root] | None = None
    recent: list[_Recent] = []
    for commit in with_bounded_memory(project.repository.memory, commits):
        old = project.roots(commit.before) if old is None else old
        new = project.roots(commit.after)
        step, planned, bases = CommitPlans(commit, {}), {}, dict[str, State | None]()
        passed = unaffected_clusters(project, commit, earlier) if new == old else ()
        if removes_without_a_root(old, new, commit.before, commit.after):
            step = step._replace(problem="no-root")
        for pair in pair_roots(commit.before, old, commit.after, new):
            before, after = pair.before, pair.after or pair.before
            if before and after and gets_a_plan(pair) and is_wanted(after):
                previous = earlier.get(before.directory)
                if previous and before.directory in passed and previous.cluster.root == after:
                    planned[after.directory] = previous._replace(is_behind=True)
                    bases[before.name] = None
                    continue
                try:
                    made = plan_commit(project, commit, before, after, previous)
                    plan = with_root_changes(made.with_charts, commit.after)
                    step.plans[pair] = plan if pair.after else as_retired(plan)
                    planned[after.directory], bases[made.plan.base.root.name] = made, made.plan.base
                except InputError as error:
                    if type(error) is not InputError:  # Git itself failed
                        raise
                    step = step._replace(problem="over-a-limit")
        if not passed:
            step = _with_unseen(step, is_whole=all(map(is_wanted, (*old, *new))))
        earlier, old = planned, new
        recent = recent[-commit.may_join :] if commit.may_join else []
        yield step._replace(doubts=tuple(_doubts(step, planned, recent)))
        recent.append(_Recent(commit, bases))


def _with_unseen(step: CommitPlans, is_whole: bool) -> CommitPlans:
    """The step with its unseen files. `is_whole` says that every cluster was planned."""
    commit, plans = step.commit, step.plans
    states = [state for plan in plans.values() for state in (plan.base, plan.head)]
    files = unseen.unseen_files(commit.before, commit.after, states, commit.changed)
    if not plans or not (losing := unseen.losing_objects(files, commit.before, commit.after)):
        return step
    if is_whole:
        plans = unseen.with_unseen_removals(plans, losing, commit.before, commit.after)
    return step._replace(plans=plans, unseen=losing)


def _doubts(
    step: CommitPlans, planned: dict[str, Planned], recent: list[_Recent]
) -> Iterator[CommitPlans]:
    """The step's deletions that fail if Flux got it together with some of the `recent` ones."""
    for pair, plan in step.plans.items():
        deleted = {
            key
            for key, each in plan.outcomes.items()
            if each.fate is Fate.DELETED and not _orphaning(plan, key)
        }
        for start in reversed(recent):
            if not deleted or plan.base.root.name not in start.bases:
                break
            if (base := start.bases[plan.base.root.name]) is None:
                continue  # the same as to start after that commit, which has been tried
            cluster = planned[plan.head.root.directory].cluster
            joint = make_plan(base, following(base, step.commit.after, cluster))
            left = {key for key in deleted if _orphaning(joint, key) == plan.outcomes[key].owner}
            if left:
                deleted -= left
                commit = step.commit._replace(
                    parent=start.commit.parent, before=start.commit.before
                )
                cases = (
                    case._replace(objects=objects, unnamed=False)
                    for case in joint.cases
                    if (objects := tuple(item for item in case.objects if item.key in left))
                )
                yield CommitPlans(commit, {pair: joint._replace(cases=tuple(cases))})


def _orphaning(plan: Plan, key: Key) -> Key | None:
    """The owner that may orphan an object, if any."""
    return next((each.owner for each in plan.possible(key) if each.fate is Fate.ORPHANED), None)
