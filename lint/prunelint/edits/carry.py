"""Carries an edit over a change: finds the same place in another version of its file."""

from __future__ import annotations

from typing import Any

from prunelint.edits.records import Edit
from prunelint.edits.values import ABSENT, get, same
from prunelint.manifests.fields import text
from prunelint.manifests.place import FieldKey
from prunelint.manifests.reader import parse


def carried(edit: Edit, old: bytes, new: bytes) -> Edit | None:
    """An edit of `old`, as one of `new`. None if that has lost or renamed what is edited."""
    if old == new:
        return edit
    place, before, after = edit.place, parse(old).documents, parse(new).documents
    index = _counterpart(place.document, before, after)
    if index is None:
        return None
    source, target = before[place.document], after[index]
    keys: list[FieldKey] = []
    for key in place.keys:
        moved: FieldKey | None = key
        if isinstance(key, int) and isinstance(source, list):
            moved = _counterpart(key, source, target) if isinstance(target, list) else None
        if moved is None:
            return None
        keys.append(moved)
        if not isinstance(source, str):  # the keys may go on into a patch
            source, target = get(source, [key]), get(target, [moved])
            if isinstance(source, str) and target is ABSENT and len(keys) < len(place.keys):
                return None
    return edit._replace(place=place._replace(document=index, keys=tuple(keys)))


def _counterpart(index: int, old: Any, new: Any) -> int | None:
    """Where an item is in the new list: the one that equals it, or else the one with its name."""
    for test in (same, _have_one_name):
        before = [at for at, each in enumerate(old) if test(each, old[index])]
        after = [at for at, each in enumerate(new) if test(each, old[index])]
        if len(before) == len(after):
            return after[before.index(index)]
    return None


def _have_one_name(one: Any, other: Any) -> bool:
    return _name(one) == _name(other)


def _name(item: Any) -> object:
    """What tells a manifest, a container or a patch from its neighbours."""
    if not isinstance(item, dict):
        return str(item).partition("=")[0]
    if name := text(item, "metadata", "name"):
        return text(item, "kind"), text(item, "metadata", "namespace"), name
    return text(item, "name"), text(item, "path"), item.get("target")
