"""A repository with its settings: which clusters it has, and how each is built."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from prunelint.config.settings import ClusterSettings, Settings
from prunelint.errors import InputError
from prunelint.files import Snapshot, clean
from prunelint.findings.leftovers import Site
from prunelint.flux.desired_state import Cluster
from prunelint.flux.roots.find import find_roots
from prunelint.flux.roots.hints import likely_folders
from prunelint.flux.roots.references import ancestors
from prunelint.flux.sources.resolve import Origin
from prunelint.git.repository import Repository
from prunelint.model.root import Root
from prunelint.model.state import State
from prunelint.words import listing

NO_ROOT = "No Flux root found"


def name_the_root(snapshot: Snapshot) -> str:
    """The next step where no root is found, with the line to add and the likely folders."""
    folders = likely_folders(snapshot)
    entries = ", ".join(_entry(snapshot, each) for each in folders or ["PATH"])
    guess = " These folders are a guess: keep those that Flux is pointed at." * bool(folders)
    return (
        "Name the directory that Flux syncs with `--cluster PATH`, or add to .prunelint: "
        f"`clusters: [{entries}]`.{guess}"
    )


def _entry(snapshot: Snapshot, folder: str) -> str:
    path = folder or "."
    path = path if re.fullmatch(r"\.|[A-Za-z][\w./-]*", path) else json.dumps(path)
    is_flux1 = any(snapshot.blob(clean(f"{each}/.flux.yaml")) for each in ancestors(folder))
    return f"{{path: {path}{', flux-version: 1.25' * is_flux1}}}"


class Selection(NamedTuple):
    """The clusters chosen on the command line, and the settings that it overrides."""

    paths: tuple[str, ...] = ()
    overrides: ClusterSettings = ClusterSettings()


class Project:
    """A repository, its settings and the clusters selected in it."""

    def __init__(self, repository: Repository, settings: Settings, selection: Selection) -> None:
        self.repository = repository
        self.settings = settings
        self.overrides = selection.overrides
        self._selected = tuple(dict.fromkeys(map(clean, selection.paths)))
        self._origin = Origin(repository.origin_urls(), self._at_ref)

    def roots(self, snapshot: Snapshot) -> list[Root]:
        """Every Flux root in the snapshot, selected or not."""
        given = (*self._selected, *self.settings.declared_roots(snapshot))
        return find_roots(snapshot, self._origin.urls, given)

    def selects(self, *roots: Root | None) -> bool:
        """Whether any of these roots is selected. Without `--cluster`, all are."""
        return not self._selected or any(
            root and root.directory in self._selected for root in roots
        )

    def cluster(self, root: Root) -> Cluster:
        """A root with the settings that it is built under."""
        return Cluster(
            root, self.overrides.over(self.settings.for_cluster(root.name)), self._origin
        )

    def clusters(self, snapshot: Snapshot) -> list[Cluster]:
        """The selected clusters. Raises InputError if there are none."""
        roots = self.roots(snapshot)
        self.check_selection(roots, [snapshot])
        if not roots:
            raise InputError(f"{NO_ROOT}.", name_the_root(snapshot))
        return [self.cluster(root) for root in roots if self.selects(root)]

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
                    "Give the path from the top of the repository, or `.` for all of it.",
                )

    def _at_ref(self, ref: str) -> Snapshot | None:
        commit = self.repository.find(ref)
        return self.repository.snapshot(commit) if commit else None


def site_of(project: Project, name: str, state: State | None) -> Site:
    """A cluster's name, kubeconfig context and Helm releases, for advice on its leftovers."""
    context = project.overrides.over(project.settings.for_cluster(name)).context
    return Site(name, context, state.release_ids if state else ())
