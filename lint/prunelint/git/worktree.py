"""What `git add --all` would change in the index, worked out without running any filter."""

from __future__ import annotations

import os
import stat
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from prunelint import limits
from prunelint.errors import InputError
from prunelint.files import SUBMODULE, SYMLINK, FileTooLarge, Snapshot
from prunelint.git.changes import RAW, parse_changes
from prunelint.git.command import Git, encode
from prunelint.git.index import ask_index, object_id
from prunelint.git.objects import Objects

_ATTRIBUTES = ("text", "eol", "working-tree-encoding")
_NO_VALUE = ("unspecified", "unset", "set", "")


class _Conversion(NamedTuple):
    """What Git does to a file on its way into the index."""

    encoding: str | None
    line_ends: bool
    only_if_text: bool


def unstaged(
    git: Git, top: Path, index: Snapshot, objects: Objects, algorithm: str
) -> dict[str, str | None]:
    """The changes from the index to the disk. `objects` learns how to read the new blobs."""
    changes = _touched(git, top)
    files = [path for path, entry in changes.items() if entry not in (None, SYMLINK, SUBMODULE)]
    for path, attributes in _attributes(git, top, files).items():
        staged = index.blob(path)
        try:
            content = _read(top / path)
        except FileTooLarge:
            blob = changes[path] = f"<too large: {path}>"
            objects.on_disk[blob] = partial(_read, top / path)
            continue
        conversion = _conversion(git, attributes)
        if conversion.only_if_text and b"\r\n" in content and _has_crlf(index, staged):
            conversion = conversion._replace(line_ends=False)
        blob = changes[path] = object_id(algorithm, b"blob", _convert(content, conversion))
        if blob != staged:
            objects.on_disk[blob] = partial(_read_converted, top / path, conversion)
    return changes


def _touched(git: Git, top: Path) -> dict[str, str | None]:
    """The paths that are new or may have changed. A regular file's id is not known yet."""
    tracked = ask_index(git, "diff-files", *RAW, "--ignore-submodules=dirty")
    touched = {change.path: change.new for change in parse_changes(tracked)}
    new = ("ls-files", "-z", "--others", "--exclude-standard", "--full-name", "--", str(top))
    for path in ask_index(git, *new):
        touched[path.rstrip("/")] = SUBMODULE if path.endswith("/") else ""
    for path, entry in touched.items():
        if entry not in (None, SYMLINK, SUBMODULE):
            with suppress(OSError):  # reading it will say what is wrong
                mode = (top / path).lstat().st_mode
                if not stat.S_ISREG(mode):
                    touched[path] = SYMLINK if stat.S_ISLNK(mode) else None
    return touched


def _attributes(git: Git, top: Path, paths: list[str]) -> dict[str, dict[str, str]]:
    if not paths:
        return {}
    request = encode("".join(f"{top / path}\0" for path in paths))
    fields = ask_index(git, "check-attr", "-z", "--stdin", *_ATTRIBUTES, stdin=request)
    values = islice(fields, 2, None, 3)  # each follows its path and its attribute's name
    return {path: {name: next(values) for name in _ATTRIBUTES} for path in paths}


def _conversion(git: Git, attributes: Mapping[str, str]) -> _Conversion:
    text, named = attributes["text"], attributes["working-tree-encoding"]
    encoding = None if named in _NO_VALUE else named.upper().replace("LE-BOM", "")
    if text == "set" or (text == "unspecified" and attributes["eol"] in ("lf", "crlf")):
        return _Conversion(encoding, line_ends=True, only_if_text=False)
    automatic = text == "auto" or (text != "unset" and git.is_on("core.autocrlf"))
    return _Conversion(encoding, line_ends=automatic, only_if_text=automatic)


def _has_crlf(index: Snapshot, blob: str | None) -> bool:
    """Whether the staged file has CRLF line ends, in which case Git leaves them alone."""
    with suppress(FileTooLarge):
        return blob is not None and b"\r\n" in index.read(blob)
    return False


def _convert(content: bytes, conversion: _Conversion) -> bytes:
    if conversion.encoding:
        with suppress(LookupError, ValueError):
            content = content.decode(conversion.encoding).encode()
    if not conversion.line_ends:
        return content
    converted = content.replace(b"\r\n", b"\n")
    is_binary = b"\0" in converted or b"\r" in converted
    return content if conversion.only_if_text and is_binary else converted


def _read_converted(path: Path, conversion: _Conversion) -> bytes:
    return _convert(_read(path), conversion)


def _read(path: Path) -> bytes:
    try:
        with open(path, "rb", opener=_open_without_following) as file:
            if os.fstat(file.fileno()).st_size > limits.FILE_BYTES:
                raise FileTooLarge(path)
            return file.read()
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {error.strerror}.",
            "Make it readable, have Git ignore it, or check a commit or --staged instead.",
        ) from None


def _open_without_following(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0))
