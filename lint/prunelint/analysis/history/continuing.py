"""Takes one cluster through a commit, starting from its state after the commit before."""

from __future__ import annotations

from typing import NamedTuple

from prunelint.analysis.changed_files import drops_an_object
from prunelint.analysis.project import Project
from prunelint.analysis.releases.planning import End, with_releases
from prunelint.analysis.states import following, with_last_good_builds
from prunelint.config.load import FILE_NAMES
from prunelint.files import Snapshot
from prunelint.flux.bumps import bumped_fields, cannot_matter
from prunelint.flux.desired_state import Cluster, basis_of, desired_state
from prunelint.git.comparison import Side
from prunelint.git.history import Commit
from prunelint.model.root import Root
from prunelint.model.state import LastGoodBuild, State
from prunelint.model.versions import ANY_KUBERNETES, parse_range
from prunelint.plan.leftovers import with_blocked
from prunelint.plan.planner import make_plan
from prunelint.plan.records import Plan


class Planned(NamedTuple):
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


def past_state(project: Project, snapshot: Snapshot, root: Root) -> State:
    """The desired state at an old commit, ignoring the Flux version in today's settings."""
    cluster = project.cluster(root, snapshot)
    return desired_state(snapshot, _as_it_was(project, cluster, snapshot))


def unaffected_clusters(project: Project, commit: Commit, earlier: dict[str, Planned]) -> set[str]:
    """The clusters whose plan would be empty. There are none if the commit drops an object."""
    if not (earlier and _may_pass(project, commit)):
        return set()
    changes, found = commit.after.changes_since(commit.before), set()
    bumped = bumped_fields(commit.before, commit.after)
    for directory, each in earlier.items():
        basis = basis_of(each.head, commit.before, each.cluster) if each.is_at_rest else None
        if basis and cannot_matter(changes, bumped, basis):
            found.add(directory)
    is_unsafe = found and bumped is None and drops_an_object(commit.before, commit.after)
    return set() if is_unsafe else found


def plan_commit(
    project: Project, commit: Commit, before: Root, after: Root, previous: Planned | None
) -> Planned:
    """A commit's plan for one cluster. `previous` is that of the commit before, if it had one."""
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
    return Planned(plan, new, with_charts, head, had_a_basis, is_at_rest)


def _base(project: Project, commit: Commit, cluster: Cluster, planned: Planned | None) -> State:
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


def _may_pass(project: Project, commit: Commit) -> bool:
    """Whether a commit may go unplanned. Not if it edits the settings, nor with `--charts`."""
    return not project.charts and commit.changed.isdisjoint(FILE_NAMES)


def _fails(state: State) -> bool:
    return any(owner.failure for owner in state.owners.values())


def _as_it_was(project: Project, cluster: Cluster, snapshot: Snapshot) -> Cluster:
    """The cluster without a later file's Flux version, which may not have held in the past."""
    version = project.stated(cluster.root, snapshot).flux_version
    return cluster._replace(settings=cluster.settings._replace(flux_version=version))
