"""Read-only file trees for builds, and a cache of build results keyed by the files they read.

Paths are relative and normalised, with forward slashes. The top of a tree is the empty string.
"""

from __future__ import annotations

import copy
import posixpath
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple, Protocol, TypeVar

from prunelint.reads import Reads, Recorder, Selection

T = TypeVar("T")

# What stands at a path, where it is not the id of a regular file's blob.
DIRECTORY = "<directory>"
SYMLINK = "<symlink>"
SUBMODULE = "<submodule>"
_NOT_A_BLOB = frozenset({DIRECTORY, SYMLINK, SUBMODULE})

_RESULTS_PER_KEY = 3


class FileTooLarge(Exception):
    """A blob is over `limits.FILE_BYTES`, and was not read."""


class File(NamedTuple):
    """A regular file, by its path in the repository that it comes from."""

    path: str
    blob: str
    pin: str = ""
    """Where it is from, such as a tag. Empty for a file of the revision being built."""


class Caveat(NamedTuple):
    """A reason why a tree may differ from the artifact that Flux really makes."""

    subject: str
    """Its name, which is the same at any revision."""
    message: str
    signatures: frozenset[str] = frozenset()
    """Strings that stand in for what is unknown. If one disappears, a file may have too."""


class Tree(Protocol):
    """A read-only tree of files, such as a revision or an artifact. A build reads nothing else."""

    @property
    def identity(self) -> Hashable:
        """A cache key that tells this tree from other views of the same revision."""

    @property
    def snapshots(self) -> tuple[Snapshot, ...]:
        """The snapshots that its files come from."""

    @property
    def caveats(self) -> tuple[Caveat, ...]: ...

    def use(self, path: str) -> File | None:
        """The regular file at a path, if any, which is recorded as an input of the build."""

    def blob(self, path: str) -> str | None:
        """The id of a regular file's content. A symlink has none: Flux leaves those out."""

    def is_directory(self, path: str) -> bool: ...

    def entries(self, directory: str) -> tuple[str, ...]:
        """The sorted names in a directory."""

    def unreadable(self, path: str) -> str | None:
        """Why the path's content is not available, such as "a submodule", or None."""

    def read(self, blob: str) -> bytes:
        """A blob's bytes. Raises FileTooLarge."""

    def origin(self, path: str) -> str:
        """The repository path that a path in this tree comes from."""

    def derive(self, blob: str, function: Callable[[bytes], T]) -> T:
        """`function(content)`, computed once for each blob."""

    def remember(self, key: Hashable, build: Callable[[], T]) -> T:
        """The result of `build()`, reused while every path that it read is unchanged.

        `key` must hold every other input of the build.
        """


class Blobs(Protocol):
    """A store of file contents, by blob id."""

    def read(self, blob: str) -> bytes:
        """A blob's bytes. Raises FileTooLarge."""

    def prefetch(self, blobs: Iterable[str]) -> None:
        """Fetch in one batch blobs that are about to be read."""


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


