"""Sets a value at a `targetPath`, which helm-controller reads as Helm reads `--set`."""

from __future__ import annotations

import re
from typing import Any

from prunelint import limits
from prunelint.manifests.place import FieldKey

_NAME = r"(?:[^.\[=,\\]|\\.)+"
_PART = rf"{_NAME}(?:\[[0-9]{{1,3}}\])*"
_ITEM = r"(?:[^,\\]|\\.)*"
_WORDS = {"true": True, "false": False, "null": None, "0": 0}


def keys_of(path: str) -> tuple[FieldKey, ...] | None:
    """The keys of a path such as `a.b[0].c`, or None if it is not one."""
    if len(path) > 250 or not re.fullmatch(rf"{_PART}(?:\.{_PART})*", path):
        return None
    found = re.findall(rf"\[([0-9]+)\]|({_NAME})", path)
    keys = tuple(_unescaped(name) if name else int(index) for index, name in found)
    return keys if len(keys) < limits.YAML_DEPTH else None


def value_of(written: str) -> Any:
    """The value of the text after `=`. Raises ValueError where a comma starts another key."""
    is_quoted = written[:1] in ("'", '"') and written[-1] == written[0]
    typed = str if is_quoted else _typed
    written = written.strip("'\"") if is_quoted else written
    if written.startswith("{"):
        if written.find("}") != len(written) - 1:
            raise ValueError
        items = re.findall(rf"({_ITEM}),", written[1:-1] + ",", re.DOTALL)
        return [typed(_unescaped(item)) for item in items]
    if not (match := re.fullmatch(rf"({_ITEM}),?", written, re.DOTALL)):
        raise ValueError
    return typed(_unescaped(match[1]))


def with_value(data: Any, keys: tuple[FieldKey, ...], value: Any) -> Any:
    """A copy of `data` with the value set. A list is filled with nulls up to the index."""
    if not keys:
        return value
    key = keys[0]
    if isinstance(key, str):
        fields = data if isinstance(data, dict) else {}
        return {**fields, key: with_value(fields.get(key), keys[1:], value)}
    items = list(data) if isinstance(data, list) else []
    items += [None] * (key + 1 - len(items))
    items[key] = with_value(items[key], keys[1:], value)
    return items


def _unescaped(written: str) -> str:
    return re.sub(r"\\(.)", r"\1", written, flags=re.DOTALL)


def _typed(written: str) -> Any:
    if re.fullmatch(r"[-+][0-9]{1,18}|[1-9][0-9]{0,17}", written):
        return int(written)
    return _WORDS.get(written.lower(), written)
