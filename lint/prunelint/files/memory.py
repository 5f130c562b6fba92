"""The cache of one run. Nothing is kept on disk."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any

from prunelint.files.tree import T

_NODES_KEPT = 4096
_LEAST_GROWTH = 1000


class Memory:
    """A cache of results, shared by the snapshots of one run."""

    def __init__(self) -> None:
        self._recent: dict[Hashable, Any] = {}
        self._older: dict[Hashable, Any] = {}
        self._kept = 0

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        try:
            value: T = self._recent[key]
        except KeyError:
            value = self._recent[key] = self._older.pop(key) if key in self._older else make()
        return value

    def __contains__(self, key: Hashable) -> bool:
        return key in self._recent or key in self._older

    def forget_unused(self) -> None:
        """Drops the results not used since the last drop, once the cache has grown by half.

        That bounds memory over a long history, and costs less than the growth did.
        """
        if len(self._recent) + len(self._older) > self._kept + max(self._kept // 2, _LEAST_GROWTH):
            self._older, self._recent, self._kept = self._recent, {}, len(self._recent)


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
