"""Dotted paths such as `spec.containers.[name=web].image`, in replacements and variables."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from prunelint.kustomize import patterns
from prunelint.kustomize.fieldspecs import split
from prunelint.kustomize.resource import Keys
from prunelint.manifests.fields import dig, sequence, text
from prunelint.manifests.place import Place

Path = tuple[str, ...]


@lru_cache(maxsize=1024)
def parse(path: str) -> Path:
    """The parts of a dotted path. Dots inside brackets do not split it."""
    parts: list[str] = []
    opened: list[str] = []
    for part in split(path, "."):
        if opened or (part.startswith("[") and not part.endswith("]")):
            opened.append(part)
            if part.endswith("]"):
                joined, opened = ".".join(opened), []
                parts.append(joined if "=" in joined else joined.strip("[]"))
        else:
            parts.append(part)
    return (*parts, ".".join(opened).strip("[]")) if opened else tuple(parts)


def condition(part: str) -> tuple[Keys, str] | None:
    """The keys and the wanted value of a list filter such as `[name=web]`, or else None."""
    if not (part.startswith("[") and part.endswith("]") and "=" in part):
        return None
    field, _, value = part[1:-1].partition("=")
    return (field,) if field else (), value


def _is_index(part: str) -> bool:
    return bool(re.fullmatch("[0-9]{1,18}", part))


def look_up(data: Any, path: Path) -> Any:
    """The value at a source's field path, or None."""
    for part in filter(None, map(str.strip, path)):
        if wanted := condition(part):
            data = next((i for i in sequence(data) if text(i, *wanted[0]) == wanted[1]), None)
        elif part == "-":
            data = dig(data, len(sequence(data)) - 1)
        else:
            data = dig(data, int(part) if _is_index(part) else part)
    return data


def match(
    data: Any, path: Path, creates: bool, place: Place, keys: Keys = ()
) -> Iterator[tuple[Keys, Any, Path]]:
    """Each field that a target names: its keys, its value, and the rest of the path.

    There is a rest where the path goes on into text, or to an item that must first be created.
    """
    if not path or (isinstance(data, str) and keys):
        yield keys, data, path
        return
    part, rest = path[0], path[1:]
    items = sequence(data)
    children: list[Any] = []
    if part == "*":
        children = list(range(len(items)))
    elif wanted := condition(part):
        matches = patterns.anywhere(wanted[1], place)
        fields = [(index, dig(item, *wanted[0])) for index, item in enumerate(items)]
        children = [index for index, found in fields if found is not None and matches(text(found))]
        if not children and creates and isinstance(data, list | None):
            yield (*keys, len(items)), None, path
    elif _is_index(part):
        if isinstance(data, list | None) and int(part) < len(items) + creates:
            children = [int(part)]
    elif isinstance(data, dict | None) and (creates or part in (data or ())):
        children = [part]
    for key in children:
        yield from match(dig(data, key), rest, creates, place, (*keys, key))
