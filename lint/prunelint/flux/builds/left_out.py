"""Finds manifests that leave a build although nobody removed them, or an entry that lists them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from posixpath import basename, dirname

from prunelint.files import Snapshot, is_under, join
from prunelint.flux.sources.packing import is_ignore_file
from prunelint.manifests.documents import documents_of
from prunelint.manifests.fields import sequence, text
from prunelint.manifests.place import Place
from prunelint.model.kinds import changed_fields, spec_of
from prunelint.model.objects import Declared, Key
from prunelint.model.state import Omission, Owner, State
from prunelint.names import KUSTOMIZATION_FILES


def with_left_out(
    owner: Owner,
    before: State | None,
    snapshot: Snapshot,
    look_up: Callable[[Key], Declared | None],
) -> Owner:
    """The owner, with the edit that takes each such manifest out of its build.

    `look_up` finds an object of this revision. An edit of its own spec counts as a removal.
    """
    former = before.owners.get(owner.key) if before else None
    if not before or not former or owner.failure or former.inventory is owner.inventory:
        return owner
    unread = {path for path in former.used - owner.used if snapshot.blob(path)}
    if not unread or former.spec.path != owner.spec.path:
        return owner
    if changed_fields(former.spec, owner.spec) & {"components", "sourceRef"}:
        return owner
    removed: set[str] = set()
    edits: dict[str, Omission] = {}
    for path in sorted(former.used):
        if basename(path) in KUSTOMIZATION_FILES and snapshot.blob(path) != before.files.get(path):
            for entry, place in _unlisted(path, before.files, snapshot):
                files = _reached(entry, before.files, snapshot)
                if place:
                    edits.update(dict.fromkeys(files, Omission("unread-entry", place)))
                else:
                    removed |= files
    for folder, edit in _covering_edits(owner, before, snapshot, look_up(owner.spec.source)):
        under = [each for each in unread if is_under(each, folder)]
        for path in {each for top in under for each in _reached(top, before.files, snapshot)}:
            edits.setdefault(path, edit)
    return owner._replace(
        left_out={
            key: edits[path]
            for key, item in former.objects.items()
            if item.place and (path := item.place.path) in unread
            if path in edits and path not in removed and key not in owner.objects
        }
    )


def _covering_edits(
    owner: Owner, before: State, snapshot: Snapshot, source: Declared | None
) -> Iterator[tuple[str, Omission]]:
    """The new kustomization files and edited ignore rules, each with the folder that it governs."""
    for path in sorted(owner.used, reverse=True):
        if (
            basename(path) in KUSTOMIZATION_FILES
            and path not in before.files
            and (blob := snapshot.blob(path))
        ):
            yield dirname(path), Omission("new-file", Place(path, blob, keys=("resources",)))
    for path, blob in snapshot.select(is_ignore_file):
        if blob != before.files.get(path):
            yield dirname(path), Omission("ignore-rule", Place(path, blob, line=1))
    old = spec_of(before.objects.get(owner.spec.source))
    place = source.at("spec", "ignore") if source else None
    if place and text(old, "ignore") != text(spec_of(source), "ignore"):
        yield "", Omission("ignore-rule", place)


def _unlisted(
    path: str, earlier: Mapping[str, str], snapshot: Snapshot
) -> Iterator[tuple[str, Place | None]]:
    """What a kustomization file no longer lists, with the line that still has the entry, if any."""
    blob = snapshot.blob(path)
    now = _entries(path, blob, snapshot)
    lines = snapshot.read(blob).decode(errors="replace").splitlines() if blob else []
    written = {item: number for number, line in enumerate(lines, 1) for item in _items(line)}
    for target, entry in _entries(path, earlier.get(path), snapshot).items():
        if target not in now:
            yield (
                target,
                Place(path, blob, line=written[entry]) if blob and entry in written else None,
            )


def _items(line: str) -> Iterable[str]:
    """The list items on a line of YAML, outside a comment."""
    found = re.findall(r"(?:^\s*- |[\[,])([^\[\],]+)", line.partition("#")[0])
    return (item.strip().strip("'\"") for item in found)


def _entries(path: str, blob: str | None, snapshot: Snapshot) -> dict[str, str]:
    """The paths that a kustomization file lists, each with its entry as written."""
    return {
        target: str(entry)
        for document, _ in (documents_of(snapshot, path, blob) if blob else ())
        for field in ("resources", "bases", "components")
        for entry in sequence(document, field)
        if (target := join(dirname(path), str(entry))) is not None
    }


def _reached(start: str, earlier: Mapping[str, str], snapshot: Snapshot) -> set[str]:
    """The path, and all that it led to through kustomization files before the change."""
    found, pending = set(), [start]
    while pending:
        if (path := pending.pop()) not in found:
            found.add(path)
            if basename(path) in KUSTOMIZATION_FILES:
                pending += _entries(path, earlier.get(path), snapshot)
            else:
                pending += (
                    each
                    for name in KUSTOMIZATION_FILES
                    if (each := join(path, name) or "") in earlier
                )
    return found
