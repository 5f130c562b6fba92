"""Plans each commit of a history in turn, carrying inventories from one to the next."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator
from typing import NamedTuple

from prunelint.analysis import unseen
from prunelint.analysis.changed_files import drops_an_object
from prunelint.analysis.project import Project
from prunelint.analysis.releases.planning import End, with_releases
from prunelint.analysis.root_changes import (
    as_retired,
    gets_a_plan,
    removes_without_a_root,
    with_root_changes,
)
from prunelint.analysis.states import following, with_last_good_builds
from prunelint.config.load import FILE_NAMES
from prunelint.errors import InputError
from prunelint.files import Memory, Snapshot
from prunelint.flux.bumps import bumped_fields, passes_by
from prunelint.flux.desired_state import Cluster, basis_of, desired_state
from prunelint.flux.roots.pairing import Pair, pair_roots
from prunelint.git.comparison import Side
from prunelint.git.history import Commit
from prunelint.model.objects import Key
from prunelint.model.root import Root
from prunelint.model.state import LastGoodBuild, State
from prunelint.model.versions import ANY_KUBERNETES, parse_range
from prunelint.plan.leftovers import with_blocked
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


class _Planned(NamedTuple):
    """A plan, and the cluster that its head was built for."""

    plan: Plan
    """It has no release as an owner, so that the next commit can start from its states."""
    cluster: Cluster
    with_charts: Plan
    head: State
    """The head as it was built, before the plan corrected any scope."""
    had_a_basis: bool
    """Whether the base was a state that others can start from."""
    is_at_rest: bool
    """Whether the latest change of the cluster, and all commits since, had nothing to report."""
    is_behind: bool = False
    """Whether commits have passed by since, which were not built."""


class _Recent(NamedTuple):
    """A commit, and each cluster's state before it. None for a cluster that it passed by."""

    commit: Commit
    bases: dict[str, State | None]


def commit_record(commit: Commit) -> CommitRecord:
    return CommitRecord(commit.id, commit.parent, commit.date, commit.subject)


def forgetting(memory: Memory, commits: Iterator[Commit]) -> Iterator[Commit]:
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
    earlier: dict[str, _Planned] = {}
    old: list[Root] | None = None
    recent: list[_Recent] = []
    for commit in forgetting(project.repository.memory, commits):
        old = project.roots(commit.before) if old is None else old
        new = project.roots(commit.after)
        step, planned, bases = CommitPlans(commit, {}), {}, dict[str, State | None]()
        passed = _passed_by(commit, earlier) if new == old and _may_pass(project, commit) else ()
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
                    made = _plan(project, commit, before, after, previous)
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


def past_state(project: Project, snapshot: Snapshot, root: Root) -> State:
    """The desired state at an old commit, ignoring the Flux version in today's settings."""
    cluster = project.cluster(root, snapshot)
    return desired_state(snapshot, _as_it_was(project, cluster, snapshot))


def _may_pass(project: Project, commit: Commit) -> bool:
    """Whether the clusters' builds show all that matters. Settings and charts are read apart."""
    return not project.charts and commit.changed.isdisjoint(FILE_NAMES)


def _passed_by(commit: Commit, earlier: dict[str, _Planned]) -> set[str]:
    """The clusters that need no plan, because it would be empty. All need one if objects go."""
    changes, found = commit.after.changes_since(commit.before), set()
    bumped = bumped_fields(commit.before, commit.after)
    for directory, each in earlier.items():
        basis = basis_of(each.head, commit.before, each.cluster) if each.is_at_rest else None
        if basis and passes_by(changes, bumped, basis):
            found.add(directory)
    is_unsafe = found and bumped is None and drops_an_object(commit.before, commit.after)
    return set() if is_unsafe else found


def _plan(
    project: Project, commit: Commit, before: Root, after: Root, previous: _Planned | None
) -> _Planned:
    configured = project.at_both_ends(before, commit.before, after, commit.after)
    old = _as_it_was(project, configured[0], commit.before)
    new = _as_it_was(project, configured[1], commit.after)
    base = _base(project, commit, old, previous)
    # A Flux version from a later file is used only where Git does not contradict it.
    version = None if base.flux.stated else parse_range(configured[0].settings.flux_version or "")
    if version and version.may_have(base.flux):
        old, new = configured
        base = _base(project, commit, old, previous)
    head = following(base, commit.after, new)
    for state, cluster, files in ((base, old, commit.before), (head, new, commit.after)):
        later = parse_range(cluster.settings.kubernetes_version or "")
        if later and not project.stated(cluster.root, files).kubernetes_version:
            # At that commit the cluster ran the version of a later file, or an older one.
            state.kubernetes = ANY_KUBERNETES._replace(until=later.until)
    plan = make_plan(base, head)
    with_charts = plan
    if project.charts:
        ends = End(commit.before, old, base), End(commit.after, new, head)
        with_charts = with_releases(plan, make_plan, *ends, project.charts)
    is_quiet = _may_pass(project, commit) and not (plan.outcomes or plan.cases or _fails(head))
    is_at_rest = is_quiet and ((previous and previous.is_at_rest) or base.owners != head.owners)
    had_a_basis = basis_of(base, commit.before, old) is not None
    return _Planned(plan, new, with_charts, head, had_a_basis, is_at_rest)


def _fails(state: State) -> bool:
    return any(owner.failure for owner in state.owners.values())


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
    step: CommitPlans, planned: dict[str, _Planned], recent: list[_Recent]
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


def _base(project: Project, commit: Commit, cluster: Cluster, planned: _Planned | None) -> State:
    """The state before a commit, reusing the previous commit's plan where there is one."""
    if planned is None:
        state = desired_state(commit.before, cluster)
        side = Side(commit.parent, commit.before)
        return with_last_good_builds(project.repository, side, cluster, state)
    previous, owners = planned.plan, planned.plan.head.owners
    if not (previous.outcomes or planned.is_behind or _fails(planned.head)):
        if basis_of(planned.head, commit.before, cluster):
            return planned.head
        # One more walk is worth its cost if the next commits can then start from its state.
        is_settled = previous.base.installation == previous.head.installation
        is_as_built = (previous.head.root, planned.cluster.settings) == cluster[:2]
        if is_settled and is_as_built and not planned.had_a_basis:
            return previous.head
    good_builds = {
        key: LastGoodBuild(o.inventory, o.built_at or commit.parent) for key, o in owners.items()
    }
    return with_blocked(desired_state(commit.before, cluster, good_builds), previous)


def _as_it_was(project: Project, cluster: Cluster, snapshot: Snapshot) -> Cluster:
    """The cluster without a later file's Flux version, which may not have held in the past."""
    version = project.stated(cluster.root, snapshot).flux_version
    return cluster._replace(settings=cluster.settings._replace(flux_version=version))
