"""Finds the objects that a change removes from a failing build, by comparing files."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from posixpath import basename, dirname
from typing import Any

from prunelint.files import Snapshot, is_under, join
from prunelint.manifests.documents import MANIFEST_ENDINGS, documents_of
from prunelint.manifests.fields import sequence, text
from prunelint.model.objects import Declared, Key
from prunelint.names import KUSTOMIZATION_FILES


def withdrawn(
    held: Iterable[Declared], earlier: Mapping[str, str], snapshot: Snapshot, with_moved: bool
) -> frozenset[Key]:
    """The objects of the last good build whose file, document or `resources` entry is removed.

    `earlier` is the base's files. `with_moved` also counts objects that moved to another file.
    """
    now = dict(snapshot.select(_is_manifest))
    unlisted: set[str] = set()
    listed: set[str] = set()
    written: set[tuple[str, str]] = set()
    for path in (path for path, blob in now.items() if earlier.get(path) != blob):
        if basename(path) in KUSTOMIZATION_FILES:
            entries = _entries(snapshot, path, now[path])
            listed |= entries or set()
            if entries is not None and path in earlier:
                unlisted |= _entries(snapshot, path, earlier[path]) or set()
        elif path.endswith(MANIFEST_ENDINGS):
            written.update(_name(each) for each, _ in documents_of(snapshot, path, now[path]))

    def leaves(item: Declared) -> bool:
        place = item.place
        if place is None or place.pin or place.path not in earlier:
            return False
        names = {
            _name(each) for each, at in _documents(snapshot, place.path, place.blob) if at == place
        }
        if not (blob := snapshot.blob(place.path)):
            return with_moved or not names & written
        if any(is_under(place.path, entry) for entry in unlisted - listed):
            return True
        was, is_now = (
            {_name(each) for each, _ in _documents(snapshot, place.path, version)}
            for version in (earlier[place.path], blob)
        )
        # A file that no longer parses has no documents, and says nothing of what was meant.
        return bool(is_now and names & was - is_now - written)

    return frozenset(item.key for item in held if leaves(item))


def _is_manifest(path: str) -> bool:
    return path.endswith((*MANIFEST_ENDINGS, ".json", *KUSTOMIZATION_FILES))


def _documents(snapshot: Snapshot, path: str, blob: str) -> Iterator[tuple[Any, object]]:
    found = documents_of(snapshot, path, blob) if path.endswith(MANIFEST_ENDINGS) else ()
    return ((document, place) for document, place in found if all(_name(document)))


def _name(document: Any) -> tuple[str, str]:
    return text(document, "kind"), text(document, "metadata", "name")


def _entries(snapshot: Snapshot, path: str, blob: str) -> set[str] | None:
    """The paths that a kustomization file lists. None if it does not parse."""
    for document, _ in documents_of(snapshot, path, blob):
        fields = (sequence(document, field) for field in ("resources", "bases", "components"))
        paths = (join(dirname(path), str(entry)) for field in fields for entry in field)
        return {each for each in paths if each}
    return None
