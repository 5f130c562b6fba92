"""Read-only file trees for builds, and a cache of build results keyed by the files they read.

Paths are relative and normalised, with forward slashes. The top of a tree is the empty string.
"""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any, Protocol, TypeVar

T = TypeVar("T")

# What stands at a path, where it is not the id of a regular file's blob.
DIRECTORY = "<directory>"
SYMLINK = "<symlink>"
SUBMODULE = "<submodule>"
_NOT_A_BLOB = frozenset({DIRECTORY, SYMLINK, SUBMODULE})

_RESULTS_PER_KEY = 3


class FileTooLarge(Exception):
    """A blob is over `limits.FILE_BYTES`, and was not read."""


class Tree(Protocol):
    """A read-only tree of files, such as a revision or an artifact. A build reads nothing else."""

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
    """The files of one revision, as a Tree. It records the paths that each cached build reads."""

    def __init__(self, blobs: Blobs, memory: Memory) -> None:
        """An empty snapshot; `changed` makes the others."""
        self.blobs = blobs
        self.memory = memory
        self.files: dict[str, str] = {}
        """Every path but directories, with its blob id, SYMLINK or SUBMODULE."""
        # `files`, plus DIRECTORY at each directory and its listing at its path and a slash.
        self._facts: dict[str, Any] = {"": DIRECTORY, "/": ()}
        self._asked: set[str] = set()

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

    def blob(self, path: str) -> str | None:
        self._asked.add(path)
        found: str | None = self._facts.get(path)
        return None if found in _NOT_A_BLOB else found

    def is_directory(self, path: str) -> bool:
        self._asked.add(path)
        return self._facts.get(path) is DIRECTORY

    def entries(self, directory: str) -> tuple[str, ...]:
        self._asked.add(directory + "/")
        names: tuple[str, ...] = self._facts.get(directory + "/", ())
        return names

    def unreadable(self, path: str) -> str | None:
        while path:
            self._asked.add(path)
            if path in self._facts:
                return "a submodule" if self._facts[path] == SUBMODULE else None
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

    def remember(self, key: Hashable, build: Callable[[], T]) -> T:
        known: list[tuple[tuple[str, ...], tuple[Any, ...], T]] = self.memory.get(key, list)
        look_up = self._facts.get
        for questions, answers, result in known:
            if tuple(map(look_up, questions)) == answers:
                self._asked.update(questions)
                return result
        outer, self._asked = self._asked, set()
        try:
            result = build()
            questions = tuple(self._asked)
        finally:
            outer.update(self._asked)
            self._asked = outer
        known.insert(0, (questions, tuple(map(look_up, questions)), result))
        del known[_RESULTS_PER_KEY:]
        return result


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
