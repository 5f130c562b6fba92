"""`tree`: the clusters found, and what they are made of."""

from __future__ import annotations

from collections.abc import Collection

from prunelint.analysis.project import Project, Selection
from prunelint.analysis.releases.planning import End
from prunelint.config.load import load_settings
from prunelint.findings.describing import owner_record
from prunelint.findings.locating import Ends
from prunelint.flux.desired_state import Cluster, desired_state
from prunelint.flux.sources.resolve import assumed_in
from prunelint.git.repository import Repository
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
    project = Project(repository, load_settings(snapshot, rule_names), selection)
    ends = Ends(snapshot, snapshot)
    clusters = project.clusters(snapshot)
    return TreeReport(
        commit, tuple(_root_record(project, each, ends, with_objects) for each in clusters)
    )


def _root_record(project: Project, cluster: Cluster, ends: Ends, with_objects: bool) -> RootRecord:
    state = desired_state(ends.head, cluster)
    if project.charts:
        state = project.charts.releases.with_all(End(ends.head, cluster, state))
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
        assumed_sources=tuple(str(key.id) for key in assumed_in(state, cluster.settings.sources)),
    )
