"""The artifact of a source, as a lazy view of a tree.

A view never caches reads of the underlying tree, which must see them to record a build's inputs.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from itertools import islice
from posixpath import basename, dirname

from prunelint import limits
from prunelint.errors import InputError
from prunelint.files import Caveat, File, FileTooLarge, T, Tree, clean
from prunelint.flux import globs
from prunelint.flux.sources.copies import Copy, Mount, Mounted, child, mount_for
from prunelint.flux.sources.sourceignore import Pattern, Rules, read_patterns

IGNORE_PATTERNS = 2_000
IGNORE_CHARACTERS = 256 * 2**10

NO_ARTIFACT: Tree = Mounted(())


def ignoring(
    tree: Tree,
    spec_ignore: str | None,
    ignore_files: tuple[str, ...],
    caveats: tuple[Caveat, ...] = (),
) -> Tree:
    """The tree without what `.sourceignore`, `spec.ignore` or Flux's default list excludes."""
    texts = [
        (_ignore_text(tree, path), dirname(path))
        for path in sorted(ignore_files, key=lambda path: path.split("/")[:-1])
    ]
    texts.append((spec_ignore or "", ""))
    every = (pattern for text, directory in texts for pattern in read_patterns(text, directory))
    patterns = tuple(islice(every, IGNORE_PATTERNS + 1))
    if len(patterns) > IGNORE_PATTERNS or sum(len(text) for text, _ in texts) > IGNORE_CHARACTERS:
        raise InputError(
            f"A source's .sourceignore files and spec.ignore are over the limit of "
            f"{IGNORE_PATTERNS} patterns or {IGNORE_CHARACTERS >> 10} KiB.",
            "Ignore whole directories, or use wildcards.",
        )
    return _Ignoring(tree, patterns, caveats)


def subfolder(tree: Tree, directory: str) -> Tree:
    """One directory of the tree, as a tree of its own."""
    directory = clean(directory)
    return _artifact([Mount(tree, directory, "")]) if directory else tree


def sparse(tree: Tree, directories: tuple[str, ...]) -> Tree:
    """The tree limited to the directories of `spec.sparseCheckout`, if there are any.

    Each must exist. go-git then keeps every path that starts with it: `web` brings `web-admin`.
    """
    mounts = []
    for directory in directories:
        mounts.append(Mount(tree, clean(directory), clean(directory)))
        parent, _, start = clean(directory).rpartition("/")
        if start and not directory.endswith("/"):
            mounts.append(Mount(tree, parent, parent, (f"{globs.escaped(start)}*",)))
    return _artifact(mounts) if mounts else tree


def including(tree: Tree, includes: Sequence[tuple[Tree | None, str, str]]) -> Tree:
    """The tree with each (tree, fromPath, toPath) of `spec.include`. None is a foreign source."""
    mounts = [Mount(other, clean(source), clean(target)) for other, source, target in includes]
    return _artifact([Mount(tree, "", ""), *mounts]) if mounts else tree


def assembled(copies: Sequence[Copy], caveats: tuple[Caveat, ...] = ()) -> Tree:
    """The artifact that an ArtifactGenerator makes. Later copies win."""
    mounts: list[Mount] = []
    for copy in copies:
        mounts.append(mount_for(copy, Mounted(mounts)))
    return _Ignoring(_artifact(mounts), (), caveats)


def _artifact(mounts: Sequence[Mount]) -> Tree:
    """The tree of these mounts. If one copies a missing path, there is no tree, not even a top."""
    return Mounted(mounts) if all(mount.finds_source() for mount in mounts) else NO_ARTIFACT


def _ignore_text(tree: Tree, path: str) -> str:
    blob = tree.blob(path)
    try:
        return tree.derive(blob, _decode) if blob else ""
    except FileTooLarge:
        raise InputError(
            f"{tree.origin(path)} is over the limit of {limits.FILE_BYTES >> 20} MiB for a file.",
            f"Check that this {basename(path)} holds only ignore patterns.",
        ) from None


def _decode(content: bytes) -> str:
    return content.decode("utf-8", "surrogateescape")


# Matching depends only on the patterns, so every revision and cluster shares the results.
_rules = lru_cache(maxsize=16)(Rules)


class _Ignoring:
    def __init__(
        self, tree: Tree, patterns: tuple[Pattern, ...], caveats: tuple[Caveat, ...]
    ) -> None:
        self.identity = ("ignoring", patterns, caveats, tree.identity)
        self.caveats = tree.caveats + caveats
        self.snapshots = tree.snapshots
        self._tree = tree
        self._rules = _rules(patterns)
        self._is_ignored = self._rules.ignores

    def blob(self, path: str) -> str | None:
        return None if self._is_ignored(path, False) else self._tree.blob(path)

    def use(self, path: str) -> File | None:
        return None if self._is_ignored(path, False) else self._tree.use(path)

    def is_directory(self, path: str) -> bool:
        return self._tree.is_directory(path) and self._keeps_directory(path)

    def entries(self, directory: str) -> tuple[str, ...]:
        names = self._tree.entries(directory)
        return tuple([name for name in names if self._keeps(child(directory, name))])

    def unreadable(self, path: str) -> str | None:
        if path and self._is_ignored(path, True) and not self._rules.may_take_back(path):
            return None
        return self._tree.unreadable(path)

    def read(self, blob: str) -> bytes:
        return self._tree.read(blob)

    def origin(self, path: str) -> str:
        return self._tree.origin(path)

    def derive(self, blob: str, function: Callable[[bytes], T]) -> T:
        return self._tree.derive(blob, function)

    def remember(self, key: Hashable, build: Callable[[], T]) -> T:
        return self._tree.remember((self.identity, key), build)

    def _keeps(self, path: str) -> bool:
        if not self._is_ignored(path, True) and not self._is_ignored(path, False):
            return True
        if self._tree.blob(path):
            return not self._is_ignored(path, False)
        return self._keeps_directory(path)

    def _keeps_directory(self, path: str) -> bool:
        """Whether the artifact has a directory. One whose files are all ignored is kept, empty."""
        if not path or not self._is_ignored(path, True):
            return True
        pending = [path]
        while pending:
            directory = pending.pop()
            if self._rules.may_take_back(directory):
                for name in self._tree.entries(directory):
                    inner = child(directory, name)
                    if not self._is_ignored(inner, self._tree.is_directory(inner)):
                        return True
                    pending.append(inner)
        return False
