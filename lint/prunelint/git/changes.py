"""Parses the output of Git's diff commands and of `ls-tree`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from prunelint.files import SUBMODULE, SYMLINK

RAW = ("--raw", "-z", "--no-renames", "--no-abbrev", "--no-ext-diff", "--no-textconv")
"""The options that make any of Git's diff commands print what `parse_change` reads."""
RAW_WITH_SUBMODULES = (*RAW, "--ignore-submodules=none")

_NOT_A_FILE = {"000000": None, "120000": SYMLINK, "160000": SUBMODULE}


class FileChange(NamedTuple):
    """One changed path in a diff.

    `old` and `new` are each a blob id, SYMLINK, SUBMODULE, or None where there is nothing.
    """

    path: str
    old: str | None
    new: str | None
    in_conflict: bool


def parse_change(header: str, path: str) -> FileChange:
    old_mode, new_mode, old, new, status = header.lstrip("\n:").split(" ")
    return FileChange(
        path, _NOT_A_FILE.get(old_mode, old), _NOT_A_FILE.get(new_mode, new), status == "U"
    )


def parse_changes(fields: Iterator[str]) -> list[FileChange]:
    return [parse_change(header, next(fields)) for header in fields]


def parse_listing(fields: Iterator[str]) -> dict[str, str | None]:
    """The files that `ls-tree -r -z` prints."""
    files = {}
    for field in fields:
        header, _, path = field.partition("\t")
        mode, _, blob = header.split(" ")
        files[path] = _NOT_A_FILE.get(mode, blob)
    return files
