"""The difference between two sets of files, as a patch for `git apply`."""

from __future__ import annotations

import re
import struct
import zlib
from base64 import b85encode
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher, unified_diff
from itertools import accumulate
from string import ascii_lowercase, ascii_uppercase

from prunelint.edits.text import lines_of
from prunelint.git.command import decode, encode
from prunelint.git.index import object_id

# Control characters, and bytes that are not UTF-8.
_NOT_TEXT = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]|\r(?!\n)")
_PLAIN_NAME = re.compile(r"[!#-\[\]-~]+")
# A line of a binary patch starts with the letter for its number of bytes.
_LENGTHS = ascii_uppercase + ascii_lowercase
_MOST_COPIED, _MOST_INSERTED = 0xFFFF, 0x7F


def patch(
    before: Mapping[str, bytes | None],
    after: Mapping[str, bytes | None],
    algorithm: str = "sha1",
    context: int = 3,
) -> str:
    """The patch from one set of files to another. A file that is None or left out does not exist.

    What a terminal could not safely show, such as UTF-16, becomes a binary patch. Only that needs
    `algorithm`, the repository's object format. A CRLF in the result must be written as it is.
    """
    return "".join(
        line
        for path in sorted(before.keys() | after.keys())
        if before.get(path) != after.get(path)
        for line in _file(path, before.get(path), after.get(path), algorithm, context)
    )


def _file(
    path: str, old: bytes | None, new: bytes | None, algorithm: str, context: int
) -> Iterator[str]:
    names = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    yield f"diff --git {names[0]} {names[1]}\n"
    if old is None or new is None:
        yield f"{'new' if old is None else 'deleted'} file mode 100644\n"
    texts = decode(old or b""), decode(new or b"")
    if any(map(_NOT_TEXT.search, texts)):
        yield f"index {_id(old, algorithm)}..{_id(new, algorithm)}\nGIT binary patch\n"
        yield from _binary("literal", new or b"")
        yield from _binary("literal", old or b"")  # for `git apply --reverse`
        return
    source = "/dev/null" if old is None else names[0]
    target = "/dev/null" if new is None else names[1]
    for line in unified_diff(lines_of(texts[0]), lines_of(texts[1]), source, target, n=context):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def without_old_lines(path: str, old: bytes, new: bytes | None, algorithm: str = "sha1") -> str:
    """A binary patch that holds only the lines that `new` adds, and refers to the others."""
    header = f"diff --git {_quoted(f'a/{path}')} {_quoted(f'b/{path}')}\n"
    header += "deleted file mode 100644\n" * (new is None)
    header += f"index {_id(old, algorithm)}..{_id(new, algorithm)}\nGIT binary patch\n"
    return header + "".join(_binary("delta", _delta(old, new)) if new else _binary("literal", b""))


def added_by(old: bytes, new: bytes) -> bytes:
    """The lines that `without_old_lines` holds."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    steps = SequenceMatcher(None, before, after).get_opcodes()
    return b"".join(b"".join(after[first:last]) for tag, *_, first, last in steps if tag != "equal")


def _delta(old: bytes, new: bytes) -> bytes:
    """Git's delta: both sizes, then orders to copy from `old` or to insert."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    offsets = [0, *accumulate(map(len, before))]
    delta = _size(len(old)) + _size(len(new))
    for tag, start, end, first, last in SequenceMatcher(None, before, after).get_opcodes():
        if tag == "equal":
            for at in range(offsets[start], offsets[end], _MOST_COPIED):
                delta += struct.pack("<BIH", 0xBF, at, min(_MOST_COPIED, offsets[end] - at))
            continue
        added = b"".join(after[first:last])
        for at in range(0, len(added), _MOST_INSERTED):
            piece = added[at : at + _MOST_INSERTED]
            delta += bytes([len(piece)]) + piece
    return delta


def _size(number: int) -> bytes:
    rest, low = divmod(number, 0x80)
    return bytes([low | 0x80]) + _size(rest) if rest else bytes([low])


def _id(content: bytes | None, algorithm: str) -> str:
    blob = object_id(algorithm, b"blob", content or b"")
    return "0" * len(blob) if content is None else blob


def _binary(form: str, content: bytes) -> Iterator[str]:
    yield f"{form} {len(content)}\n"
    packed = zlib.compress(content)
    for start in range(0, len(packed), len(_LENGTHS)):
        chunk = packed[start : start + len(_LENGTHS)]
        yield f"{_LENGTHS[len(chunk) - 1]}{b85encode(chunk, pad=True).decode()}\n"
    yield "\n"


def _quoted(name: str) -> str:
    if _PLAIN_NAME.fullmatch(name):
        return name
    characters = (
        chr(byte) if byte == 0x20 or _PLAIN_NAME.match(chr(byte)) else f"\\{byte:03o}"
        for byte in encode(name)
    )
    return f'"{"".join(characters)}"'
