"""The cache of one run. Nothing is kept on disk."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any

from prunelint.files.tree import T

_NODES_KEPT = 4096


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


def by_identity(function: Callable[[Any], T]) -> Callable[[Any], T]:
    """Caches a function of parsed YAML, which cannot be hashed but is shared and never changed."""
    known: dict[int, tuple[T, object]] = {}  # the argument is kept, so that its id is not reused

    def cached(node: Any) -> T:
        found = known.get(id(node))
        if found is None:
            if len(known) >= _NODES_KEPT:
                known.clear()
            found = known[id(node)] = function(node), node
        return found[0]

    return cached
