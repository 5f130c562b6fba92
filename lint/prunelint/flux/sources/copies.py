"""Trees assembled from parts of other trees, for `spec.include` and ArtifactGenerators."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import islice, product, takewhile
from posixpath import basename
from typing import NamedTuple

from prunelint.files import File, Snapshot, T, Tree, clean, is_under
from prunelint.flux import globs
from prunelint.flux.sources.merging import merged_yaml

_WILDCARD = re.compile(r"[*?\[\]]")
_CHOICE = re.compile(r"\{([^{}]*)\}")
_SPELLINGS = 256
_JOINT = "+"  # between the ids of blobs, in the id of their merge


class Copy(NamedTuple):
    """An ArtifactGenerator's copy operation, without the `@alias/` and `@artifact/` prefixes."""

    tree: Tree | None
    """None for a foreign source."""
    source: str
    target: str
    """A final slash says that it is a directory."""
    exclude: tuple[str, ...] = ()
    merges: bool = False
    relative_excludes: bool = True


class Mount(NamedTuple):
    """A file or directory `source` of `tree`, shown at `target` in another tree."""

    tree: Tree | None
    source: str
    target: str
    select: tuple[str, ...] = ()
    """A pattern for each of the first levels below `source`."""
    exclude: tuple[str, ...] = ()
    merges: bool = False
    """Whether a file that it selects is merged into one that is there. Deeper files never are."""
    relative_excludes: bool = True
    """Whether `exclude` is matched from the top of `tree` and from `source`, as since Flux 2.9.

    Before, a selected path was matched from the top, and what lies in it from that path.
    """

    def finds_source(self) -> bool:
        """Whether there is anything to copy. An unreadable source is assumed to exist."""
        if self.tree is None or self.tree.unreadable(self.source):
            return True
        if self.select:
            return self._holds(self.tree, self.source, ())
        return self.tree.is_directory(self.source) or self.tree.blob(self.source) is not None

    def locate(self, path: str) -> str | None:
        """The path in `tree` that `path` maps to, existing or not. None if outside the mount."""
        if not is_under(path, self.target):
            return None
        relative = _below(path, self.target)
        names = tuple(relative.split("/")) if relative else ()
        if self.tree and (self.select or self.exclude) and not self._shows(self.tree, names):
            return None
        return child(self.source, relative)

    def merges_at(self, path: str) -> bool:
        relative = _below(path, self.target)
        return self.merges and len(relative.split("/") if relative else ()) == len(self.select)

    def _shows(self, tree: Tree, names: tuple[str, ...]) -> bool:
        if not all(map(globs.matches, self.select, names)):
            return False
        if len(names) < len(self.select):
            return self._holds(tree, child(self.source, "/".join(names)), names)
        depths = range(len(self.select) or 1, len(names) + 1)
        return not any(self._excludes(names[:depth]) for depth in depths)

    def _holds(self, tree: Tree, directory: str, names: tuple[str, ...]) -> bool:
        return any(self._shows(tree, (*names, name)) for name in tree.entries(directory))

    def _excludes(self, names: tuple[str, ...]) -> bool:
        whole = child(self.source, "/".join(names)).split("/")
        if not self.relative_excludes:
            return _is_excluded(self.exclude, list(names[len(self.select) :]) or whole)
        return _is_excluded(self.exclude, whole) or _is_excluded(self.exclude, list(names))


def mount_for(copy: Copy, so_far: Tree) -> Mount:
    """The mount for a copy, placed as source-watcher does, which is roughly as `cp -r` does."""
    tree, source, target = copy.tree, clean(copy.source), clean(copy.target)
    exclude = tuple(spelling for pattern in copy.exclude for spelling in _spellings(pattern))
    parts = source.split("/")
    fixed = list(takewhile(lambda part: not _WILDCARD.search(part), parts))
    if select := tuple(parts[len(fixed) :]):
        source = "/".join(fixed)
        # Only `directory/**` drops the directory. Other patterns keep the whole path.
        target = target if select == ("**",) else child(target, source)
        return Mount(tree, source, target, select, exclude, copy.merges, copy.relative_excludes)
    is_file = tree is not None and tree.blob(source) is not None
    if is_file and _is_excluded(exclude, parts):
        return Mount(tree, "", "", exclude=("*",))
    is_directory = tree is not None and not is_file
    if is_directory or not target or copy.target.endswith("/") or so_far.is_directory(target):
        target = child(target, basename(source))
    return Mount(tree, source, target, (), exclude, copy.merges, copy.relative_excludes)


