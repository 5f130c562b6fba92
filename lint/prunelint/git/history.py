"""Reads commits from one `git log`, whatever the user's settings for it are."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from prunelint.files import Snapshot
from prunelint.git.changes import RAW_WITH_SUBMODULES, FileChange, parse_change
from prunelint.git.command import Git, encode

_PLAIN = ("-z", "--no-show-signature", "--no-notes", "--no-color", "--encoding=UTF-8")
_FIRST_PARENT_CHANGES = ("--first-parent", "-m", "--root", f"-O{os.devnull}", *RAW_WITH_SUBMODULES)


class Commit(NamedTuple):
    """A commit, or several that arrived together, with the files before and after it."""

    id: str
    parent: str | None
    date: str
    """The day on which it was committed, as 2027-03-01."""
    author: str
    subject: str
    before: Snapshot
    after: Snapshot
    changed: frozenset[str]
    may_join: int = 0
    """How many of the commits before it may have reached the branch in the same push."""


class Message(NamedTuple):
    """A commit's message, with its place in history."""

    id: str
    parents: list[str]
    text: str


class LogEntry(NamedTuple):
    """A commit as `git log` prints it."""

    id: str
    parents: list[str]
    date: str
    author: str
    subject: str
    message: str
    changes: list[FileChange]


def span(tip: str, since: str | None) -> list[str]:
    """The arguments that select `since..tip`. Both are commit ids."""
    return [tip, f"^{since}", "--"] if since else [tip, "--"]


def first_parent_log(git: Git, *selection: str) -> Iterator[LogEntry]:
    """The selected first-parent commits, each with the paths that it changed."""
    return log(git, *_FIRST_PARENT_CHANGES, *selection)


def log(git: Git, *selection: str) -> Iterator[LogEntry]:
    layout = ("--date=short", "--format=%H%x00%P%x00%cd%x00%an%x00%s%x00%B")
    fields = git.fields("log", *_PLAIN, *layout, *selection)
    entry = None
    for field in fields:
        if entry and field.startswith((":", "\n:")):
            entry.changes.append(parse_change(field, next(fields)))
            continue
        if entry:
            yield entry
        parents, date, author, subject, message = [_printable(next(fields)) for _ in range(5)]
        entry = LogEntry(field, parents.split(), date, author, subject, message, [])
    if entry:
        yield entry


def records(git: Git, layout: str, *selection: str) -> Iterator[list[str]]:
    """For each selected commit, the fields of a `--format` that has `%x00` between them."""
    fields = map(_printable, git.fields("log", *_PLAIN, "--date=short", layout, *selection))
    for first in fields:
        yield [first, *islice(fields, layout.count("%x00"))]


def diffs(git: Git, pairs: Sequence[tuple[str | None, str]]) -> list[list[FileChange]]:
    """The changes from each commit to its partner, from one process. None is the empty tree."""
    lines = "".join(f"{new} {old}\n" if old else f"{new}\n" for old, new in pairs)
    options = ("--stdin", "-r", "--root", "--always", f"-O{os.devnull}", *RAW_WITH_SUBMODULES)
    fields = iter(git.run("diff-tree", *options, stdin=lines.encode()).split("\0")[:-1])
    found: list[list[FileChange]] = []
    for field in fields:
        if field.startswith(":"):
            found[-1].append(parse_change(field, next(fields)))
        else:
            found.append([])
    return found


def _printable(text: str) -> str:
    """The text with bytes that are not UTF-8 replaced. Only paths need to keep those."""
    return text if text.isascii() else encode(text).decode("utf-8", "replace")
