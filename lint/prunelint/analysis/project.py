"""A repository with its settings: which clusters it has, and how each is built."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator, Sequence

from prunelint.analysis.tenancy.repositories import Repositories
from prunelint.analysis.tenancy.repositories import Selection as Selection
from prunelint.config.load import FILE_NAMES, load_facts
from prunelint.config.settings import ClusterSettings, Settings
from prunelint.errors import InputError
from prunelint.files import Snapshot, ancestors, clean
from prunelint.flux.roots.find import find_roots
from prunelint.flux.roots.hints import likely_folders
from prunelint.flux.roots.pairing import pair_roots
from prunelint.flux.walk.cluster import Cluster
from prunelint.git.repository import Repository
from prunelint.model.root import Root
from prunelint.words import listing

NO_ROOT = "No Flux root found"


def name_the_root(snapshot: Snapshot) -> str:
    """The next step where no root is found, with the line to add and the likely folders."""
    folders = likely_folders(snapshot)
    entries = ", ".join(_entry(snapshot, each) for each in folders or ["PATH"])
    guess = " These folders are a guess: keep those that Flux is pointed at." * bool(folders)
    return (
        "Name the directory that Flux syncs with `--cluster PATH`, or add to .prunelint: "
        f"`clusters: [{entries}]`.{guess} If another repository declares this one as a tenant, "
        "give a clone of it with `--fleet DIR`."
    )


def root_entry(snapshot: Snapshot, folder: str) -> dict[str, str]:
    """The `clusters` entry that names a folder as a root."""
    is_flux1 = any(snapshot.blob(clean(f"{each}/.flux.yaml")) for each in ancestors(folder))
    return {"path": folder or "."} | ({"flux-version": "1.25"} if is_flux1 else {})


def _entry(snapshot: Snapshot, folder: str) -> str:
    entry = root_entry(snapshot, folder)
    if not re.fullmatch(r"\.|[A-Za-z][\w./-]*", entry["path"]):
        entry["path"] = json.dumps(entry["path"])
    return "{" + ", ".join(f"{key}: {value}" for key, value in entry.items()) + "}"


class Project:
    """A repository, its settings and the clusters selected in it.

    `settings` are those of the newest file, and set all policy. A fact holds for the revision whose
    file states it, and the newest file fills in the rest.
    """

    def __init__(
        self,
        repository: Repository,
        settings: Settings,
        selection: Selection,
        repositories: Repositories | None = None,
    ) -> None:
        self.repository = repository
        self.repositories = repositories or Repositories(repository, selection)
        self.settings = settings
        self.overrides = selection.overrides
        self.charts = selection.charts
        self._selected = tuple(dict.fromkeys(map(clean, selection.paths)))
        self._urls = repository.origin_urls()
        self._facts: dict[tuple[str | None, ...], Settings] = {}
        self._unreadable: list[str] = []
        self._has_several_clusters = False

    def roots(self, snapshot: Snapshot) -> list[Root]:
        """Every Flux root in the snapshot, selected or not."""
        found = self._roots(snapshot)
        self._has_several_clusters |= len(found) > 1
        return found

    def _roots(self, snapshot: Snapshot) -> list[Root]:
        if tenancy := self.repositories.tenancy:
            return [each.root for each in tenancy.roots.values()]
        own = self._facts_at(snapshot).declared_roots(snapshot)
        newest = self.settings.declared_roots(snapshot)
        roots = find_roots(snapshot, self._urls, (*self._selected, *own, *newest))
        dropped = [root for root in roots if root.directory in own and root.directory not in newest]
        added = [root for root in roots if root.directory in newest and root.directory not in own]
        if not (dropped and added):
            return roots
        # The folder that a root moves to later is not a root yet.
        moves = pair_roots(snapshot, dropped, snapshot, added)
        later = {new.directory for old, new in moves if old and new and new in added}
        given = (*self._selected, *own, *(path for path in newest if path not in later))
        return find_roots(snapshot, self._urls, given)

    def selects(self, *roots: Root | None) -> bool:
        """Whether any of these roots is selected. Without `--cluster`, all are."""
        return not self._selected or any(
            root and root.directory in self._selected for root in roots
        )

    def stated(self, root: Root, snapshot: Snapshot) -> ClusterSettings:
        """What the command line, the fleet and a revision's own file say of a cluster."""
        return self._given(root).over(self._facts_at(snapshot).for_cluster(root.name))

    def cluster(self, root: Root, snapshot: Snapshot | None = None) -> Cluster:
        """A root with the settings that it is built under: at a revision, or else the newest."""
        stated = self.stated(root, snapshot) if snapshot else self._given(root)
        settings = stated.over(self.settings.for_cluster(root.name))
        return Cluster(root, settings, self.repositories.origin(root))

    def at_both_ends(
        self, before: Root, base: Snapshot, after: Root, head: Snapshot
    ) -> tuple[Cluster, Cluster]:
        """A cluster before and after a change.

        To start or stop stating a fact changes nothing in the cluster, so each end fills in the
        other's. A version that is no longer stated is not kept, as Git may show a newer one.
        """
        old, new = self.stated(before, base), self.stated(after, head)
        kept = old._replace(flux_version=None, kubernetes_version=None)
        newest = self.settings.for_cluster(after.name)
        return (
            Cluster(before, old.over(new).over(newest), self.repositories.origin(before)),
            Cluster(after, new.over(kept).over(newest), self.repositories.origin(after)),
        )

    def context(self, name: str) -> str | None:
        """The kubeconfig context for the commands of a cluster.

        Among several clusters it is at least a placeholder, so that none reaches the wrong one.
        """
        context = self.overrides.over(self.settings.for_cluster(name)).context
        return context or ("CONTEXT_OF_THE_CLUSTER" if self._has_several_clusters else None)

    def notices(self) -> Iterator[str]:
        """A notice if the file of some revision could not be read."""
        for cause in self._unreadable[:1]:
            yield f"An earlier configuration cannot be read, so a later one stands in: {cause}"

    def clusters(self, snapshot: Snapshot) -> list[Cluster]:
        """The selected clusters. Raises InputError if there are none."""
        roots = self.roots(snapshot)
        self.check_selection(roots, [snapshot])
        if not roots:
            raise InputError(f"{NO_ROOT}.", name_the_root(snapshot))
        return [self.cluster(root, snapshot) for root in roots if self.selects(root)]

    def check_selection(self, roots: Sequence[Root], snapshots: Collection[Snapshot]) -> None:
        """Raises InputError if `--cluster` or `--source` names a directory that does not exist.

        A misspelt path must not pass as a cluster in which nothing changed.
        """
        names = sorted({root.name for root in roots})
        found = f"The clusters found are {listing(names, 20)}." if names else ""
        for path in self._selected:
            if not any(root.directory == path for root in roots):
                raise InputError(
                    f"--cluster {path}: there is no such directory.",
                    f"Give the path from the top of the repository. {found}".rstrip(),
                )
        for source, folder in self.overrides.sources.items():
            if not any(snapshot.is_directory(folder) for snapshot in snapshots):
                raise InputError(
                    f"--source {source}: there is no directory {folder}.",
                    "Give the path from the top of the repository, or `.` for all of it. For "
                    "another repository, use `--clone DIR`.",
                )

    def _given(self, root: Root) -> ClusterSettings:
        tenancy = self.repositories.tenancy
        return (
            self.overrides.over(tenancy.roots[root.directory].facts) if tenancy else self.overrides
        )

    def _facts_at(self, snapshot: Snapshot) -> Settings:
        blobs = tuple(map(snapshot.files.get, FILE_NAMES))
        if blobs not in self._facts:
            try:
                self._facts[blobs] = load_facts(snapshot)
            except InputError as error:
                if type(error) is not InputError:  # Git itself failed
                    raise
                self._facts[blobs] = Settings()  # nobody can mend a file in history
                self._unreadable.append(error.cause)
        return self._facts[blobs]
