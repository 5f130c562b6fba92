"""YAML as kustomize reads it. Aliases share their objects, so the result must never be changed."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

from yaml import (
    AliasEvent,
    MappingEndEvent,
    MappingStartEvent,
    MarkedYAMLError,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
    StreamEndEvent,
)
from yaml._yaml import CParser
from yaml.reader import ReaderError

from prunelint import limits
from prunelint.manifests.pieces import Piece, has_tag_directive, split
from prunelint.manifests.scalars import NUMBER_STARTS, OLD_WORDS, WORDS, resolve, spell
from prunelint.manifests.size import measure

# What stands in for the pending key where there is none.
_KEY_IS_NEXT: Any = object()
_IN_A_LIST: Any = object()

_TYPE_TAGS = frozenset(f"tag:yaml.org,2002:{name}" for name in ("bool", "float", "int", "null"))
_ANNOTATIONS = [_IN_A_LIST, "metadata", "annotations"]
# Bundles of CRDs differ between clusters and revisions in a few documents only.
_WORTH_KEEPING = range(2**12, 2**18)
NODES_PER_PIECE = 8  # starting a parser takes as long as reading so many

_REPEATED_KEY = "a key is repeated"
_TOO_DEEP = f"it is nested deeper than the limit of {limits.YAML_DEPTH} levels"
_TOO_MANY = f"it has more than the limit of {limits.YAML_NODES:,} YAML nodes, aliases expanded"


class ParseError(NamedTuple):
    """Why YAML could not be read, and on which line."""

    message: str
    """A clause, which never quotes the file."""
    line: int | None
    is_limit: bool = False
    """Whether one of prunelint's limits was hit, so that the file may well be valid."""

    @property
    def is_repeated_key(self) -> bool:
        return self.message == _REPEATED_KEY


class Parsed(NamedTuple):
    """The documents of a YAML file, and any error in it."""

    documents: tuple[Any, ...]
    """The documents that are not empty. After an error, only those before it."""
    error: ParseError | None
    flaws: tuple[tuple[int, ParseError], ...] = ()
    """Documents that kustomize reads but cannot write out, such as one with a repeated key.

    If there are any, `error` is the first of them and `documents` is complete.
    """


class _Stop(Exception):
    """Ends parsing. It holds a message, the line breaks before the fault, and `is_limit`."""


def parse(content: bytes) -> Parsed:
    return _parse(content, has_old_booleans=False)


def parse_old(content: bytes) -> Parsed:
    """Parses with the booleans of YAML 1.1, such as `no` and `on`, as JSON patches are read."""
    return _parse(content, has_old_booleans=True)


def _parse(content: bytes, has_old_booleans: bool) -> Parsed:
    documents: list[Any] = []
    flaws: list[tuple[int, ParseError]] = []
    total = 0
    for piece in split(content):
        read = _read_large if len(piece.content) in _WORTH_KEEPING else _read
        try:
            document, nodes, flaw = read(piece.content, has_old_booleans)
        except (_Stop, MarkedYAMLError, ReaderError, UnicodeError) as error:
            return Parsed(tuple(documents), _explain(error, piece))
        total += nodes + NODES_PER_PIECE
        if total > limits.YAML_NODES:
            return Parsed(tuple(documents), ParseError(_TOO_MANY, piece.first_line, is_limit=True))
        if flaw:
            flaws.append((len(documents), _explain(flaw, piece)))
        if document is not None:
            documents.append(document)
        if piece.ends_badly:
            line = piece.first_line + piece.content.count(b"\n")
            return Parsed(tuple(documents), ParseError("there is text after `---`", line))
    return Parsed(tuple(documents), flaws[0][1] if flaws else None, tuple(flaws))


def _explain(error: Exception, piece: Piece) -> ParseError:
    if isinstance(error, _Stop):
        message, breaks, is_limit = error.args
        return ParseError(message, piece.line(breaks), is_limit)
    if isinstance(error, MarkedYAMLError):
        # libyaml's messages are fixed texts. An unfinished scalar or key is where it began.
        began = (error.context or "").endswith(("a simple key", "a quoted scalar"))
        mark = error.context_mark if began else error.problem_mark
        message = " ".join(filter(None, (error.problem, error.context)))
        line = piece.line(mark.line) if mark else None
        if "maximum nesting depth" in message:  # its scanner runs ahead of the events
            return ParseError(_TOO_DEEP, line, is_limit=True)
        return ParseError(message, line)
    if isinstance(error, ReaderError):
        line = piece.first_line + piece.content.count(b"\n", 0, error.position)
        return ParseError(f"it is not text that YAML allows ({error.reason})", line)
    return ParseError("a tag is not valid UTF-8", None)