class Snapshot:
    """The files of one revision, as a Tree. It records the paths that each cached build reads.

    A build may also draw on pinned snapshots. Their content is part of its cache key instead.
    """

    caveats: tuple[Caveat, ...] = ()

    def __init__(self, blobs: Blobs, memory: Memory) -> None:
        """An empty snapshot; `changed` makes the others."""
        self.blobs = blobs
        self.memory = memory
        self.files: dict[str, str] = {}
        """Every path but directories, with its blob id, SYMLINK or SUBMODULE.

        Reading this is not recorded, so a build must use `select`.
        """
        self.pin = ""
        self.identity: Hashable = "snapshot"
        # `files`, plus DIRECTORY at each directory and its listing at its path and a slash.
        self._facts: dict[str, Any] = {"": DIRECTORY, "/": ()}
        self._selected: dict[Selection, tuple[tuple[str, str], ...]] = {}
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
        files = other.files = self.files.copy()
        facts = other._facts = self._facts.copy()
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

    def differences(self, other: Snapshot) -> set[str]:
        """The paths of the files that are added, removed or changed."""
        return {path for path, _ in self.files.items() ^ other.files.items()}

    def select(self, wanted: Selection) -> tuple[tuple[str, str], ...]:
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
        """Fetch in one batch those of the blobs that `derive` has not yet given to `function`."""
        self.blobs.prefetch([blob for blob in blobs if (function, blob) not in self.memory])

    def record(self, build: Callable[[], T]) -> tuple[T, Reads]:
        """The result of `build()`, and what it read from this snapshot through any view."""
        outer = self._recorder
        recorder = self._recorder = Recorder()
        try:
            result = build()
        finally:
            self._recorder = outer
            reads = recorder.finish()
            if outer:
                outer.include(reads)
        return result, reads

    def remember(self, key: Hashable, build: Callable[[], T]) -> T:
        known: list[tuple[Reads, list[Any], T]] = self.memory.get((self.identity, key), list)
        for reads, answers, result in known:
            if self._answers(reads) == answers:
                if self._recorder:
                    self._recorder.include(reads)
                return result
        result, reads = self.record(build)
        known.insert(0, (reads, self._answers(reads), result))
        del known[_RESULTS_PER_KEY:]
        return result

    def differs_in(self, reads: Reads, other: Snapshot, changed: Iterable[str]) -> bool:
        """Whether anything in `reads` is different in another snapshot.

        `changed` is the `differences` between the two. The cost grows with it, not with `reads`.
        """
        for path in changed:
            if any(wanted(path) for wanted in reads.selections):
                return True
            while path:
                parent = path.rpartition("/")[0]
                for asked in (path, parent + "/"):
                    if asked in reads.paths and self._facts.get(asked) != other._facts.get(asked):
                        return True
                path = parent
        return False

    def _ask(self, question: str) -> Any:
        if self._recorder:
            self._recorder.paths.add(question)
        return self._facts.get(question)

    def _selection(self, wanted: Selection) -> tuple[tuple[str, str], ...]:
        if wanted not in self._selected:
            found = [(path, self.files[path]) for path in filter(wanted, self.files)]
            self._selected[wanted] = tuple(sorted(found))
        return self._selected[wanted]

    def _answers(self, reads: Reads) -> list[Any]:
        return [*map(self._facts.get, reads.paths), *map(self._selection, reads.selections)]


def join(directory: str, relative: str) -> str | None:
    """The normalised path, or None if it leaves the tree."""
    path = posixpath.normpath(f"{directory or '.'}/{relative}")
    if path == ".." or path.startswith("../"):
        return None
    return "" if path == "." else path


def clean(path: str) -> str:
    """The normalised path: `./a/` and `/a` become `a`. As in Flux, `..` stops at the top."""
    return posixpath.normpath("/" + path.lstrip("/")).lstrip("/")


def is_under(path: str, directory: str) -> bool:
    """Whether `path` is `directory` or lies within it."""
    return not directory or path == directory or path.startswith(directory + "/")


def is_hidden(path: str) -> bool:
    """Whether any name in the path starts with a dot."""
    return "/." in f"/{path}"


def files_under(tree: Tree, directory: str) -> Iterator[tuple[str, str]]:
    """The path and blob of every file, at any depth."""
    pending = [directory]
    while pending:
        parent = pending.pop()
        for name in tree.entries(parent):
            path = f"{parent}/{name}" if parent else name
            if blob := tree.blob(path):
                yield path, blob
            elif tree.is_directory(path):
                pending.append(path)


def name_matches(name: str, pattern: str) -> bool:
    """Whether a name matches a shell pattern. A hidden name needs a pattern with the dot."""
    visible = pattern.startswith(".") or not name.startswith(".")
    return name == pattern or (visible and fnmatchcase(name, pattern))


def matching_directories(tree: Tree, pattern: str) -> list[str]:
    """The directories that match a shell pattern such as `clusters/*`."""
    found = [""]
    for part in filter(None, pattern.split("/")):
        found = [
            path
            for parent in found
            for name in tree.entries(parent)
            if name_matches(name, part) and tree.is_directory(path := clean(f"{parent}/{name}"))
        ]
    return found
