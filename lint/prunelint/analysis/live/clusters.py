"""The clusters at one revision, as `why` and `audit` read them."""

from __future__ import annotations

from prunelint.analysis.live import contexts
from prunelint.analysis.live.overlay import ClusterOverlay
from prunelint.analysis.project import Project
from prunelint.cluster.ownership import Ownership
from prunelint.cluster.reader import Connect, Unreadable
from prunelint.errors import InputError
from prunelint.flux.desired_state import Cluster
from prunelint.flux.roots.pairing import Pair
from prunelint.git.comparison import Side


class LiveClusters:
    """The selected clusters at one revision, with the live view of each that could be read."""

    def __init__(self, project: Project, side: Side, connect: Connect) -> None:
        if project.repositories.is_private:
            raise InputError(
                "With --fleet, this command does not take --live: it could name other tenants.",
                "Leave out --fleet, and name the folder that Flux syncs: `--cluster PATH --live`.",
            )
        self.project = project
        found = project.clusters(side.snapshot)
        overlays, self.notices = contexts.overlay(
            project, [Pair(each.root, each.root) for each in found], connect
        )
        self.clusters: list[Cluster] = []
        """Every selected cluster, whether or not it could be read."""
        self.read: dict[str, tuple[ClusterOverlay, Ownership]] = {}
        for cluster in found:
            name = cluster.root.name
            if overlay := overlays.get(name):
                cluster, _ = overlay.with_live_inputs(
                    side.snapshot, cluster, side.snapshot, cluster
                )
                self._enter(name, overlay)
                self.notices += overlay.notices(name, side.commit, "the revision read here")
            self.clusters.append(cluster)

    def _enter(self, name: str, overlay: ClusterOverlay) -> None:
        try:
            if isinstance(overlay.match, Unreadable):
                raise overlay.match
            self.read[name] = overlay, Ownership(overlay.cache)
        except Unreadable as problem:
            self.notices.append(
                f"Not analysed: Git alone was read for {name}, because of "
                f"{overlay.cache.resource(problem.kind)}: {problem.why}."
            )
