"""How a repository's files refer to each other, as far as that shows without a build."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from posixpath import dirname
from typing import Any, NamedTuple

from prunelint.files import Snapshot, clean, is_hidden, is_under, join
from prunelint.flux.roots.scan import FluxFileIndex, Topic
from prunelint.flux.sources.resolve import branch_of
from prunelint.manifests.documents import documents_of
from prunelint.manifests.fields import dig, mapping, sequence, text
from prunelint.manifests.identity import ObjectId, has_variable
from prunelint.manifests.place import Place
from prunelint.model.kinds import source_key
from prunelint.model.objects import KUSTOMIZATION, KUSTOMIZE_GROUP, Key
from prunelint.model.root import BOOTSTRAP_KUSTOMIZATION, BOOTSTRAP_SOURCE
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


def ancestors(directory: str) -> list[str]:
    """A directory, its parent, and so on up to the top."""
    found = [directory]
    while found[-1]:
        found.append(dirname(found[-1]))
    return found


class FileReferences:
    """An index of which Flux Kustomizations and kustomization files refer to which paths."""

    def __init__(self, snapshot: Snapshot, index: FluxFileIndex, urls: tuple[str, ...]) -> None:
        self._snapshot = snapshot
        self._index = index
        self._repositories = set(map(repository_of, urls))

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
    def local_kustomizations(self) -> list[RawKustomization]:
        """The Flux Kustomizations that may build a directory of this repository."""
        visible = (each for each in self.kustomizations if not is_hidden(each.place.path))
        return list(filter(self.may_be_local, visible))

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
        if not raw.path and self.is_only_a_patch(raw.place.path):
            return False  # it leaves the path to what it patches
        if raw.source.id.name == BOOTSTRAP_SOURCE.id.name:
            return True
        if raw.path:
            return has_variable(raw.path) or self.exists(raw.path)
        # Every repository has a top, so this path proves nothing.
        source = self.source_of(raw)[0]
        is_here = repository_of(text(source, "url")) in self._repositories
        return is_here and branch_of(source) in USUAL_BRANCHES

    def users_of(self, path: str) -> list[str]:
        """The directories whose kustomization file refers to a path."""
        return self._references.users.get(path, [])

    def all_users_of(self, path: str) -> set[str]:
        """The path, and every directory whose build brings it in."""
        found, pending = {path}, [path]
        while pending:
            new = set(self.users_of(pending.pop())) - found
            found |= new
            pending += new
        return found

    def is_only_a_patch(self, path: str) -> bool:
        """Whether kustomization files use this file as a patch, and never as a resource."""
        users = self.users_of(path)
        return bool(users) and not any(path in self._references.resources[each] for each in users)

    def unexplained_directories(self, folders: Collection[str], taken: list[str]) -> Iterator[str]:
        """Directories that hold a Flux Kustomization but that nothing refers to, parents first."""

        def is_wanted(directory: str) -> bool:
            return (
                any(is_under(directory, folder) for folder in folders)
                and not is_hidden(directory)
                and not any(is_under(directory, other) for other in taken)
            )

        loose: dict[str, set[Key]] = {}
        for raw in self.kustomizations:
            directory = dirname(raw.place.path)
            if raw.source.id.name and is_wanted(directory):
                loose.setdefault(directory, set()).add(raw.key)
        listed = {dirname(path) for path, _ in self._index.kustomization_files}
        for directory in sorted({*loose, *filter(is_wanted, listed)}):
            is_listed = directory in listed
            if self._is_referred_to(directory, is_listed):
                continue
            held = (
                self._references.reached(directory, self._keys) if is_listed else loose[directory]
            )
            if held and not self._is_built_by_another(directory, held):
                yield self._bootstrap_directory(directory)

    def _is_referred_to(self, directory: str, is_listed: bool) -> bool:
        if is_listed:
            return bool(self.users_of(directory))
        return all(map(self.users_of, self._files_by_directory[directory]))

    def _is_built_by_another(self, directory: str, held: set[Key]) -> bool:
        def others(kustomizations: list[RawKustomization]) -> Iterator[RawKustomization]:
            return (each for each in kustomizations if each.key != BOOTSTRAP_KUSTOMIZATION)

        by_path, with_variables = self._kustomizations_by_path
        return any(
            each.key not in held or above != directory
            for above in ancestors(directory)
            for each in others(by_path.get(above, []))
        ) or any(each.key not in held and each.covers(directory) for each in others(with_variables))

    def _bootstrap_directory(self, directory: str) -> str:
        """The nearest ancestor with `flux-system/gotk-components.yaml`, or else the directory."""
        for above in ancestors(directory):
            if self._snapshot.blob(clean(f"{above}/flux-system/gotk-components.yaml")):
                return above
        return directory

    @cached_property
    def _kustomizations_by_path(
        self,
    ) -> tuple[dict[str, list[RawKustomization]], list[RawKustomization]]:
        by_path: dict[str, list[RawKustomization]] = {}
        for each in self.local_kustomizations:
            is_git = each.source.id.kind in ("GitRepository", "")
            for folder in [""] if is_git else ancestors(dirname(each.place.path)):
                if each.path or each.source.id.name:
                    by_path.setdefault(clean(f"{folder}/{each.path}"), []).append(each)
        return by_path, [each for each in self.local_kustomizations if has_variable(each.path)]

    @cached_property
    def _keys(self) -> dict[str, set[Key]]:
        keys: dict[str, set[Key]] = {}
        for raw in self.kustomizations:
            keys.setdefault(raw.place.path, set()).add(raw.key)
        return keys

    @cached_property
    def _files_by_directory(self) -> dict[str, list[str]]:
        files: dict[str, list[str]] = {}
        for path in self._keys:
            files.setdefault(dirname(path), []).append(path)
        return files

    @cached_property
    def _sources(self) -> dict[tuple[str, str], list[tuple[dict[str, Any], Place]]]:
        sources: dict[tuple[str, str], list[tuple[dict[str, Any], Place]]] = {}
        for document, place in self._index.documents(self._snapshot, Topic.SOURCE):
            name = (text(document, "kind"), text(document, "metadata", "name"))
            sources.setdefault(name, []).append((mapping(document, "spec"), place))
        return sources

    @cached_property
    def _references(self) -> _References:
        references = _References({}, {})
        for path, blob in self._index.kustomization_files:
            for document, _ in documents_of(self._snapshot, path, blob):
                if not is_hidden(path):
                    references.add(dirname(path), document)
        return references


class _References(NamedTuple):
    """The resources of each kustomization file, and the directories that refer to each path."""

    resources: dict[str, list[str]]
    users: dict[str, list[str]]

    def add(self, directory: str, listing: Any) -> None:
        def paths(*fields: str) -> list[str]:
            entries = (entry for field in fields for entry in sequence(listing, field))
            names = (entry if isinstance(entry, str) else text(entry, "path") for entry in entries)
            return [path for name in names if name and (path := join(directory, name)) is not None]

        self.resources[directory] = paths("resources", "bases", "components")
        patches = paths("patches", "patchesStrategicMerge", "patchesJson6902")
        for path in self.resources[directory] + patches:
            self.users.setdefault(path, []).append(directory)

    def reached(self, directory: str, keys: dict[str, set[Key]]) -> set[Key]:
        """The Flux Kustomizations in all the files that a kustomization file brings in."""
        seen, pending = {directory}, [directory]
        while pending:
            new = set(self.resources.get(pending.pop(), ())) - seen
            seen |= new
            pending += new
        return {key for path in seen for key in keys.get(path, ())}
