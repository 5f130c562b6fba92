"""The artifact that source-controller packs from a checkout, as a source's spec directs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from prunelint.files import Snapshot, Tree, is_under
from prunelint.flux.sources import artifact
from prunelint.flux.sources.unknown_fields import unknown_fields
from prunelint.manifests.fields import sequence, text
from prunelint.model.objects import Key

LocalArtifact = Callable[[Key], Tree | None]
"""The files of another source, or None if they are not available."""


def packed(snapshot: Snapshot, folder: str, key: Key, spec: Any, local: LocalArtifact) -> Tree:
    """The files of a source that is made from one folder of a snapshot."""
    tree = artifact.subfolder(snapshot, folder)
    tree = artifact.sparse(tree, tuple(map(str, sequence(spec, "sparseCheckout"))))
    includes = [
        (local(key.beside(key.kind, name)), text(entry, "fromPath"), text(entry, "toPath") or name)
        for entry in sequence(spec, "include")
        for name in [text(entry, "repository", "name")]
    ]
    rules = tuple(
        path.removeprefix(folder).lstrip("/")
        for path, _ in snapshot.select(is_ignore_file)
        if is_under(path, folder)
    )
    tree = artifact.including(tree, includes)
    return artifact.ignoring(tree, text(spec, "ignore") or None, rules, unknown_fields(key, spec))


def is_ignore_file(path: str) -> bool:
    return path == ".sourceignore" or path.endswith("/.sourceignore")
