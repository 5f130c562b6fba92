"""Where each key and value of a YAML document is in its text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml
from yaml._yaml import CParser

from prunelint.manifests.pieces import YAML_LINE_BREAK
from prunelint.manifests.place import FieldKey

_GAP = r"(?:\s|#[^\r\n]*)*"
_PROPERTIES = re.compile(rf"(?:(?:&[\w-]+|![^\s,]*){_GAP})*")
_TO_INDICATOR = re.compile(_GAP)
_LINE = re.compile(r"[^\r\n]*")


@dataclass
class Node:
    """A value in the text, as offsets. A comment after it is no part of it."""

    kind: type[yaml.Event]
    start: int
    content: int
    """Where it goes on after any anchor and tag."""
    end: int
    anchor: str | None
    """The anchor that it has or, for an alias, names."""
    style: str
    """`{` or `[` in flow style, a scalar's quote, `|` or `>`, or else empty."""
    value: str = ""
    entries: list[Entry] = field(default_factory=list)

    @property
    def is_mapping(self) -> bool:
        return self.kind is yaml.MappingStartEvent

    @property
    def is_list(self) -> bool:
        return self.kind is yaml.SequenceStartEvent

    @property
    def is_alias(self) -> bool:
        return self.kind is yaml.AliasEvent

    @property
    def is_flow(self) -> bool:
        return self.style in ("{", "[")

    @property
    def is_block_scalar(self) -> bool:
        return self.style in ("|", ">")

    def entry(self, key: FieldKey) -> Entry | None:
        """The entry that is written here, as opposed to one that a merge key brings."""
        return next((entry for entry in self.entries if entry.key == key), None)

    def walk(self) -> Iterator[Node]:
        yield self
        for entry in self.entries:
            yield from entry.node.walk()


class Entry(NamedTuple):
    """A key with its value, or an item of a list."""

    key: FieldKey
    start: int
    """Where its key or its dash is."""
    lead: int
    """Where its colon or its dash ends."""
    node: Node


class Outline:
    """The first document of a text, which must be valid YAML."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._lines = [0, *(found.end() for found in YAML_LINE_BREAK.finditer(text)), len(text)]
        self._anchored: dict[str | None, str] = {}
        self._next: Any = CParser(text.encode()).get_event
        self._next()
        self._next()
        self.root = self._node(self._next())

    def follow(self, keys: Sequence[FieldKey]) -> list[Entry]:
        """The entries along these keys, as far as they are written."""
        trail: list[Entry] = []
        node = self.root
        for key in keys:
            if (entry := node.entry(key)) is None:
                break
            trail.append(entry)
            node = entry.node
        return trail

    def line_start(self, offset: int) -> int:
        return self.text.rfind("\n", 0, offset) + 1

    def line_end(self, offset: int) -> int:
        """Where the line ends, before its line break."""
        return self.past(_LINE, offset)

    def column(self, offset: int) -> int:
        return offset - self.line_start(offset)

    def starts_line(self, offset: int) -> bool:
        return not self.text[self.line_start(offset) : offset].strip()

    def line_break(self, offset: int) -> str:
        """The line break of this line or, if it has none, of the one before."""
        found = self.text.find("\n", offset)
        found = self.text.rfind("\n") if found < 0 else found
        return "\r\n" if found > 0 and self.text[found - 1] == "\r" else "\n"

    def past(self, pattern: re.Pattern[str], offset: int) -> int:
        found = pattern.match(self.text, offset)
        return found.end() if found else offset

    def after_indicator(self, indicator: str, offset: int) -> int | None:
        """Where an indicator ends, if it is next but for spaces and comments."""
        found = self.past(_TO_INDICATOR, offset)
        return found + 1 if self.text.startswith(indicator, found) else None

    def _offset(self, mark: Any) -> int:
        # Builds of libyaml differ in whether a mark's index counts bytes or characters.
        return int(self._lines[mark.line] + mark.column)

    def _node(self, event: Any) -> Node:
        start, end = self._offset(event.start_mark), self._offset(event.end_mark)
        content = self.past(_PROPERTIES, start)
        node = Node(type(event), start, content, end, event.anchor, "")
        if isinstance(event, yaml.CollectionStartEvent):
            node.style = ("{" if node.is_mapping else "[") if event.flow_style else ""
            self._read_entries(node)
        elif isinstance(event, yaml.AliasEvent):
            node.value = self._anchored.get(event.anchor, "")  # it may be a key
        else:
            self._anchored[event.anchor] = event.value
            node.content, node.style, node.value = min(content, end), event.style or "", event.value
            source = self.text[node.content : end]
            if re.match(r"[|>]\d?\+", source):  # its blank lines are part of it
                node.end -= len(source) - len(source.removesuffix("\n").removesuffix("\r"))
            elif node.is_block_scalar:
                node.end = self.line_end(node.content + len(source.rstrip()))
        return node

    def _read_entries(self, node: Node) -> None:
        while not isinstance(event := self._next(), yaml.CollectionEndEvent):
            first = self._node(event)
            if node.is_mapping:
                lead = self.after_indicator(":", first.end) or first.end
                entry = Entry(first.value, first.start, lead, self._node(self._next()))
            elif node.is_flow:
                entry = Entry(len(node.entries), first.start, first.start, first)
            else:
                lead = self.after_indicator("-", node.end if node.entries else node.content) or 0
                entry = Entry(len(node.entries), lead - 1, lead, first)
            if entry.node.start == entry.node.end:
                entry.node.start = entry.node.content = entry.node.end = entry.lead
            node.entries.append(entry)
            node.end = entry.node.end
        if node.is_flow:
            node.end = self._offset(event.end_mark)
