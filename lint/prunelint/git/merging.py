"""Merges two snapshots as Git would, without writing to the repository or running its drivers."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from pathlib import Path

from prunelint.files import SUBMODULE, SYMLINK, FileTooLarge, Snapshot
from prunelint.git.changes import parse_listing
from prunelint.git.command import Git, GitFailed, encode
from prunelint.git.objects import Objects
from prunelint.git.repository import Repository
from prunelint.words import listing

_USAGE = 129


class NotMerged(Exception):
    """Two snapshots that could not be merged. The message says why."""


def merge(repository: Repository, base: Snapshot, target: Snapshot, branch: Snapshot) -> Snapshot:
    """`target`, with what `branch` changed since `base`. Raises NotMerged."""
    theirs, ours = base.differences(target), base.differences(branch)
    changes = {path: branch.files.get(path) for path in ours}
    both = {p for p in ours & theirs if not changes[p] or changes[p] != target.files.get(p)}
    if both:
        paths = set(both)
        for side, changed in ((target, theirs), (branch, ours)):
            if not both <= side.files.keys():  # what this side lacks, it may have renamed
                paths.update(p for p in changed if p not in base.files or p not in side.files)
        try:
            merged = _merged_by_git(repository, (base, target, branch), paths)
        except FileTooLarge:
            raise NotMerged("a file that takes part is too large") from None
        changes |= dict.fromkeys(paths) | merged
    if clashes := [p for p in changes if changes[p] and _is_in_the_way(p, target, changes)]:
        raise _conflict(clashes)
    return target.changed(changes)


def _is_in_the_way(path: str, target: Snapshot, changes: dict[str, str | None]) -> bool:
    """Whether the merge would have a file and a directory of one name, at or above `path`."""
    if target.is_directory(path) and any(
        name.startswith(f"{path}/") and changes.get(name, blob)
        for name, blob in target.files.items()
    ):
        return True
    while path := path.rpartition("/")[0]:
        if changes.get(path, target.files.get(path)):
            return True
    return False


def _merged_by_git(
    repository: Repository, sides: tuple[Snapshot, Snapshot, Snapshot], paths: Collection[str]
) -> dict[str, str | None]:
    """The merge of these paths, made in a scratch repository with no settings or attributes."""
    import tempfile

    with tempfile.TemporaryDirectory(prefix="prunelint-") as scratch:
        git = Git(Path(scratch), isolated=True)
        git.run("init", "--quiet", "--bare", "--template=")
        git.run("fast-import", "--quiet", stdin=b"".join(_commits(sides, paths)))
        # With only some of its files here, a directory would look renamed when it is not.
        env = git.overriding({"merge.directoryRenames": "false"})
        options = ("--write-tree", "-z", "--name-only", "--no-messages")
        try:
            output = git.run("merge-tree", *options, "side1", "side2", env=env, also=(1,))
        except GitFailed as failure:
            if failure.status == _USAGE or "--write-tree" in failure.complaint:
                raise NotMerged("both change the same files, which needs Git 2.38") from None
            raise
        tree, *conflicts = output.split("\0")[:-1]
        if conflicts:
            raise _conflict(conflicts)
        try:
            objects = Objects(git)
            files = parse_listing(git.fields("ls-tree", "-r", "-z", tree))
            return {p: blob and _kept(repository, objects.read(blob)) for p, blob in files.items()}
        finally:
            git.close()


def _commits(sides: tuple[Snapshot, ...], paths: Collection[str]) -> Iterator[bytes]:
    """The input for `git fast-import`: a commit for each side, with the first as their parent."""
    for number, side in enumerate(sides):
        files = {path: side.files[path] for path in sorted(paths) if path in side.files}
        side.blobs.prefetch(files.values())
        yield b"commit refs/heads/side%d\ncommitter <> %d +0000\ndata 0\n" % (number, number)
        yield b"from refs/heads/side0\ndeleteall\n" if number else b""
        for path, blob in files.items():
            content = _stand_in(blob) if blob in (SYMLINK, SUBMODULE) else side.read(blob)
            quoted = b"".join(b"\\%03o" % byte for byte in encode(path))
            yield b'M 100644 inline "%s"\ndata %d\n%s\n' % (quoted, len(content), content)


def _stand_in(entry: str) -> bytes:
    """The content that stands for a symlink or a submodule, whose target is never read."""
    return b"\0prunelint\0" + entry.encode()


def _kept(repository: Repository, content: bytes) -> str:
    special = (entry for entry in (SYMLINK, SUBMODULE) if content == _stand_in(entry))
    return next(special, None) or repository.keep(content)


def _conflict(paths: Collection[str]) -> NotMerged:
    return NotMerged(f"they conflict in {listing(sorted(paths))}")
