"""Reads fields of untrusted YAML. A missing field, or one of another type, reads as empty."""

from __future__ import annotations

from typing import Any

from prunelint.manifests.place import FieldKey
from prunelint.manifests.scalars import spell


def dig(data: Any, *keys: FieldKey) -> Any:
    """The value at these keys, or None."""
    for key in keys:
        if isinstance(data, dict):
            data = data.get(key)
        elif isinstance(data, list) and isinstance(key, int) and 0 <= key < len(data):
            data = data[key]
        else:
            return None
    return data


def text(data: Any, *keys: FieldKey) -> str:
    """The scalar at these keys as a string. A number or a boolean is spelt as in YAML."""
    # The commonest call of a run, which is why it avoids further ones.
    found = data.get(keys[0]) if len(keys) == 1 and type(data) is dict else dig(data, *keys)
    return found if isinstance(found, str) else "" if found is None else spell(found)


def mapping(data: Any, *keys: FieldKey) -> dict[str, Any]:
    found = dig(data, *keys)
    return found if isinstance(found, dict) else {}


def sequence(data: Any, *keys: FieldKey) -> list[Any]:
    found = dig(data, *keys)
    return found if isinstance(found, list) else []
