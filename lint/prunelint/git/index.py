"""Reads the index, and keeps Git from running filters or writing objects while it does."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from prunelint.errors import InputError
from prunelint.git.changes import RAW_WITH_SUBMODULES, parse_changes
from prunelint.git.command import Git, encode
from prunelint.words import listing


def staged_changes(git: Git, head: str | None, algorithm: str) -> dict[str, str | None]:
    """The changes from HEAD to the index."""
    options = ("--cached", "--ita-invisible-in-index", *RAW_WITH_SUBMODULES)
    start = head or object_id(algorithm, b"tree", b"")
    changes = parse_changes(ask_index(git, "diff-index", *options, start, "--"))
    if conflicts := [change.path for change in changes if change.in_conflict]:
        raise InputError(
            f"The index has unresolved conflicts, in {listing(conflicts)}.",
            "Resolve them and `git add` the files, or name commits: `prunelint check A..B`.",
        )
    return {change.path: change.new for change in changes}


def ask_index(git: Git, *args: str, stdin: bytes = b"") -> Iterator[str]:
    """The NUL-terminated fields that a command which reads the index prints."""
    with _writes_set_aside(git) as variables:
        variables |= {"GIT_LITERAL_PATHSPECS": "1", **_without_filters(git)}
        return iter(git.run(*args, stdin=stdin, env=variables).split("\0")[:-1])


def object_id(algorithm: str, kind: bytes, content: bytes) -> str:
    """The id that Git gives to an object of this kind and content."""
    digest = hashlib.new(algorithm, b"%s %d\0" % (kind, len(content)), usedforsecurity=False)
    digest.update(content)
    return digest.hexdigest()


def _without_filters(git: Git) -> dict[str, str]:
    """The environment that turns off Git's clean filters.

    Git passes a file through its filter when its timestamp is too close to the index's.
    """
    drivers = {key.rpartition(".")[0] for key in git.settings if key.startswith("filter.")}
    keys = [f"{name}.{key}" for name in drivers for key in ("clean", "process", "required")]
    return git.overriding(dict.fromkeys(keys, ""))


@contextmanager
def _writes_set_aside(git: Git) -> Iterator[dict[str, str]]:
    """The environment that sends Git's object writes to a temporary directory.

    Git writes trees when it expands a sparse index.
    """
    if not git.is_on("core.sparsecheckout"):
        yield {}
        return
    import tempfile

    objects = git.directory / git.run("rev-parse", "--git-path", "objects").removesuffix("\n")
    with tempfile.TemporaryDirectory(prefix="prunelint-") as scratch:
        Path(scratch, "info").mkdir()
        Path(scratch, "info", "alternates").write_bytes(encode(f"{objects.resolve()}\n"))
        yield {"GIT_OBJECT_DIRECTORY": scratch}
