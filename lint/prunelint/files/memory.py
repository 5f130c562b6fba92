"""The cache of one run. Nothing is kept on disk."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any

from prunelint.files.tree import T


class Memory:
    """A cache of results, shared by the snapshots of one run."""

    def __init__(self) -> None:
        self._recent: dict[Hashable, Any] = {}
        self._older: dict[Hashable, Any] = {}

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        try:
            value: T = self._recent[key]
        except KeyError:
            value = self._recent[key] = self._older.pop(key) if key in self._older else make()
        return value

    def __contains__(self, key: Hashable) -> bool:
        return key in self._recent or key in self._older

    def forget_unused(self) -> None:
        """Drop entries unused since the last call, to bound memory over a long history."""
        self._older, self._recent = self._recent, {}
