"""Adds entries to the files of a working tree, and keeps every byte that they hold."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from prunelint.edits import splices
from prunelint.edits.apply import apply
from prunelint.edits.document import Document
from prunelint.edits.records import Append, Refused
from prunelint.edits.style import Style
from prunelint.edits.text import Encoding
from prunelint.edits.values import get, put
from prunelint.errors import InputError
from prunelint.manifests.place import Place
from prunelint.manifests.reader import parse

_NEW_FILE = Style(indent=2, list_indent=2, is_json=False)


def read(top: Path, path: str) -> bytes:
    """The content of a file that is to be edited, which is empty if there is no such file."""
    file = top / path
    if file.resolve() != top.resolve() / path:
        raise InputError(
            f"{path} is a link, or is in a linked folder, and links are not followed.",
            "Put the file itself there, and run again.",
        )
    try:
        return file.read_bytes()
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.", "Nothing changed.") from None


def write(top: Path, path: str, content: bytes) -> None:
    """Replaces a file in one step, so that a full disk or Ctrl-C loses nothing of it."""
    file = top / path
    draft = file.with_name(f"{file.name}.{os.getpid()}.tmp")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as output:
            try:
                output.write(content)
                output.flush()
                if file.exists():
                    draft.chmod(file.stat().st_mode)
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}.", "It is as it was. Run again after."
        ) from None


def extended(path: str, content: bytes, lists: Mapping[str, Sequence[Any]]) -> bytes:
    """The file with more items in these top-level lists. A missing list is created."""
    try:
        for key, items in lists.items():
            content = _extended(Place(path, "", 0, (key,)), content, items) if items else content
    except Refused as refusal:
        if b"\r" in content and b"\n" not in content:
            cause = f"{path} cannot be edited: its lines end in a carriage return alone."
            next_step = "Nothing changed. Save it with LF or CRLF line ends, and run again."
            raise InputError(cause, next_step) from None
        raise InputError(
            f"{path} cannot be edited: {refusal}.",
            f"Nothing changed. Mend that and run again, or add to `{key}` by hand.",
        ) from None
    return content


def with_lines(content: bytes, lines: Iterable[str]) -> bytes:
    """The file with more lines at its end, in its own encoding and line ending."""
    codec = Encoding.of(content).codec
    newline, crlf = "\n".encode(codec), "\r\n".encode(codec)
    ending = crlf if crlf in content else newline
    is_open = content != Encoding.of(content).mark and not content.endswith(newline)
    return content + ending * is_open + b"".join(line.encode(codec) + ending for line in lines)


def _extended(place: Place, content: bytes, items: Sequence[Any]) -> bytes:
    parsed = parse(content)
    if not parsed.documents and not parsed.error:  # at most comments
        return with_lines(content, _NEW_FILE.block({str(place.keys[0]): list(items)}))
    first, *rest = items
    content = apply(content, Append(place, first))
    if not rest:
        return content
    # One splice for the others, as each edit parses the whole file.
    document = Document(content, 0)
    outline = document.outline
    meant = put(document.data, place.keys, [*get(document.data, place.keys), *rest])
    node = document.nodes(outline.follow(place.keys))[-1]
    return document.accept(splices.add(outline, Style.of(outline), node, rest), meant, place.keys)
