"""Turns a Place into a line. Only what is reported is looked up, so builds keep no positions."""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from io import BytesIO
from itertools import accumulate, islice
from typing import Any, NamedTuple, cast

import yaml
from yaml._yaml import CParser

from prunelint import limits
from prunelint.manifests.encoding import decode
from prunelint.manifests.fields import dig
from prunelint.manifests.pieces import Piece, has_tag_directive, split
from prunelint.manifests.place import FieldKey, Place
from prunelint.manifests.reader import NODES_PER_PIECE
from prunelint.manifests.scalars import resolve


class Line(NamedTuple):
    """A line of a file: its number, from 1, and its text."""

    number: int
    text: str


class _Node(NamedTuple):
    breaks: int
    """The line breaks before it in its piece."""
    value: Any
    """Text, or a list or a dict of entries."""
    is_literal: bool = False


class _Entry(NamedTuple):
    breaks: int
    """Before the key or the item, which an alias may put far from its node."""
    node: _Node


def locate(content: bytes, place: Place) -> Line:
    """The line of the deepest of the place's keys that exists.

    Where a string holds several documents, the first key into it is the document's index.
    """
    number = place.line or _find(_documents(content), place.document, place.keys) or 1
    text, starts = _lines(content)
    number = max(1, min(number, len(starts) - 1))
    line = text[starts[number - 1] : starts[number]] if text else b""
    return Line(number, line.decode().removesuffix("\n").removesuffix("\r"))


def _find(documents: Sequence[Piece], index: FieldKey, keys: Sequence[FieldKey]) -> int | None:
    if not isinstance(index, int) or not 0 <= index < len(documents):
        return None
    piece = documents[index]
    if not keys:  # as for every object that is reported: its first key, if it has any
        first, second = [*islice(_events(piece.content), 2), None][:2]
        if isinstance(first, yaml.MappingStartEvent) and isinstance(second, yaml.ScalarEvent):
            return piece.line(second.start_mark.line if second.start_mark else 0)
    node = _outline(piece.content)
    breaks = node.breaks
    if isinstance(node.value, dict) and node.value:
        breaks = next(iter(node.value.values())).breaks
    below = 0
    for depth, key in enumerate(keys):
        if node.is_literal and isinstance(node.value, str) and depth:
            inner = _documents(node.value.encode())
            rest = keys[depth:] if len(inner) > 1 else (0, *keys[depth:])
            below = _find(inner, rest[0], rest[1:]) or 0
            break
        if (child := _child(node, key)) is None:
            break
        breaks, node = child
    if below:
        breaks = node.breaks
    return below + piece.line(breaks)


def _child(parent: _Node, key: FieldKey) -> _Entry | None:
    found: _Entry | None = None
    if isinstance(parent.value, list):
        return cast("_Entry | None", dig(parent.value, key))
    pending = [parent]
    seen: set[int] = set()
    while pending and found is None:
        entries = pending.pop().value
        if id(entries) in seen:
            continue
        seen.add(id(entries))
        if isinstance(entries, list):
            pending += [entry.node for entry in reversed(entries)]
        elif isinstance(entries, dict):
            found = entries.get(str(key))
            pending += [entries["<<"].node] if "<<" in entries else []
    return found


@lru_cache(maxsize=8)
def _lines(content: bytes) -> tuple[bytes, Sequence[int]]:
    """The text in UTF-8, and where each line starts. A list of lines could fill the memory."""
    text = decode(content).encode()
    return text, array("I", accumulate(map(len, BytesIO(text)), initial=0))


@lru_cache(maxsize=16)
def _documents(content: bytes) -> list[Piece]:
    pieces = islice(split(content), limits.YAML_NODES // NODES_PER_PIECE)
    return [piece for piece in pieces if not _is_empty(piece.content)]


def _is_empty(piece: bytes) -> bool:
    first = next(_events(piece), None)
    if not isinstance(first, yaml.ScalarEvent):
        return first is None
    return (first.implicit[0] or first.tag == "tag:yaml.org,2002:null") and (
        resolve(first.value) is None
    )


def _events(piece: bytes) -> Iterator[Any]:
    """The parser's events for the first document, up to any error."""
    with suppress(yaml.YAMLError, UnicodeError):
        if has_tag_directive(piece):
            return
        for event in islice(iter(CParser(piece).get_event, None), 2, limits.YAML_NODES):
            if isinstance(event, yaml.DocumentEndEvent):
                return
            yield event


@lru_cache(maxsize=64)
def _outline(piece: bytes) -> _Node:
    document: list[_Entry] = []
    parents: list[Any] = [document]
    anchors: dict[str | None, _Node] = {}
    key = None
    for event in _events(piece):
        if isinstance(event, yaml.CollectionEndEvent):
            parents.pop()
            key = None
            continue
        breaks = event.start_mark.line
        if isinstance(event, yaml.AliasEvent):
            node = anchors.get(event.anchor, _Node(breaks, ""))
        elif isinstance(event, yaml.ScalarEvent):
            node = anchors[event.anchor] = _Node(breaks, event.value, event.style == "|")
        else:
            empty: Any = {} if isinstance(event, yaml.MappingStartEvent) else []
            node = anchors[event.anchor] = _Node(breaks, empty)
        if isinstance(parents[-1], list):
            parents[-1].append(_Entry(breaks, node))
        elif key is None:
            key = _Node(breaks, node.value if isinstance(node.value, str) else "")
        else:
            parents[-1][key.value] = _Entry(key.breaks, node)
            key = None
        if isinstance(event, yaml.CollectionStartEvent):
            parents.append(node.value)
            key = None
            if len(parents) > limits.YAML_DEPTH:
                break
    return document[0].node
