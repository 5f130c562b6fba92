"""What can be said of a change from its files alone, before anything is built."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from posixpath import basename, dirname

from prunelint.files import Snapshot
from prunelint.flux.roots.scan import FOUND_BY_ENDING, index_flux_files
from prunelint.kustomize.file import NAMES
from prunelint.manifests.documents import MANIFEST_ENDINGS, documents_of
from prunelint.manifests.fields import dig, text
from prunelint.manifests.scalars import spell

# With these, a file may be read under a name that nothing here spells out.
_PLUGIN_FIELDS = ("generators", "transformers", "validators")


def may_reach_a_build(base: Snapshot, head: Snapshot) -> bool:
    """Whether the change may affect a Flux v2 build. False only if it certainly cannot.

    A build reads a file because it scans for manifests, because Flux looks for that name, or
    because something names it. Any file may also be what keeps a directory in existence.
    """
    changed = base.differences(head)
    for path in changed:
        is_special = basename(path).startswith(".") or path.endswith(FOUND_BY_ENDING)
        if is_special or not (_is_file_or_absent(base, path) and _is_file_or_absent(head, path)):
            return True
    names, found = set(map(basename, changed)), index_flux_files(head)
    inventories = [*found.kustomization_files, *((path, blob) for path, blob, _ in found.files)]
    for path, blob in inventories if names else ():
        for document, _ in documents_of(head, path, blob):
            has_plugins = any(dig(document, field) for field in _PLUGIN_FIELDS)
            if has_plugins or text(document, "kind") == "ArtifactGenerator":
                return True
            if any(name in value for value in _texts(document) for name in names):
                return True
    return False


def drops_an_object(base: Snapshot, head: Snapshot) -> bool:
    """Whether a Kubernetes object is in a changed file at the base, and in none at the head."""
    return bool(files_that_lose_objects(base, head))


def files_that_lose_objects(base: Snapshot, head: Snapshot) -> list[str]:
    """The changed files that held an object which no changed file holds at the head."""
    changed = sorted(path for path in base.differences(head) if path.endswith(MANIFEST_ENDINGS))
    kept = _objects_in(head, changed)
    return [path for path in changed if _objects_in(base, [path]) - kept]


def may_drop_objects(base: Snapshot, head: Snapshot) -> bool:
    """Whether the change drops an object from the files, or edits a kustomization file."""
    listings = (path for path in base.differences(head) if basename(path) in NAMES)
    return any(listings) or drops_an_object(base, head)


def _is_file_or_absent(snapshot: Snapshot, path: str) -> bool:
    """Whether the path's directory exists, and the path is a file in it or is absent."""
    directory = dirname(path)
    is_absent = basename(path) not in snapshot.entries(directory)
    return snapshot.is_directory(directory) and (is_absent or snapshot.blob(path) is not None)


def _texts(node: object) -> Iterator[str]:
    if isinstance(node, dict | list):
        for value in node.values() if isinstance(node, dict) else node:
            yield from _texts(value)
    else:
        yield spell(node)


def _objects_in(snapshot: Snapshot, paths: Iterable[str]) -> set[tuple[str, str, str]]:
    return {
        (text(document, "kind"), text(document, "metadata", "namespace"), name)
        for path in paths
        if (blob := snapshot.blob(path))
        for document, _ in documents_of(snapshot, path, blob)
        if text(document, "apiVersion") and (name := text(document, "metadata", "name"))
    }
