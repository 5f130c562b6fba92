"""Indexes YAML files by a text search, so that only those that may declare a root are parsed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from enum import IntFlag, auto
from typing import Any, NamedTuple

from prunelint.files import SUBMODULE, SYMLINK, FileTooLarge, Snapshot
from prunelint.manifests.documents import MANIFEST_ENDINGS, documents_of
from prunelint.manifests.encoding import as_utf8
from prunelint.manifests.place import Place
from prunelint.names import KUSTOMIZATION_FILES

FOUND_BY_ENDING = (*MANIFEST_ENDINGS, ".json", *KUSTOMIZATION_FILES)
"""Endings of the files that a build may read even when no known reference names them."""


class Topic(IntFlag):
    """What a file may declare, judging by the strings in it."""

    KUSTOMIZATION = auto()
    SOURCE = auto()
    GIT_SOURCE = auto()
    INSTANCE = auto()
    FLUX1 = auto()
    OBJECT = auto()


class FluxFileIndex(NamedTuple):
    """The files of a revision that may hold Flux objects, and its kustomization files."""

    files: tuple[tuple[str, str, int], ...]
    """The path, blob and topics of each file that may hold a Flux object."""
    kustomization_files: tuple[tuple[str, str], ...]
    directories: frozenset[str]
    """The directories that hold Kubernetes objects of any kind."""

    def documents(self, snapshot: Snapshot, topic: Topic) -> Iterator[tuple[Any, Place]]:
        """The parsed documents of every file that has the topic."""
        for path, blob, topics in self.files:
            if topics & topic.value:
                yield from documents_of(snapshot, path, blob)


def index_flux_files(snapshot: Snapshot) -> FluxFileIndex:
    return snapshot.memory.get(_Indexer, _Indexer).index(snapshot)


class _Indexer:
    """Brings the last index to another revision, by reading only the files that differ."""

    def __init__(self) -> None:
        self._manifests: tuple[tuple[str, str], ...] = ()
        self._topics: dict[tuple[str, str], int] = {}
        self._index = FluxFileIndex((), (), frozenset())

    def index(self, snapshot: Snapshot) -> FluxFileIndex:
        manifests = snapshot.select(_is_manifest)
        if manifests is self._manifests:
            return self._index
        new = [each for each in manifests if each not in self._topics]
        snapshot.prefetch((blob for _, blob in new), _topics)
        added = {each: _topics_of(snapshot, each[1]) for each in new}
        removed = {each: self._topics.pop(each) for each in self._topics.keys() - manifests}
        self._manifests = manifests
        self._topics.update(added)
        if _index_of(added) != _index_of(removed):
            self._index = _index_of(self._topics)
        return self._index


def _index_of(topics: Mapping[tuple[str, str], int]) -> FluxFileIndex:
    files, listings, directories = [], [], set()
    any_object = Topic.OBJECT.value
    for (path, blob), found in topics.items():
        directory, _, name = path.rpartition("/")
        if found & any_object:
            directories.add(directory)
        if found & ~any_object:
            files.append((path, blob, found))
        if name in KUSTOMIZATION_FILES and blob not in (SYMLINK, SUBMODULE):
            listings.append((path, blob))
    return FluxFileIndex(tuple(sorted(files)), tuple(sorted(listings)), frozenset(directories))


def _topics_of(snapshot: Snapshot, blob: str) -> int:
    try:
        return 0 if blob in (SYMLINK, SUBMODULE) else snapshot.derive(blob, _topics)
    except FileTooLarge:
        return 0  # a build that needs it says so


def _is_manifest(path: str) -> bool:
    return path.endswith((*MANIFEST_ENDINGS, *KUSTOMIZATION_FILES))


def _topics(content: bytes) -> int:
    content = as_utf8(content)
    topics = Topic.OBJECT.value if b"apiVersion" in content and b"metadata" in content else 0
    if b"kustomize.toolkit.fluxcd.io/v" in content:
        topics |= Topic.KUSTOMIZATION.value
    if b"source.toolkit.fluxcd.io/v" in content or b"source.extensions.fluxcd.io/v" in content:
        topics |= Topic.SOURCE.value | Topic.GIT_SOURCE.value * (b"GitRepository" in content)
    if b"sync:" in content and (b"FluxInstance" in content or b"instance:" in content):
        topics |= Topic.INSTANCE.value
    may_be_values = b"HelmRelease" in content or b"syncGarbageCollection" in content
    if b"--git-url" in content or (may_be_values and b"git:" in content):
        topics |= Topic.FLUX1.value
    return topics
