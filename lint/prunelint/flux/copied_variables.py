"""Reads variables through the ConfigMaps and Secrets that a ResourceSet copies."""

from __future__ import annotations

from prunelint.model.objects import Declared, Key, LookUp
from prunelint.model.operator import copied_from


def through_copies(look_up: LookUp) -> LookUp:
    """A lookup that gives a `copyFrom` copy its original's data, or None if Git lacks that."""

    def follow(key: Key) -> Declared | None:
        item = look_up(key)
        if item is None or (source := copied_from(item)) is None:
            return item
        original = look_up(source)
        is_known = original and original.key == source and not copied_from(original)
        return original._replace(key=key) if original and is_known else None

    return follow
