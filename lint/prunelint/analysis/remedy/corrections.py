"""Edits that complete a removal whose leftovers in Git make a build fail."""

from __future__ import annotations

from collections.abc import Iterator
from posixpath import dirname
from typing import NamedTuple

from prunelint.analysis.remedy.trials import BASE, HEAD, Draft, Trials
from prunelint.edits.records import Edit, RemoveDocument, RemoveItem
from prunelint.files import Snapshot, is_under, join
from prunelint.manifests.documents import MANIFEST_ENDINGS
from prunelint.manifests.fields import dig, sequence, text
from prunelint.manifests.place import Place
from prunelint.manifests.reader import parse
from prunelint.model.kinds import OwnerKind
from prunelint.names import KUSTOMIZATION_FILES
from prunelint.plan.records import Cause, Plan, Reason
from prunelint.quoting import shown

_LISTS = ("resources", "bases", "components", "patches", "patchesStrategicMerge")


class Correction(NamedTuple):
    """An edit of the change that is not a setting of an object."""

    words: str
    edit: Edit | None = None
    new_file: str = ""
    """The path of an empty file to add."""


def corrections(reason: Reason, plan: Plan, trials: Trials, draft: Draft) -> Iterator[Correction]:
    """The corrections for a reason in a draft of the head. None is a guess at what was meant."""
    code = reason.failure.code if reason.failure else ""
    at = reason.at if reason.at and not reason.at.pin else None
    if reason.cause is Cause.APPLIES_ITSELF and at:
        label = reason.culprit.id.label
        yield Correction(f"remove the copy of {label} in {at.path}", RemoveDocument(at))
    elif code == "missing-file" and at and at.keys[:1] and at.keys[0] in _LISTS:
        yield from _entries(at._replace(keys=at.keys[:1]), trials, draft)
    elif code == "patch-target-missing" and at:
        yield from _patch(at, trials, draft)
    elif code == "path-not-found":
        owner = plan.head.owners[reason.culprit]
        path = join(plan.head.root.folder, owner.spec.path)
        if (
            path
            and owner.parent
            and owner.kind is OwnerKind.KUSTOMIZATION
            and _is_gone(path, trials)
        ):
            yield Correction(f"leave a `.gitkeep` in {path}", new_file=f"{path}/.gitkeep")


def _entries(place: Place, trials: Trials, draft: Draft) -> Iterator[Correction]:
    """Removes each entry of a list that names what the change deletes."""
    documents = parse(trials.read(draft, place.path) or b"").documents
    for entry in sequence(list(documents), place.document, *place.keys):
        path = join(dirname(place.path), text(entry, "path") or text(entry))
        if path and _is_gone(path, trials):
            words = f"remove the entry for {path} in {place.path}"
            yield Correction(words, RemoveItem(place, entry))


def _patch(body: Place, trials: Trials, draft: Draft) -> Iterator[Correction]:
    """Removes a patch that the base has too, if the change deletes its object and renames none."""
    base, head = trials.snapshot(BASE), trials.snapshot(HEAD)
    documents = list(parse(trials.read(draft, body.path) or b"").documents)
    is_inline = bool(body.keys) and body.keys[0] in _LISTS
    if is_inline:
        entry = dig(documents, body.document, *body.keys[:2])
        documents = list(parse((text(entry, "patch") or text(entry)).encode()).documents)
    if len(documents) != 1:
        return
    target = text(documents, 0, "kind"), text(documents, 0, "metadata", "name")
    changed = sorted(base.differences(head))
    added = _names(head, changed) - _names(base, changed)
    if any(kind == target[0] for kind, _ in added) or not any(
        (key.id.kind, key.id.name) == target
        for plan in trials.plans(BASE, HEAD).values()
        for key in plan.outcomes
    ):
        return
    words = f"remove the patch for {shown(target[0])} {shown(target[1])} in "
    if is_inline:
        yield Correction(words + body.path, RemoveItem(body._replace(keys=body.keys[:1]), entry))
        return
    for path in filter(None, (join(dirname(body.path), name) for name in KUSTOMIZATION_FILES)):
        listed = list(parse(trials.read(draft, path) or b"").documents)
        for field in _LISTS[-2:]:
            for entry in sequence(listed, 0, field):
                if join(dirname(path), text(entry, "path") or text(entry)) == body.path:
                    yield Correction(words + path, RemoveItem(Place(path, "", 0, (field,)), entry))


def _is_gone(path: str, trials: Trials) -> bool:
    """Whether the change deletes a file or a folder, and puts none of its manifests elsewhere."""
    base, head = trials.snapshot(BASE), trials.snapshot(HEAD)
    if (
        head.blob(path)
        or head.is_directory(path)
        or not (base.blob(path) or base.is_directory(path))
    ):
        return False
    added = [each for each in base.differences(head) if each not in base.files]
    removed = [each for each in base.differences(head) if is_under(each, path)]
    return _names(base, removed).isdisjoint(_names(head, added))


def _names(snapshot: Snapshot, paths: list[str]) -> set[tuple[str, str]]:
    blobs = (snapshot.blob(path) for path in paths if path.endswith(MANIFEST_ENDINGS))
    documents = (each for blob in blobs if blob for each in snapshot.derive(blob, parse).documents)
    return {(text(e, "kind"), name) for e in documents if (name := text(e, "metadata", "name"))}
