"""`tree`: the clusters found, and what they are made of."""

from __future__ import annotations

from collections.abc import Collection

from prunelint.analysis.project import Project, Selection
from prunelint.analysis.releases.planning import End
from prunelint.analysis.tenancy.repositories import Repositories
from prunelint.config.load import load_settings
from prunelint.files import Snapshot
from prunelint.findings.describing import owner_record
from prunelint.findings.locating import Ends
from prunelint.flux.desired_state import Cluster, desired_state
from prunelint.flux.sources.resolve import assumed_in
from prunelint.git.landing import Landing
from prunelint.git.repository import Repository
from prunelint.model.state import State
from prunelint.records.tree import RootRecord, TreeReport


def tree(
    repository: Repository,
    revision: str | None,
    selection: Selection,
    with_objects: bool,
    rule_names: Collection[str],
) -> TreeReport:
    """The clusters and their Kustomizations at a revision, or in the working tree if None."""
    commit = None if revision is None else repository.resolve(revision)
    snapshot = repository.snapshot(commit) if commit else repository.working_tree()
    repositories = Repositories(repository, selection, Landing(repository, revision))
    project = Project(repository, load_settings(snapshot, rule_names), selection, repositories)
    ends = Ends(snapshot, snapshot)
    states = [_state(project, snapshot, each) for each in project.clusters(snapshot)]
    report = TreeReport(
        commit,
        tuple(_root_record(state, ends, with_objects) for state in states),
        notices=tuple(repositories.notices()),
        repositories=repositories.records(),
    )
    return repositories.shown(report, states)


def _state(project: Project, snapshot: Snapshot, cluster: Cluster) -> State:
    state = desired_state(snapshot, cluster)
    if project.charts:
        return project.charts.releases.with_all(End(snapshot, cluster, state))
    return state


def _root_record(state: State, ends: Ends, with_objects: bool) -> RootRecord:
    location = ends.locate(state.root.place)
    return RootRecord(
        name=state.root.name,
        flux_version=state.flux.stated,
        kubernetes_version=state.kubernetes.stated,
        found_by=state.root.kind,
        path=location.path,
        line=location.line,
        kustomizations=tuple(
            owner_record(owner, ends, with_objects) for owner in state.owners.values()
        ),
        assumed_sources=tuple(str(key.id) for key in assumed_in(state, state.settings.sources)),
        repository=location.repository,
    )
