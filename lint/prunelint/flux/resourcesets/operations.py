"""The template functions that take more than a line, with Go's results and Go's errors."""

from __future__ import annotations

import base64
import re
from collections.abc import Hashable, Iterable
from typing import Any

from prunelint.flux.resourcesets.printing import ordered, show
from prunelint.flux.resourcesets.values import (
    CHARACTERS_PER_STEP,
    UNKNOWN,
    Int64,
    Invalid,
    NilList,
    TextMap,
    Unknown,
    Unordered,
    check_length,
    is_integer,
    is_partly_unknown,
    is_unknown,
)

SPACES = " \t\n\v\f\r\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_KINDS = {bool: "bool", int: "int", Int64: "int64", float: "float64", str: "string"}
_SLUG_WORDS = str.maketrans({"&": "and", "@": "at", '"': "", "'": ""})
_LONGEST_SLUG = 63


def kind_of(value: Any) -> str:
    if isinstance(value, list | dict):
        return "slice" if isinstance(value, list) else "map"
    return _KINDS.get(type(value), "invalid")


def equal(one: Any, other: Any) -> bool:
    if one is None or other is None:
        return one is other
    _check_comparable(one, other)
    return bool(one == other)


def less(one: Any, other: Any) -> bool:
    _check_comparable(one, other)
    if isinstance(one, bool):
        raise Invalid("booleans are compared by size")
    return bool(one < other)


def _check_comparable(one: Any, other: Any) -> None:
    kinds = {kind_of(value).replace("int64", "int") for value in (one, other)}
    if len(kinds) > 1 or kinds & {"slice", "map", "invalid"}:
        raise Invalid("values are compared whose types do not allow it")


def typed(value: Any) -> Hashable:
    """A key that two values share if Go's `DeepEqual` holds, for which 1 is not `int64(1)`."""
    if isinstance(value, dict):
        return frozenset((key, typed(item)) for key, item in value.items())
    return kind_of(value), tuple(map(typed, value)) if isinstance(value, list) else value


def length(value: Any) -> int | str:
    if isinstance(value, str):
        return UNKNOWN if is_partly_unknown(value) else len(value.encode())
    if not isinstance(value, list | dict):
        raise Invalid("`len` is given a value that has no length")
    return len(value)


def index(value: Any, *keys: Any) -> Any:
    if value is None:
        raise Invalid("`index` is given null")
    for key in keys:
        if isinstance(value, str) or is_partly_unknown(key):
            return UNKNOWN
        if isinstance(value, dict) and isinstance(key, str):
            value = value.get(key, "" if isinstance(value, TextMap) else None)
        elif isinstance(value, list) and is_integer(key) and 0 <= key < len(value):
            value = UNKNOWN if isinstance(value, Unordered) and len(value) > 1 else value[key]
        else:
            raise Invalid("`index` is given a position that its value does not have")
    return value


def dig(*given: Any) -> Any:
    *keys, fallback, value = given
    for key in keys:
        if is_unknown(value) or is_partly_unknown(key):
            return UNKNOWN
        if type(value) is not dict or not isinstance(key, str):
            raise Invalid("`dig` is given a value of the wrong type")
        if key not in value:
            return fallback
        value = value[key]
    return value


def make_dict(*given: Any) -> dict[str, Any] | str:
    keys = [show(key) for key in given[::2]]
    if any(map(is_partly_unknown, keys)):
        return UNKNOWN
    return dict(zip(keys, (*given[1::2], ""), strict=False))


def set_key(entries: dict[str, Any], key: str, value: Any) -> dict[str, Any]:
    entries[key] = value
    return entries


def unset_key(entries: dict[str, Any], key: str) -> dict[str, Any]:
    entries.pop(key, None)
    return entries


def has(item: Any, items: Any) -> bool:
    if not isinstance(items, list | None):
        raise Invalid("`has` is given a value of the wrong type")
    return typed(item) in map(typed, items or ())


def like(source: list[Any], items: Iterable[Any]) -> list[Any]:
    """A list made from another, which is in random order if that one is."""
    return Unordered(items) if isinstance(source, Unordered) else list(items)


def without(items: list[Any], *unwanted: Any) -> list[Any]:
    keys = set(map(typed, unwanted))
    return like(items, (item for item in items if typed(item) not in keys))


def concat(*lists: list[Any]) -> list[Any]:
    items = [item for each in lists for item in each]
    return Unordered(items) if Unordered in map(type, lists) else items or NilList()


def strings(value: Any) -> list[str]:
    items = ordered(value) if isinstance(value, list) else [value]
    return [show(item) for item in items if item is not None]


def to_int(value: Any) -> int:
    """A value as a whole number, which is 0 if it is none."""
    if isinstance(value, str):
        value = int(value) if re.fullmatch(r"[-+]?[0-9]{1,100}", value) else 0
        return value if -(2**63) <= value < 2**63 else 0
    if isinstance(value, float) and abs(value) >= 2**63:
        raise Unknown("a number is too large for an integer")
    return int(value) if isinstance(value, int | float) else 0


def divide(one: int, other: int) -> int:
    """Division that rounds towards zero."""
    if not other:
        raise Invalid("a number is divided by zero")
    return abs(one) // abs(other) * (1 if (one < 0) == (other < 0) else -1)


def numbers(start: int, stop: int, step: int) -> list[int]:
    if not step:
        return []
    check_length((stop - start) // step * CHARACTERS_PER_STEP)
    return list(range(start, stop, step))


def repeat(count: int, text: str) -> str:
    if count < 0:
        raise Invalid("a text is repeated a negative number of times")
    check_length(count * len(text))
    return text * count


def replace(old: str, new: str, text: str) -> str:
    check_length(text.count(old) * len(new))
    return text.replace(old, new)


def indent(spaces: int, text: str) -> str:
    padding = repeat(spaces, " ")
    return padding + replace("\n", "\n" + padding, text)


def join(separator: str, value: Any) -> str:
    if is_unknown(value):
        return UNKNOWN
    parts = strings(value)
    check_length(len(separator) * len(parts))
    return separator.join(parts)


def split(separator: str, text: str) -> list[str]:
    check_length(text.count(separator) * CHARACTERS_PER_STEP)
    return text.split(separator) if separator else list(text)


def substring(start: int, end: int, text: str) -> str:
    if start >= 0 and not 0 <= end <= len(text):
        end = len(text)
    if not max(start, 0) <= end <= len(text):
        raise Invalid("`substr` is given a position that its text does not have")
    return text[max(start, 0) : end]


def from_base64(text: str) -> str:
    try:
        return base64.b64decode(text, validate=True).decode()
    except ValueError:
        return UNKNOWN


def slugify(text: str) -> str:
    """Lower-case words joined by `-`, cut at the last word that fits a label."""
    slug = re.sub(r"[^a-z0-9_]+", "-", text.translate(_SLUG_WORDS).lower()).strip("-_")
    if len(slug) <= _LONGEST_SLUG:
        return slug
    return slug[: _LONGEST_SLUG + 1].rpartition("-")[0] or slug[:_LONGEST_SLUG]
