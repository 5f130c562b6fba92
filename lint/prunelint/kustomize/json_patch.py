"""JSON patches as Go's library applies them, copying only what they change.

It departs from the standard: `replace` adds a key that is missing, and an index may be negative.
"""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from prunelint import limits
from prunelint.kustomize.accumulator import Accumulator
from prunelint.kustomize.failures import fails
from prunelint.kustomize.loader import examine
from prunelint.kustomize.resource import Keys, Past, Resource, Trace, put
from prunelint.manifests.fields import dig, mapping, text
from prunelint.manifests.place import Place
from prunelint.manifests.size import measure


class _Change(NamedTuple):
    """What one operation changed, kept to trace a field back to where it was written."""

    operation: int
    keys: Keys
    shift: int
    """How far it moved the later items of a list."""
    has_collection: bool
    """Whether the operation's own `value` is a mapping or a list."""


class _Refused(Exception):
    pass


def apply(
    accumulator: Accumulator, resource: Resource, operations: list[Any], place: Place, past: Past
) -> Resource:
    """The object after the operations of a JSON patch. One that does not apply fails the build."""
    data = resource.data
    if not mapping(data, "metadata", "annotations"):
        # kustomize keeps its own notes there, so a patch can always add an annotation.
        data = put(data, ("metadata", "annotations"), {})
    changes: list[_Change] = []
    for index, operation in enumerate(operations):
        try:
            data = _run(accumulator, data, operation, index, place, changes)
        except _Refused as refused:
            cause = f"the patch does not apply to {resource.label}: {refused}"
            raise fails("patch-failed", cause, place.at(index)) from None
    return resource.edited(mapping(data), Trace(_trace, changes, place), past)


def _run(
    accumulator: Accumulator,
    data: Any,
    operation: Any,
    index: int,
    place: Place,
    changes: list[_Change],
) -> Any:
    verb, value = text(operation, "op"), dig(operation, "value")
    has_collection = isinstance(value, dict | list)
    if verb not in ("add", "remove", "replace", "move", "copy", "test"):
        raise _Refused("`op` names no operation")
    if verb in ("move", "copy", "test"):
        examine(accumulator.tree)
    if verb in ("move", "copy"):
        source = _resolve(data, operation, "from")
        value = dig(data, *source)
        if verb == "move":
            data = _remove(data, source, index, changes)
    keys = _resolve(data, operation, "path", adding=verb in ("add", "move", "copy"))
    if verb == "test":
        if dig(data, *keys) != value:
            raise _Refused("a `test` operation fails")
        return data
    if verb == "remove":
        return _remove(data, keys, index, changes)
    if verb in ("move", "copy") or len(keys) + measure(value).depth > limits.YAML_DEPTH:
        accumulator.allow_copy(value, len(keys), place.at(index))
    position = keys[-1] if keys and verb != "replace" else None
    changes.append(_Change(index, keys, isinstance(position, int), has_collection))
    if isinstance(position, int):
        items = dig(data, *keys[:-1])
        return put(data, keys[:-1], [*items[:position], value, *items[position:]])
    return put(data, keys, value)


def _resolve(data: Any, operation: Any, field: str, *, adding: bool = False) -> Keys:
    """The keys that a pointer stands for. All but a mapping's last one must exist."""
    pointer = dig(operation, field)
    if not isinstance(pointer, str) or (pointer and "/" not in pointer):
        raise _Refused(f"`{field}` is no JSON pointer")
    parts = pointer.split("/")[1:]
    keys: Keys = ()
    for number, part in enumerate(parts, start=1):
        if isinstance(data, dict):
            keys += (part.replace("~1", "/").replace("~0", "~"),)
        elif isinstance(data, list):
            keys += (_index(part, len(data) + (adding and number == len(parts)), adding),)
        else:
            raise _Refused(f"what holds its `{field}` does not exist")
        data = dig(data, keys[-1])
    return keys


def _index(part: str, length: int, adding: bool) -> int:
    if part == "-" and adding and length:
        return length - 1
    if re.fullmatch(r"[-+]?[0-9]{1,18}", part) and -length <= int(part) < length:
        return int(part) % length
    raise _Refused("a list has no such item")


def _remove(data: Any, keys: Keys, index: int, changes: list[_Change]) -> Any:
    parent = dig(data, *keys[:-1])
    if not keys or (isinstance(parent, dict) and keys[-1] not in parent):
        raise _Refused("what it removes does not exist")
    parent = parent.copy()
    del parent[keys[-1]]
    changes.append(_Change(index, keys, -isinstance(parent, list), False))
    return put(data, keys[:-1], parent)


def _trace(changes: list[_Change], place: Place, keys: Keys) -> Place | Keys:
    for operation, changed, shift, has_collection in reversed(changes):
        depth = len(changed)
        if keys[:depth] == changed and shift >= 0:
            within = ("value", *keys[depth:]) if has_collection else ()
            return place.at(operation, *within)
        if shift and len(keys) >= depth and keys[: depth - 1] == changed[:-1]:
            position, moved_from = keys[depth - 1], changed[-1]
            if isinstance(position, int) and isinstance(moved_from, int) and position >= moved_from:
                keys = (*changed[:-1], position - shift, *keys[depth:])
    return keys
