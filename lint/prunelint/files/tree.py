"""A read-only tree of files, which is all that a build may read, and searches of one."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

from prunelint.files.paths import clean, name_matches

if TYPE_CHECKING:
    from prunelint.files.snapshot import Snapshot

T = TypeVar("T")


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
