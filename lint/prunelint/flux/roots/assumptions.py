"""Fills in what Git does not say of a root: its name, its artifact's folder and its sources."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from posixpath import dirname

from prunelint.files import ancestors
from prunelint.flux.roots.references import FileReferences, RawKustomization
from prunelint.manifests.fields import text
from prunelint.manifests.identity import has_variable
from prunelint.model.objects import Key
from prunelint.model.root import (
    BOOTSTRAP_KUSTOMIZATION,
    BOOTSTRAP_SOURCE,
    AssumedSource,
    Root,
    RootKind,
)

_SOURCE_KINDS = ("GitRepository", "OCIRepository", "Bucket")
_SPARE_NAME = BOOTSTRAP_KUSTOMIZATION.beside(BOOTSTRAP_KUSTOMIZATION.kind, "assumed-root")


def undeclared_root(references: FileReferences, directory: str, kind: RootKind) -> Root:
    """A root that has no manifest, as `flux bootstrap` would have made it."""
    root = Root(directory, kind, key=_name_for(references, directory))
    users = [
        each
        for each in references.held_by(directory)
        if each.source.id.namespaced_name == BOOTSTRAP_SOURCE.id.namespaced_name
    ]
    if packaged := [each for each in users if each.source != BOOTSTRAP_SOURCE]:
        folder = _best_folder(references, ancestors(directory), packaged)[0]
        return root._replace(source=packaged[0].source, folder=folder)
    # Where no path exists from the top, a subfolder may be published as a repository of its own.
    users = [each for each in users if each.path]
    if not _best_folder(references, [""], users)[1]:
        folder, existing = _best_folder(references, ancestors(directory), users)
        if existing > 1 and 2 * existing > len({each.path for each in users}):
            return root._replace(folder=folder)
    return root


def assumed_sources(references: FileReferences) -> Iterator[AssumedSource]:
    """The sources that may be this repository because most paths read from them exist here.

    One that Git shows to be another repository is left out.
    """
    users: dict[tuple[str, str], list[RawKustomization]] = {}
    for raw in references.visible_kustomizations:
        kind, _, _, name = raw.source.id
        # Every repository has a top, so that path proves nothing.
        if kind in _SOURCE_KINDS and name and raw.path and not has_variable(raw.path):
            users.setdefault((kind, name), []).append(raw)
    for (kind, name), found in sorted(users.items()):
        if name == BOOTSTRAP_SOURCE.id.name:
            continue
        is_git = kind == "GitRepository"
        folders = [""] if is_git else ancestors(dirname(found[0].place.path))
        folder, existing = _best_folder(references, folders, found)
        if 2 * existing > len({raw.path for raw in found}):
            url = text(references.source_of(found[0])[0], "url")
            if not (is_git and references.is_elsewhere(url)):
                yield AssumedSource(kind, name, folder)


def _best_folder(
    references: FileReferences, folders: Sequence[str], users: Sequence[RawKustomization]
) -> tuple[str, int]:
    """The folder in which most of the paths exist, and how many do. A tie goes to the last."""
    paths = {raw.path for raw in users}
    counts = [(top, sum(references.exists(f"{top}/{path}") for path in paths)) for top in folders]
    return max(reversed(counts), key=lambda entry: entry[1])


def _name_for(references: FileReferences, directory: str) -> Key:
    """`flux-system/flux-system`, unless the root leads to another Kustomization of that name."""
    others = [
        raw
        for raw in references.visible_kustomizations
        if raw.key == BOOTSTRAP_KUSTOMIZATION
        and references.directory_of(raw) not in (None, "", directory)
        and not references.is_bootstrap_file(raw.place.path)
        and not references.holds(raw.path, raw.place.path)
    ]
    is_taken = others and references.reach(directory) & {dirname(raw.place.path) for raw in others}
    return _SPARE_NAME if is_taken else BOOTSTRAP_KUSTOMIZATION
