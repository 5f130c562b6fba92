"""The difference between two sets of files, as a patch for `git apply`."""

from __future__ import annotations

import re
import zlib
from base64 import b85encode
from collections.abc import Iterator, Mapping
from difflib import unified_diff
from string import ascii_lowercase, ascii_uppercase

from prunelint.edits.text import lines_of
from prunelint.git.command import decode, encode
from prunelint.git.index import object_id

# Control characters, and bytes that are not UTF-8.
_NOT_TEXT = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]|\r(?!\n)")
_PLAIN_NAME = re.compile(r"[!#-\[\]-~]+")
# A line of a binary patch starts with the letter for its number of bytes.
_LENGTHS = ascii_uppercase + ascii_lowercase


def patch(
    before: Mapping[str, bytes | None], after: Mapping[str, bytes | None], algorithm: str = "sha1"
) -> str:
    """The patch from one set of files to another. A file that is None or left out does not exist.

    What a terminal could not safely show, such as UTF-16, becomes a binary patch. Only that needs
    `algorithm`, the repository's object format. A CRLF in the result must be written as it is.
    """
    return "".join(
        line
        for path in sorted(before.keys() | after.keys())
        if before.get(path) != after.get(path)
        for line in _file(path, before.get(path), after.get(path), algorithm)
    )


def _file(path: str, old: bytes | None, new: bytes | None, algorithm: str) -> Iterator[str]:
    names = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    yield f"diff --git {names[0]} {names[1]}\n"
    if old is None or new is None:
        yield f"{'new' if old is None else 'deleted'} file mode 100644\n"
    texts = decode(old or b""), decode(new or b"")
    if any(map(_NOT_TEXT.search, texts)):
        yield f"index {_id(old, algorithm)}..{_id(new, algorithm)}\nGIT binary patch\n"
        yield from _literal(new or b"")
        yield from _literal(old or b"")  # for `git apply --reverse`
        return
    source = "/dev/null" if old is None else names[0]
    target = "/dev/null" if new is None else names[1]
    for line in unified_diff(lines_of(texts[0]), lines_of(texts[1]), source, target):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _id(content: bytes | None, algorithm: str) -> str:
    blob = object_id(algorithm, b"blob", content or b"")
    return "0" * len(blob) if content is None else blob


def _literal(content: bytes) -> Iterator[str]:
    yield f"literal {len(content)}\n"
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
