"""A file's bytes as text that can be turned back into the same bytes."""

from __future__ import annotations

import codecs
import re
from typing import NamedTuple

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_SEPARATOR = re.compile(r"(?<=\n)(---.*\n)")


class Encoding(NamedTuple):
    """A byte-order mark, which may be empty, and the codec of what follows it."""

    mark: bytes
    codec: str

    @classmethod
    def of(cls, content: bytes) -> Encoding:
        marked = (cls(mark, codec) for mark, codec in _MARKS.items() if content.startswith(mark))
        return next(marked, cls(b"", "utf-8"))

    def decode(self, content: bytes) -> str:
        return content[len(self.mark) :].decode(self.codec)

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.codec)


def cut(text: str) -> list[str]:
    """The text's pieces at the even indexes, and the `---` lines between them at the odd ones."""
    return _SEPARATOR.split(text)


def lines_of(text: str) -> list[str]:
    """The lines with their ends. As in Git, only a newline ends one."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)
