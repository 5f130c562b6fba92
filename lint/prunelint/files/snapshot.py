"""The files of one revision, and the reuse of results while what they read is unchanged."""

from __future__ import annotations

import copy
from collections.abc import Callable, Hashable, Iterable, Mapping, MutableMapping
from typing import Any, Protocol

from prunelint.files.memory import Memory
from prunelint.files.overlay import copy_for_edits
from prunelint.files.tree import Caveat, File, T
from prunelint.reads import EXAMINED, Changes, Reads, Recorder, Selection

# What stands at a path, where it is not the id of a regular file's blob.
DIRECTORY = "<directory>"
SYMLINK = "<symlink>"
SUBMODULE = "<submodule>"
_NOT_A_BLOB = frozenset({DIRECTORY, SYMLINK, SUBMODULE})

_RESULTS_PER_KEY = 3

_Files = tuple[tuple[str, str], ...]
_Result = tuple[Reads, list[Any], Any, object]
"""A build's reads, their answers, its result, and the latest snapshot that it held for."""


class Blobs(Protocol):
    """A store of file contents, by blob id."""

    def read(self, blob: str) -> bytes:
        """A blob's bytes. Raises FileTooLarge."""

    def prefetch(self, blobs: Iterable[str]) -> None:
        """Fetches in one batch blobs that are about to be read."""


