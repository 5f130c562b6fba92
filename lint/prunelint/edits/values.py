"""What an edit means for parsed data, which is what each splice is held to."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from prunelint.edits.records import Refused
from prunelint.manifests.place import FieldKey

ABSENT: Any = object()


def same(one: Any, other: Any) -> bool:
    """Whether two values are equal. Unlike `==`, it tells `true` from `1`."""
    if one is ABSENT or one != other:
        return one is other
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


def get(data: Any, keys: Sequence[FieldKey]) -> Any:
    """The value at these keys, or ABSENT."""
    for key in keys:
        is_item = isinstance(data, list) and isinstance(key, int) and 0 <= key < len(data)
        if not is_item and not (isinstance(data, dict) and key in data):
            return ABSENT
        data = data[key]
    return data


def put(data: Any, keys: Sequence[FieldKey], value: Any) -> Any:
    """A copy with the value at these keys set, or removed if it is ABSENT."""
    if not keys:
        return value
    key, old = keys[0], get(data, keys[:1])
    if isinstance(key, str) and (data is None or data is ABSENT):
        data = {}
    if isinstance(key, int) and (old is ABSENT or not isinstance(data, list)):
        raise Refused(f"there is no item {key} on the way to the field")
    if isinstance(key, str) and not isinstance(data, dict):
        raise Refused(f"what should hold `{key}` is not a mapping")
    data = data.copy()
    data[key] = put(old, keys[1:], value)
    if data[key] is ABSENT:
        del data[key]
    return data


def index_of(items: Any, item: Any) -> int | None:
    """The index of the last such item, if `items` is a list and has one."""
    indexes = range(len(items) if isinstance(items, list) else 0)
    return next((index for index in reversed(indexes) if same(items[index], item)), None)
