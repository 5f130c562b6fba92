"""What can be said of a change from its files alone, before anything is built."""

from __future__ import annotations

from collections.abc import Iterable
from posixpath import basename

from prunelint.files import Snapshot
from prunelint.flux.survey import MANIFEST_ENDINGS, documents_of
from prunelint.kustomize.file import NAMES
from prunelint.manifests.fields import text


def drops_an_object(base: Snapshot, head: Snapshot) -> bool:
    """Whether a Kubernetes object is in a changed file at the base, and in none at the head."""
    changed = [path for path in base.differences(head) if path.endswith(MANIFEST_ENDINGS)]
    return bool(_objects_in(base, changed) - _objects_in(head, changed))


def may_drop_objects(base: Snapshot, head: Snapshot) -> bool:
    listings = (path for path in base.differences(head) if basename(path) in NAMES)
    return any(listings) or drops_an_object(base, head)


def _objects_in(snapshot: Snapshot, paths: Iterable[str]) -> set[tuple[str, str, str]]:
    return {
        (text(document, "kind"), text(document, "metadata", "namespace"), name)
        for path in paths
        if (blob := snapshot.blob(path))
        for document, _ in documents_of(snapshot, path, blob)
        if text(document, "apiVersion") and (name := text(document, "metadata", "name"))
    }