class Mounted:
    """A Tree made of mounts. Later mounts override earlier ones, file by file."""

    def __init__(self, mounts: Iterable[Mount]) -> None:
        self._mounts = tuple(mounts)[::-1]
        self.identity: Hashable = tuple(
            (mount.tree.identity if mount.tree else None, *mount[1:]) for mount in self._mounts
        )
        trees = [mount.tree for mount in self._mounts if mount.tree]
        sources = dict.fromkeys(each for tree in trees for each in tree.snapshots)
        # The one that is not pinned comes first: it alone changes, so it records the reads.
        self.snapshots = tuple(sorted(sources, key=lambda each: each.pin))
        self.caveats = tuple(dict.fromkeys(each for tree in trees for each in tree.caveats))

    def use(self, path: str) -> File | None:
        files = [file for tree, at, _ in self._layers(path) if (file := tree.use(at))]
        if len(files) > 1:
            return File(files[0].path, _JOINT.join(file.blob for file in files), "a merge of files")
        return files[0] if files else None

    def blob(self, path: str) -> str | None:
        return _JOINT.join([blob for _, _, blob in self._layers(path)]) or None

    def is_directory(self, path: str) -> bool:
        return any(self._leading_to_targets(path)) or any(
            tree.is_directory(at) for tree, at in self._sources(path)
        )

    def entries(self, directory: str) -> tuple[str, ...]:
        names = set(self._leading_to_targets(directory))
        for mount in self._mounts:
            if mount.tree and (at := mount.locate(directory)) is not None:
                listed = mount.tree.entries(at)
                names.update(name for name in listed if mount.locate(child(directory, name)))
        return tuple(sorted(names))

    def unreadable(self, path: str) -> str | None:
        """Why a path is not fully known. A foreign source may add files to a local directory."""
        for mount in self._mounts:
            if (at := mount.locate(path)) is not None:
                reason = mount.tree.unreadable(at) if mount.tree else "copied from another source"
                if reason:
                    return None if self.blob(path) else reason
        return None

    def read(self, blob: str) -> bytes:
        if _JOINT in blob:
            return merged_yaml(map(self.read, blob.split(_JOINT)))
        return self._holder(blob).read(blob)

    def origin(self, path: str) -> str:
        sources = list(self._sources(path))
        for tree, at in sources:
            if tree.blob(at) or tree.is_directory(at):
                return tree.origin(at)
        return sources[0][0].origin(sources[0][1]) if sources else path

    def derive(self, blob: str, function: Callable[[bytes], T]) -> T:
        if _JOINT in blob:
            return self.snapshots[0].memory.get((function, blob), lambda: function(self.read(blob)))
        return self._holder(blob).derive(blob, function)

    def remember(self, key: Hashable, build: Callable[[], T]) -> T:
        if not self.snapshots:
            return build()
        return self.snapshots[0].remember((self.identity, key), build)

    def _holder(self, blob: str) -> Snapshot:
        """A snapshot that can read a blob. One from another clone has its own object store."""
        return next((each for each in self.snapshots[1:] if each.holds(blob)), self.snapshots[0])

    def _layers(self, path: str) -> list[tuple[Tree, str, str]]:
        """The tree, path and blob of the file at a path, then of each that is merged into it."""
        layers: list[tuple[Tree, str, str]] = []
        for mount in self._mounts:
            tree, at = mount.tree, mount.locate(path)
            if tree and at is not None and (blob := tree.blob(at)):
                layers.insert(0, (tree, at, blob))
                if not mount.merges_at(path):
                    break
        return layers

    def _sources(self, path: str) -> Iterator[tuple[Tree, str]]:
        for mount in self._mounts:
            if mount.tree and (at := mount.locate(path)) is not None:
                yield mount.tree, at

    def _leading_to_targets(self, directory: str) -> Iterator[str]:
        for mount in self._mounts:
            if mount.target != directory and is_under(mount.target, directory):
                yield _below(mount.target, directory).partition("/")[0]


def child(directory: str, relative: str) -> str:
    """Two paths joined, either of which may be empty."""
    return f"{directory}/{relative}" if directory and relative else directory or relative


def _below(path: str, directory: str) -> str:
    return path[len(directory) + 1 :] if directory else path


def _spellings(pattern: str) -> Iterator[str]:
    """`*.{md,txt}` as `*.md` and `*.txt`."""
    pieces = _CHOICE.split(pattern)
    choices = [piece.split(",") if index % 2 else [piece] for index, piece in enumerate(pieces)]
    return map("".join, islice(product(*choices), _SPELLINGS))


def _is_excluded(patterns: tuple[str, ...], names: list[str]) -> bool:
    return any(
        _fits(pattern.split("/"), names) if "/" in pattern else globs.matches(pattern, names[-1])
        for pattern in patterns
    )


def _fits(parts: list[str], names: list[str]) -> bool:
    """Whether a split path matches a split pattern, in which `**` is any number of names."""
    reached = {0}
    for part in parts:
        if part == "**" and reached:
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(names) and globs.matches(part, names[n])}
    return len(names) in reached
