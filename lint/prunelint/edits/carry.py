"""Carries a change over a preparation: a three-way merge of one file, document by document."""

from __future__ import annotations

import re
from collections import Counter
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from prunelint.edits.text import Encoding, cut, lines_of
from prunelint.manifests.fields import dig, text
from prunelint.manifests.reader import parse

_KEY_WITH_VALUE = re.compile(r"([ -]*[^\s#][^:]*:) +[^\s#|>]")


class Clash(Exception):
    """A change and a preparation that cannot both be kept. The message is a clause."""


class _Name(NamedTuple):
    kind: str
    namespace: str
    name: str


class _Hunk(NamedTuple):
    start: int
    end: int
    lines: tuple[str, ...]
    is_value: bool
    """Whether it only gives one key another value, which leaves the lines around it as they are."""


def carry(base: bytes | None, prepared: bytes | None, head: bytes | None) -> bytes | None:
    """`head`, with what `prepared` changed since `base`. None is no file. Raises Clash.

    A file or a document that the change removes stays removed, even if it was only moved.
    """
    if prepared in (base, head) or (head is None and base is not None):
        return head
    if head == base:
        return prepared
    if base is None or prepared is None or head is None:
        raise Clash("both add the file" if base is None else "the change edits a deleted file")
    try:
        texts = [Encoding.of(content).decode(content) for content in (base, prepared, head)]
    except UnicodeError:
        raise Clash("both change a file that is not text") from None
    # Give each the head's line ends, so that a change of those alone is no clash.
    line_break = "\r\n" if "\r\n" in texts[2] else "\n"
    if ("\r\n" in texts[0]) != ("\r\n" in texts[2]):
        texts[:2] = (re.sub(r"\r?\n", line_break, side) for side in texts[:2])
    merged = _documents(*(side if side.endswith("\n") else side + line_break for side in texts))
    if not texts[2].endswith("\n"):
        merged = merged.removesuffix(line_break)
    content = Encoding.of(head).encode(merged)
    if (error := parse(content).error) and not parse(head).error and not parse(prepared).error:
        raise Clash(f"together they are not valid YAML: {error.message}")
    return content


def _documents(base: str, prepared: str, head: str) -> str:
    """Pairs documents by name first. Lines alone could put an edit into a similar document."""
    before, edited, after = cut(base), cut(prepared), cut(head)
    if before[1::2] != edited[1::2]:
        return _lines(base, prepared, head)
    old, new = _names(before), _names(after)
    for at, (piece, ours) in enumerate(zip(before, edited, strict=True)):
        if piece != ours and (found := _counterpart(at, old, new)) is not None:
            after[found] = _lines(piece, ours, after[found])
    return "".join(after)


def _names(parts: list[str]) -> dict[int, _Name | None]:
    """The name of the document in each piece, by index. An empty piece has none."""
    names: dict[int, _Name | None] = {}
    for at in range(0, len(parts), 2):
        parsed = parse(parts[at].encode())
        data = next(iter(parsed.documents), None)
        metadata = dig(data, "metadata")
        name = _Name(text(data, "kind"), text(metadata, "namespace"), text(metadata, "name"))
        names[at] = name if parsed.documents or parsed.error else None
    return names


def _counterpart(at: int, old: dict[int, _Name | None], new: dict[int, _Name | None]) -> int | None:
    """Where a piece of the base is in the head, perhaps renamed. None if it is removed."""
    name = old[at]
    if list(old.values()) == list(new.values()):
        return at
    before, after = Counter(old.values()), Counter(new.values())
    if name and after[name]:
        sources = before[name]
        found = [index for index in new if new[index] == name]
    else:
        kind = name and name.kind
        sources = sum(bool(n and n.kind == kind and not after[n]) for n in old.values())
        found = [index for index, n in new.items() if n and n.kind == kind and not before[n]]
    if not name or (found and (sources, len(found)) != (1, 1)):
        raise Clash("it is not clear which document of the change is the prepared one")
    return found[0] if found else None


def _lines(base: str, prepared: str, head: str) -> str:
    lines = lines_of(base)
    hunks = sorted({*_hunks(lines, lines_of(prepared)), *_hunks(lines, lines_of(head))})
    for one, other in pairwise(hunks):
        touch = one.end == other.start and not (one.is_value or other.is_value)
        if touch or one.end > other.start:
            raise Clash("both change the same lines")
    for hunk in reversed(hunks):
        lines[hunk.start : hunk.end] = hunk.lines
    return "".join(lines)


def _hunks(old: list[str], new: list[str]) -> list[_Hunk]:
    hunks = []
    for tag, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes():
        if tag == "equal":
            continue
        while start < end and first < last and _have_one_key(old[start], new[first]):
            if old[start] != new[first]:
                hunks.append(_Hunk(start, start + 1, (new[first],), is_value=True))
            start, first = start + 1, first + 1
        if start < end or first < last:
            hunks.append(_Hunk(start, end, tuple(new[first:last]), is_value=False))
    return hunks


def _have_one_key(old: str, new: str) -> bool:
    one, other = _KEY_WITH_VALUE.match(old), _KEY_WITH_VALUE.match(new)
    return bool(one and other and one[1] == other[1])
