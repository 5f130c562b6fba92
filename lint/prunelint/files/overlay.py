"""Copies of a large mapping that cost as much as their edits, not as much as the mapping."""

from __future__ import annotations

from collections.abc import ItemsView, Iterator, MutableMapping, ValuesView
from typing import Any

from prunelint.files.tree import T

# Below this size a whole copy is quick, and its lookups are quicker than an overlay's.
LARGE = 10_000
MOST_EDITS = 500


def copy_for_edits(original: MutableMapping[str, T], edits: int) -> MutableMapping[str, T]:
    """A copy that is to get about so many edits. `original` must never change afterwards."""
    base, earlier = (
        (original.base, original.edits) if isinstance(original, _Overlay) else (original, {})
    )
    if len(base) >= LARGE and len(earlier) + edits <= MOST_EDITS:
        return _Overlay(base, earlier.copy())
    return _Overlay(base, earlier).whole()


class _Overlay(MutableMapping[str, T]):
    """A mapping with edits kept beside it. None marks a removal, and so is no value."""

    def __init__(self, base: MutableMapping[str, T], edits: dict[str, T | None]) -> None:
        self.base = base
        self.edits = edits

    def whole(self) -> dict[str, T]:
        whole = dict(self.base)
        for key, value in self.edits.items():
            if value is None:
                whole.pop(key, None)
            else:
                whole[key] = value
        return whole

    def get(self, key: str, default: Any = None) -> Any:
        value = self.edits[key] if key in self.edits else self.base.get(key)
        return default if value is None else value

    def __getitem__(self, key: str) -> T:
        value: T | None = self.get(key)
        if value is None:
            raise KeyError(key)
        return value

    def __setitem__(self, key: str, value: T) -> None:
        self.edits[key] = value

    def __delitem__(self, key: str) -> None:
        self.edits[key] = None

    def __iter__(self) -> Iterator[str]:
        return iter(self.whole())

    def __len__(self) -> int:
        edits = self.edits.items()
        return len(self.base) + sum((v is not None) - (k in self.base) for k, v in edits)

    def items(self) -> ItemsView[str, T]:
        return self.whole().items()

    def values(self) -> ValuesView[T]:
        return self.whole().values()