def _read(piece: bytes, has_old_booleans: bool) -> tuple[Any, int, _Stop | None]:
    """The first document, its nodes (a collection counts twice), and its first flaw.

    Most of a run's time is spent in this loop, which is why it is flat and calls so little.
    """
    if has_tag_directive(piece):
        raise _Stop("`%TAG` directives are beyond the limits of what is read", 0, True)
    next_event: Any = CParser(piece).get_event
    next_event()
    if next_event().__class__ is StreamEndEvent:
        return None, 0, None
    words = OLD_WORDS if has_old_booleans else WORDS
    flaw = None
    anchors: dict[str, tuple[Any, int]] = {}  # a value, and its depth if it is a collection
    parents: list[Any] = []
    keys: list[Any] = []
    top: Any = []
    key = _IN_A_LIST
    expanded = 0
    event: Any = None
    for count in range(limits.YAML_NODES):
        event = next_event()
        kind = event.__class__
        if kind is ScalarEvent:
            value = event.value
            if event.anchor is not None:
                anchors[event.anchor] = _typed(event, words), 0
            if key is _KEY_IS_NEXT:
                key = value
                if key in top and keys != _ANNOTATIONS:
                    flaw = flaw or _Stop(_REPEATED_KEY, event.start_mark.line, False)
                continue
            if value in words or value[0] in NUMBER_STARTS:
                value = _typed(event, words)
                if value is not None and keys == _ANNOTATIONS:
                    value = event.value
        elif kind is MappingStartEvent or kind is SequenceStartEvent:
            parents.append(top)
            keys.append(key)
            if kind is MappingStartEvent:
                top, key = {}, _KEY_IS_NEXT
            else:
                top, key = [], _IN_A_LIST
            if event.anchor is not None:
                anchors[event.anchor] = top, len(parents)
            if len(keys) > limits.YAML_DEPTH:
                raise _Stop(_TOO_DEEP, event.start_mark.line, True)
            continue
        elif kind is MappingEndEvent or kind is SequenceEndEvent:
            if key is _KEY_IS_NEXT and "<<" in top:
                _merge(top)
            value, top, key = top, parents.pop(), keys.pop()
        elif kind is AliasEvent:
            value = _follow(event, anchors, parents, top)
            size = measure(value)
            expanded += size.nodes
            if len(keys) + size.depth > limits.YAML_DEPTH:
                raise _Stop(_TOO_DEEP, event.start_mark.line, True)
            if count + expanded > limits.YAML_NODES:
                break
        else:
            return top[0], count + expanded, flaw
        if key is _IN_A_LIST:
            top.append(value)
        elif key is not _KEY_IS_NEXT:
            top[key] = value
            key = _KEY_IS_NEXT
        else:
            key = spell(value)
            if isinstance(value, dict | list):
                message = "a key is a mapping or a list, as in an unfilled template"
                flaw = flaw or _Stop(message, event.start_mark.line, False)
    raise _Stop(_TOO_MANY, event.start_mark.line, True)


_read_large = lru_cache(maxsize=128)(_read)


def _typed(event: Any, words: dict[str, Any]) -> Any:
    is_plain = event.implicit[0] or event.tag in _TYPE_TAGS
    return resolve(event.value, words) if is_plain else event.value


def _merge(mapping: dict[str, Any]) -> None:
    sources = mapping["<<"] if isinstance(mapping["<<"], list) else [mapping["<<"]]
    if all(isinstance(source, dict) for source in sources):
        del mapping["<<"]
        for source in sources:
            for key, value in source.items():
                mapping.setdefault(key, value)


def _follow(alias: Any, anchors: dict[str, tuple[Any, int]], parents: list[Any], top: Any) -> Any:
    if alias.anchor not in anchors:
        raise _Stop("an alias has no anchor in its document", alias.start_mark.line, False)
    value, depth = anchors[alias.anchor]
    if value is top or (depth < len(parents) and parents[depth] is value):
        raise _Stop("an alias is inside its own anchor", alias.start_mark.line, False)
    return value
