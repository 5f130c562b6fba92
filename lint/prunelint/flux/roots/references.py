"""How a repository's files refer to each other, as far as that shows without a build."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from functools import cached_property
from posixpath import basename, dirname
from typing import Any, NamedTuple

from prunelint.files import Snapshot, ancestors, clean, is_hidden, is_under
from prunelint.flux.roots.listings import Listings
from prunelint.flux.roots.scan import FluxFileIndex, Topic
from prunelint.flux.sources.refs import branch_of
from prunelint.manifests.fields import dig, mapping, text
from prunelint.manifests.identity import ObjectId, has_variable
from prunelint.manifests.place import Place
from prunelint.model.kinds import source_key
from prunelint.model.objects import KUSTOMIZATION, KUSTOMIZE_GROUP, Key
from prunelint.model.root import BOOTSTRAP_SOURCE
from prunelint.names import USUAL_BRANCHES
from prunelint.urls import repository_of


class RawKustomization(NamedTuple):
    """A Flux Kustomization as written in its file, before any build. It may be only a patch."""

    key: Key
    path: str
    source: Key
    place: Place

    def covers(self, path: str) -> bool:
        """Whether a path is under its `spec.path`, in which variables match anything."""
        if not has_variable(self.path):
            return is_under(path, self.path)
        return fnmatchcase(f"{path}/", re.sub(r"\$\{[^}]*\}", "*", self.path) + "/*")


class FileReferences:
    """An index of which Flux Kustomizations and kustomization files refer to which paths."""

    def __init__(self, snapshot: Snapshot, index: FluxFileIndex, urls: tuple[str, ...]) -> None:
        self._snapshot = snapshot
        self._index = index
        self.listings = Listings(snapshot, index)
        self._repositories = set(map(repository_of, urls))
        self._reached: dict[str, set[str]] = {}

    def exists(self, directory: str) -> bool:
        return self._snapshot.is_directory(clean(directory))

    def is_elsewhere(self, url: str) -> bool:
        """Whether a URL is known to be another repository's."""
        is_comparable = url and not has_variable(url) and self._repositories
        return bool(is_comparable) and repository_of(url) not in self._repositories

    @property
    def top_folders(self) -> list[str]:
        return [name for name in self._snapshot.entries("") if not is_hidden(name)]

    @cached_property
    def kustomizations(self) -> list[RawKustomization]:
        found = []
        for document, place in self._index.documents(self._snapshot, Topic.KUSTOMIZATION):
            api_version, kind = text(document, "apiVersion"), text(document, "kind")
            if api_version.startswith(KUSTOMIZE_GROUP) and kind == "Kustomization":
                name, namespace = (text(document, "metadata", f) for f in ("name", "namespace"))
                key = Key("", ObjectId(*KUSTOMIZATION, namespace or "flux-system", name))
                source = source_key(key, dig(document, "spec", "sourceRef"))
                found.append(
                    RawKustomization(key, clean(text(document, "spec", "path")), source, place)
                )
        return found

    @cached_property
    def visible_kustomizations(self) -> list[RawKustomization]:
        return [each for each in self.kustomizations if not is_hidden(each.place.path)]

    @cached_property
    def local_kustomizations(self) -> list[RawKustomization]:
        """The Flux Kustomizations that may build a directory of this repository."""
        return list(filter(self.may_be_local, self.visible_kustomizations))

    @cached_property
    def manifest_directories(self) -> frozenset[str]:
        return frozenset(each for each in self._index.directories if not is_hidden(each))

    @cached_property
    def subfolders_with_manifests(self) -> dict[str, set[str]]:
        """Each directory's subfolders that hold manifests or kustomization files, at any depth."""
        found: dict[str, set[str]] = {}
        for directory in self.manifest_directories | self.listings.directories:
            for each in ancestors(directory)[:-1] if not is_hidden(directory) else ():
                found.setdefault(dirname(each), set()).add(each)
        return found

    def has_flux_components(self, directory: str) -> bool:
        return bool(self._snapshot.blob(clean(f"{directory}/flux-system/gotk-components.yaml")))

    def is_bootstrapped(self, directory: str) -> bool:
        """Whether a directory has the `flux-system` folder that `flux bootstrap` writes."""
        return self.exists(f"{directory}/flux-system")

    def is_bootstrap_file(self, path: str) -> bool:
        return basename(dirname(path)) == "flux-system" and basename(path) == "gotk-sync.yaml"

    def directory_of(self, raw: RawKustomization) -> str | None:
        """The directory of this repository that a Kustomization may build, if there is one."""
        is_git = raw.source.id.kind in ("GitRepository", "")
        folders = [""] if is_git or not raw.path else ancestors(dirname(raw.place.path))[::-1]
        paths = (clean(f"{folder}/{raw.path}") for folder in folders)
        found = next(filter(self.exists, paths), None)
        is_local = not self._is_foreign(raw) if raw.path else self.may_be_local(raw)
        return found if is_local else None

    def holds(self, directory: str, path: str) -> bool:
        """Whether the build of a directory takes in a manifest file."""
        return any(
            user == directory or (is_under(user, directory) and self._is_scanned(user, directory))
            for user in self.listings.all_users_of(path)
        )

    def held_by(self, directory: str) -> list[RawKustomization]:
        """The Flux Kustomizations that the build of a directory takes in."""
        return [
            raw for path in sorted(self._built(directory)) for raw in self._by_file.get(path, ())
        ]

    def reach(self, directory: str) -> set[str]:
        """The directories that a directory leads to, through any number of Kustomizations."""
        if directory not in self._reached:
            self._reached[directory] = self._reach(directory)
        return self._reached[directory]

    def _reach(self, directory: str) -> set[str]:
        seen, pending, reached = {directory}, [directory], set()
        while pending:
            for path in self._built(pending.pop()):
                reached.add(path if self.exists(path) else dirname(path))
                for raw in self._by_file.get(path, ()):
                    if (target := self.directory_of(raw)) is not None and target not in seen:
                        seen.add(target)
                        pending.append(target)
        return reached

    def may_share_a_source(self, one: RawKustomization, other: RawKustomization) -> bool:
        """False only if the URLs of their sources show two different Git repositories."""
        urls = [text(self.source_of(each)[0], "url") for each in (one, other)]
        is_git = one.source.id.kind == other.source.id.kind == "GitRepository"
        if not is_git or not all(urls) or any(map(has_variable, urls)):
            return True
        return len({basename(repository_of(url)) for url in urls}) == 1

    def source_of(self, raw: RawKustomization) -> tuple[dict[str, Any], Place | None]:
        """The spec and place of a Kustomization's source, from the nearest file that has it."""
        definitions = self._sources.get((raw.source.id.kind, raw.source.id.name), [])
        for directory in ancestors(dirname(raw.place.path)):
            for spec, place in definitions:
                if is_under(place.path, directory):
                    return spec, place
        return {}, None

    def may_be_local(self, raw: RawKustomization) -> bool:
        """Whether a Kustomization's source may be this repository."""
        if not raw.path and self.listings.is_only_a_patch(raw.place.path):
            return False  # it leaves the path to what it patches
        if raw.source.id.name == BOOTSTRAP_SOURCE.id.name:
            return True
        if raw.path:
            return (has_variable(raw.path) or self.exists(raw.path)) and not self._is_foreign(raw)
        # Every repository has a top, so this path proves nothing.
        source = self.source_of(raw)[0]
        is_here = repository_of(text(source, "url")) in self._repositories
        return is_here and branch_of(source) in USUAL_BRANCHES

    def _is_foreign(self, raw: RawKustomization) -> bool:
        """Whether its source is plainly another Git repository, whatever paths exist here."""
        if raw.source.id.kind != "GitRepository" or raw.source.id.name == BOOTSTRAP_SOURCE.id.name:
            return False
        url = text(self.source_of(raw)[0], "url")
        is_comparable = url and not has_variable(url) and self._own_names
        return bool(is_comparable) and basename(repository_of(url)) not in self._own_names

    @cached_property
    def _own_names(self) -> set[str]:
        """The names that this repository goes by in URLs, or none if that is not known.

        A mirror's own name shows nothing, unless Flux reads the repository through `flux-system`.
        """
        bootstrap = self._sources.get(("GitRepository", BOOTSTRAP_SOURCE.id.name), [])
        urls = [repository_of(url) for spec, _ in bootstrap if (url := text(spec, "url"))]
        specs = (spec for found in self._sources.values() for spec, _ in found)
        is_known = any(raw.source == BOOTSTRAP_SOURCE for raw in self.kustomizations) or any(
            repository_of(text(spec, "url")) in self._repositories for spec in specs
        )
        return set(map(basename, [*self._repositories, *urls])) if is_known else set()

    def is_switched_off(self, raw: RawKustomization) -> bool:
        """Whether the kustomization file beside it leaves it out, and no other lists it."""
        return dirname(raw.place.path) in self.listings.directories and not self.listings.users_of(
            raw.place.path
        )

    def _built(self, directory: str) -> set[str]:
        """The directories, listed files and files of Kustomizations in a directory's build."""
        seen, pending = {directory}, [directory]
        while pending:
            path = pending.pop()
            if path in self.listings.directories:
                new = set(self.listings.resources_of(path)) - seen
            else:
                inside = (clean(f"{path}/{name}") for name in self._snapshot.entries(path))
                new = {each for each in inside if each in self._by_file or self.exists(each)} - seen
            seen |= new
            pending += new
        return seen

    def _is_scanned(self, path: str, directory: str) -> bool:
        """Whether no kustomization file stands between a directory and a path under it."""
        between = (each for each in ancestors(dirname(path)) if is_under(each, directory))
        return self.listings.directories.isdisjoint(between)

    @cached_property
    def _by_file(self) -> dict[str, list[RawKustomization]]:
        found: dict[str, list[RawKustomization]] = {}
        for raw in self.kustomizations:
            found.setdefault(raw.place.path, []).append(raw)
        return found

    @cached_property
    def _sources(self) -> dict[tuple[str, str], list[tuple[dict[str, Any], Place]]]:
        sources: dict[tuple[str, str], list[tuple[dict[str, Any], Place]]] = {}
        for document, place in self._index.documents(self._snapshot, Topic.SOURCE):
            name = (text(document, "kind"), text(document, "metadata", "name"))
            sources.setdefault(name, []).append((mapping(document, "spec"), place))
        return sources
