"""Cuts a file at its `---` lines, as kustomize does before it reads the first document of each."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from yaml import DirectiveToken
from yaml._yaml import CParser

from prunelint.manifests.encoding import decode

_SEPARATOR = re.compile(rb"\n---(.*)\n")
_OTHER_LINE_BREAKS = re.compile(rb"\r|\xc2\x85|\xe2\x80[\xa8\xa9]|\A\xff\xfe|\A\xfe\xff")
YAML_LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")


class Piece(NamedTuple):
    """The part of a file between two `---` lines."""

    content: bytes
    first_line: int
    ends_badly: bool
    """Whether the closing `---` is followed by more than a comment, which kustomize refuses."""

    def line(self, breaks: int) -> int:
        """The file's line number after `breaks` YAML line breaks in this piece.

        YAML has several kinds of line break, and Git counts only newlines.
        """
        if _has_only_newlines(self.content):
            return self.first_line + breaks
        found = islice(YAML_LINE_BREAK.finditer(decode(self.content)), breaks)
        return self.first_line + sum(match[0][-1] == "\n" for match in found)


@lru_cache(maxsize=4)
def _has_only_newlines(content: bytes) -> bool:
    return (content.isascii() and b"\r" not in content) or not _OTHER_LINE_BREAKS.search(content)


def has_tag_directive(content: bytes) -> bool:
    """Whether the YAML starts with a `%TAG` directive.

    libyaml takes quadratic time over those, and no manifest has a use for one.
    """
    if b"%" not in content:
        return False
    first_tokens = islice(iter(CParser(content).get_token, None), 3)
    return any(isinstance(t, DirectiveToken) and t.name == "TAG" for t in first_tokens)


def split(content: bytes) -> Iterator[Piece]:
    content = content.replace(b"\r\n", b"\n")
    start, line = 0, 1
    for separator in _SEPARATOR.finditer(content):
        piece = content[start : separator.start() + 1]
        yield Piece(piece, line, separator[1].strip()[:1] not in b"#")
        start, line = separator.end(), line + piece.count(b"\n") + 1
    yield Piece(content[start:], line, False)
