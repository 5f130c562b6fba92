"""Ways into untrusted data that give an empty answer where the data has another shape."""

from __future__ import annotations

from typing import Any

from prunelint.manifests.place import FieldKey
from prunelint.manifests.scalars import spell


def dig(data: Any, *keys: FieldKey) -> Any:
    for key in keys:
        if isinstance(data, dict):
            data = data.get(key)
        elif isinstance(data, list) and isinstance(key, int) and 0 <= key < len(data):
            data = data[key]
        else:
            return None
    return data


def text(data: Any, *keys: FieldKey) -> str:
    """A number or a boolean is spelt as YAML would."""
    found = dig(data, *keys)
    return found if isinstance(found, str) else spell(found)


def mapping(data: Any, *keys: FieldKey) -> dict[str, Any]:
    found = dig(data, *keys)
    return found if isinstance(found, dict) else {}


def sequence(data: Any, *keys: FieldKey) -> list[Any]:
    found = dig(data, *keys)
    return found if isinstance(found, list) else []
