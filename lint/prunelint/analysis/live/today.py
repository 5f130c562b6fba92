"""The clusters at one revision, as `why` and `audit` read them."""

from __future__ import annotations

from prunelint.analysis.live import contexts
from prunelint.analysis.live.ownership import Ownership
from prunelint.analysis.live.reader import Connect, Unreadable
from prunelint.analysis.live.watch import Watch
from prunelint.analysis.pairing import Pair
from prunelint.analysis.project import Project
from prunelint.flux.walk import Cluster
from prunelint.git.comparison import Side


class Today:
    def __init__(self, project: Project, side: Side, connect: Connect) -> None:
        self.project = project
        found = project.clusters(side.snapshot)
        watches, self.notices = contexts.watch(
            project, [Pair(each.root, each.root) for each in found], connect
        )
        self.clusters: list[Cluster] = []
        """All that are selected, read or not."""
        self.read: dict[str, tuple[Watch, Ownership]] = {}
        for cluster in found:
            name = cluster.root.name
            if watch := watches.get(name):
                cluster, _ = watch.informed(side.snapshot, cluster, side.snapshot, cluster)
                self._enter(name, watch)
                self.notices += watch.notices(name, side.commit, "the revision read here")
            self.clusters.append(cluster)

    def _enter(self, name: str, watch: Watch) -> None:
        try:
            if isinstance(watch.match, Unreadable):
                raise watch.match
            self.read[name] = watch, Ownership(watch.observer)
        except Unreadable as problem:
            self.notices.append(
                f"Not analysed: Git alone was read for {name}, because of "
                f"{watch.observer.resource(problem.kind)}: {problem.why}."
            )
