"""Which paths each kustomization file lists, read without a build."""

from __future__ import annotations

from functools import cached_property
from posixpath import dirname
from typing import Any, NamedTuple

from prunelint.files import Snapshot, is_hidden, join
from prunelint.flux.roots.scan import FluxFileIndex
from prunelint.manifests.documents import documents_of
from prunelint.manifests.fields import sequence, text


class Listings:
    """An index of a snapshot's kustomization files, which are parsed when first needed."""

    def __init__(self, snapshot: Snapshot, index: FluxFileIndex) -> None:
        self._snapshot = snapshot
        self._index = index

    @cached_property
    def directories(self) -> set[str]:
        """The directories that have a kustomization file."""
        return {dirname(path) for path, _ in self._index.kustomization_files}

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

    def resources_of(self, directory: str) -> list[str]:
        """The paths of the resources, bases and components in a directory's kustomization file."""
        return self._references.resources.get(directory, [])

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
