"""Reads commits from one `git log`, whatever the user's settings for it are."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

from prunelint.files import Snapshot
from prunelint.git.changes import RAW_WITH_SUBMODULES, Change, parse_change
from prunelint.git.command import Git, encode

_PLAIN = ("-z", "--no-show-signature", "--no-notes", "--no-color", "--encoding=UTF-8")
_FIRST_PARENT_CHANGES = ("--first-parent", "-m", "--root", f"-O{os.devnull}", *RAW_WITH_SUBMODULES)


class Commit(NamedTuple):
    id: str
    parent: str | None
    date: str
    """The day on which it was committed, as 2027-03-01."""
    author: str
    subject: str
    before: Snapshot
    after: Snapshot
    changed: frozenset[str]
    read_message: Callable[[], str]

    @property
    def message(self) -> str:
        """For a merge, also the messages of what it brings in. Asking for those runs Git."""
        return self.read_message()


class LogEntry(NamedTuple):
    id: str
    parents: list[str]
    date: str
    author: str
    subject: str
    message: str
    changes: list[Change]


def span(tip: str, since: str | None) -> list[str]:
    """The arguments that select `since..tip`. Both are commit ids."""
    return [tip, f"^{since}", "--"] if since else [tip, "--"]


def first_parent_log(git: Git, *selection: str) -> Iterator[LogEntry]:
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


def _printable(text: str) -> str:
    """A path must keep bytes that are not UTF-8; prose need not."""
    return text if text.isascii() else encode(text).decode("utf-8", "replace")