class Snapshot:
    """The files of one revision, as a Tree. It records the paths that each cached build reads.

    A build may also draw on pinned snapshots. Their content is part of its cache key instead.
    """

    caveats: tuple[Caveat, ...] = ()

    def __init__(self, blobs: Blobs, memory: Memory) -> None:
        """An empty snapshot; `changed` makes the others."""
        self.blobs = blobs
        self.memory = memory
        self.files: MutableMapping[str, str] = {}
        """Every path but directories, with its blob id, SYMLINK or SUBMODULE.

        Reading this is not recorded, so a build must use `select`.
        """
        self.pin = ""
        self.identity: Hashable = "snapshot"
        # `files`, plus DIRECTORY at each directory and its listing at its path and a slash.
        self._facts: MutableMapping[str, Any] = {"": DIRECTORY, "/": ()}
        self._selected: dict[Selection, _Files] = {}
        # Other snapshots are known by their version, so that none keeps another in memory.
        self._version = object()
        self._differences: dict[object, frozenset[str]] = {self._version: frozenset()}
        self._compared: tuple[object, Changes] | None = None
        self._inherited: tuple[Mapping[Selection, _Files], frozenset[str]] = {}, frozenset()
        self._pinned: dict[str, Snapshot] = {}
        self._blob_ids: frozenset[str] | None = None
        self._recorder: Recorder | None = None

    @property
    def snapshots(self) -> tuple[Snapshot, ...]:
        return (self,)

    def pinned(self, pin: str) -> Snapshot:
        """These files as a source that no change moves. `pin` names it, such as `refs/tags/v1`."""
        if pin not in self._pinned:
            other = self._pinned[pin] = copy.copy(self)
            other.pin, other.identity = pin, (pin, frozenset(self.files.items()))
            other._pinned, other._recorder = {}, None
        return self._pinned[pin]

    def changed(self, changes: Mapping[str, str | None]) -> Snapshot:
        """A copy with these paths set, or removed where the value is None."""
        other = Snapshot(self.blobs, self.memory)
        files = other.files = copy_for_edits(self.files, len(changes))
        facts = other._facts = copy_for_edits(self._facts, len(changes))
        if files:
            paths = frozenset(path for path, blob in changes.items() if files.get(path) != blob)
            other._differences[self._version], other._inherited = paths, (self._selected, paths)
        listings: dict[str, set[str]] = {}

        def listing(directory: str) -> set[str]:
            if directory not in listings:
                listings[directory] = set(facts.get(directory + "/", ()))
            return listings[directory]

        for path in [path for path, blob in changes.items() if blob is None and path in files]:
            del files[path]
            while path:
                del facts[path]
                path, _, name = path.rpartition("/")
                listing(path).discard(name)
                if listings[path]:
                    break
        for path, blob in changes.items():
            if blob is not None:
                is_new = path not in facts
                files[path] = facts[path] = blob
                while is_new:
                    path, _, name = path.rpartition("/")
                    listing(path).add(name)
                    is_new = path not in facts
                    facts[path] = DIRECTORY
        for directory, names in listings.items():
            if names or not directory:
                facts[directory + "/"] = tuple(sorted(names))
            else:
                facts.pop(directory + "/", None)
        return other

    def differences(self, other: Snapshot) -> frozenset[str]:
        """The paths of the files that are added, removed or changed."""
        known = self._differences.get(other._version, other._differences.get(self._version))
        if known is None:
            known = frozenset(path for path, _ in self.files.items() ^ other.files.items())
        return known

    def changes_since(self, other: Snapshot) -> Changes:
        """What a build could find different here. The cost grows with the `differences`."""
        if self._compared is None or self._compared[0] is not other._version:
            files, asked = self.differences(other), set()
            for path in files:
                while path and path not in asked:
                    asked.add(path)
                    path = path.rpartition("/")[0]
                    asked.add(path + "/")
            answers = (path for path in asked if self._facts.get(path) != other._facts.get(path))
            self._compared = other._version, Changes(files, frozenset(answers))
        return self._compared[1]

    def select(self, wanted: Selection) -> _Files:
        """The sorted items of `files` whose path passes a test."""
        if self._recorder:
            self._recorder.selections.add(wanted)
        return self._selection(wanted)

    def holds(self, blob: str) -> bool:
        """Whether any file has this content."""
        if self._blob_ids is None:
            self._blob_ids = frozenset(self.files.values())
        return blob in self._blob_ids

    def blob(self, path: str) -> str | None:
        found: str | None = self._ask(path)
        return None if found in _NOT_A_BLOB else found

    def use(self, path: str) -> File | None:
        if not (blob := self.blob(path)):
            return None
        if self._recorder:
            self._recorder.used.add(path)
        return File(path, blob, self.pin)

    def examine(self, path: str = "") -> None:
        """Records that a build hashes, copies or tests the values of a file, or of any file."""
        if self._recorder:
            self._recorder.paths.add(EXAMINED + path)

    def is_directory(self, path: str) -> bool:
        return self._ask(path) is DIRECTORY

    def entries(self, directory: str) -> tuple[str, ...]:
        return self._ask(directory + "/") or ()

    def unreadable(self, path: str) -> str | None:
        while path:
            if found := self._ask(path):
                return "a submodule" if found == SUBMODULE else None
            path = path.rpartition("/")[0]
        return None

    def read(self, blob: str) -> bytes:
        return self.blobs.read(blob)

    def origin(self, path: str) -> str:
        return path

    def derive(self, blob: str, function: Callable[[bytes], T]) -> T:
        return self.memory.get((function, blob), lambda: function(self.blobs.read(blob)))

    def prefetch(self, blobs: Iterable[str], function: Callable[[bytes], object]) -> None:
        """Fetches in one batch the blobs that `derive` has not yet given to `function`."""
        self.blobs.prefetch([blob for blob in blobs if (function, blob) not in self.memory])

    def record(self, build: Callable[[], T], apart: bool = False) -> tuple[T, Reads]:
        """The result of `build()`, and what it read from this snapshot through any view.

        A recording around this one gets those reads too, unless they are kept `apart`.
        """
        outer = self._recorder
        recorder = self._recorder = Recorder()
        try:
            result = build()
        finally:
            self._recorder = outer
            reads = recorder.finish()
            if outer and not apart:
                outer.include(reads)
        return result, reads

    def remember(self, key: Hashable, build: Callable[[], T]) -> T:
        known: list[_Result] = self.memory.get((self.identity, key), list)
        result: T
        for index, (reads, answers, result, held_for) in enumerate(known):
            if held_for is self._version or self._answers(reads) == answers:
                known[index] = reads, answers, result, self._version
                if self._recorder:
                    self._recorder.include(reads)
                return result
        result, reads = self.record(build)
        known.insert(0, (reads, self._answers(reads), result, self._version))
        del known[_RESULTS_PER_KEY:]
        return result

    def _ask(self, question: str) -> Any:
        if self._recorder:
            self._recorder.paths.add(question)
        return self._facts.get(question)

    def _selection(self, wanted: Selection) -> _Files:
        if wanted not in self._selected:
            self._selected[wanted] = self._search(wanted)
        return self._selected[wanted]

    def _search(self, wanted: Selection) -> _Files:
        earlier, changed = self._inherited
        if wanted not in earlier:
            return tuple(sorted((path, self.files[path]) for path in filter(wanted, self.files)))
        if not (paths := set(filter(wanted, changed))):
            return earlier[wanted]
        found = [each for each in earlier[wanted] if each[0] not in paths]
        found += [(path, self.files[path]) for path in paths if path in self.files]
        return tuple(sorted(found))

    def _answers(self, reads: Reads) -> list[Any]:
        return [*map(self._facts.get, reads.paths), *map(self._selection, reads.selections)]
