"""The record of what a result read from a snapshot, and the recorder that keeps it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

Selection = Callable[[str], bool]
"""A test of a file's path. It is compared by identity, so define it at module level."""

EXAMINED = "\0"
"""In `Reads.paths`, before a file whose values were looked into. Alone, it stands for any file."""


class Reads(NamedTuple):
    """What a result read from a snapshot, found or not.

    Pinned snapshots add nothing: they are the same at every revision.
    """

    paths: frozenset[str] = frozenset()
    """The paths that it looked up. A directory that it listed has a final slash."""
    selections: frozenset[Selection] = frozenset()
    """Its searches of the whole snapshot."""
    used: frozenset[str] = frozenset()
    """The files that a build took as a kustomization file, resource, patch or other input."""

    def examines(self, files: Iterable[str]) -> bool:
        """Whether any value in these files may have decided more than its own field."""
        return any(EXAMINED + path in self.paths for path in ("", *files))

    def plus(self, other: Reads) -> Reads:
        return Reads(
            self.paths | other.paths, self.selections | other.selections, self.used | other.used
        )


class Changes(NamedTuple):
    """The differences between two snapshots."""

    files: frozenset[str]
    """The files that are added, removed or edited."""
    paths: frozenset[str]
    """The lookups whose answers differ, written as in `Reads.paths`."""

    def touch(self, reads: Reads) -> bool:
        """Whether anything that was read is different."""
        if not self.paths.isdisjoint(reads.paths):
            return True
        if not reads.selections:
            return False
        return any(wanted(path) for wanted in reads.selections for path in self.files)


class Recorder:
    """Collects the reads of one result, with those of the results that it is made from."""

    def __init__(self) -> None:
        self.paths: set[str] = set()
        self.selections: set[Selection] = set()
        self.used: set[str] = set()
        # By identity: a base that is reused a thousand times is merged once.
        self._parts: dict[int, Reads] = {}

    def include(self, part: Reads) -> None:
        if any(part):
            self._parts[id(part)] = part

    def finish(self) -> Reads:
        parts = self._parts.values()
        if len(parts) == 1 and not (self.paths or self.selections or self.used):
            return next(iter(parts))
        return Reads(
            frozenset().union(self.paths, *[part.paths for part in parts]),
            frozenset().union(self.selections, *[part.selections for part in parts]),
            frozenset().union(self.used, *[part.used for part in parts]),
        )
