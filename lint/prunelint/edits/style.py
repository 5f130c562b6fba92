"""Writes new values in the style of the document that they go into."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from prunelint.edits.outline import Outline
from prunelint.manifests.scalars import OLD_WORDS

_PLAIN = re.compile(r"(?:[A-Za-z_/]|\.\.?/)[\w./=-]*", re.ASCII)
_PLAIN_IN_BLOCK = re.compile(r"[A-Za-z_/$](?:[ :]?[\w./=${}-])*", re.ASCII)
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class Style(NamedTuple):
    """How a document is laid out."""

    indent: int
    list_indent: int
    """From a key to the dashes of its list."""
    is_json: bool
    has_block_scalars: bool = True

    @classmethod
    def of(cls, outline: Outline) -> Style:
        steps: dict[bool, int] = {}
        for node in outline.root.walk():
            for entry in node.entries if node.is_mapping else ():
                below = entry.node.entries
                if below and outline.starts_line(below[0].start):
                    step = outline.column(below[0].start) - outline.column(entry.start)
                    steps.setdefault(entry.node.is_list, step)
        indent = max(1, steps.get(False, 2))
        return cls(indent, max(0, steps.get(True, indent)), _is_json(outline))

    def inline(self, value: Any, in_flow: bool = True, quote: str = "") -> str:
        """A value on one line. `quote` is the one that a string should have, if it can."""
        if isinstance(value, dict):
            pairs = (f"{self.inline(key)}: {self.inline(item)}" for key, item in value.items())
            return "{" + ", ".join(pairs) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(map(self.inline, value)) + "]"
        if isinstance(value, str) and not self.is_json and quote != '"':
            if quote == "'" and value.isprintable():
                return "'" + value.replace("'", "''") + "'"
            is_plain = _PLAIN.fullmatch(value) or (not in_flow and _PLAIN_IN_BLOCK.fullmatch(value))
            if is_plain and value not in OLD_WORDS:  # older readers take `no` for a boolean
                return value
        written = json.dumps(value, ensure_ascii=False)
        return _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", written)

    def after_key(self, value: Any, quote: str = "") -> list[str]:
        """What follows a colon, then the lines below, indented from the key."""
        if value and isinstance(value, dict | list):
            step = self.indent if isinstance(value, dict) else self.list_indent
            return ["", *indented(self.block(value), step)]
        if self.has_block_scalars and _suits_block_scalar(value):
            lines = value.removesuffix("\n").split("\n")
            return [" |" if value.endswith("\n") else " |-", *indented(lines, self.indent)]
        return [" " + self.inline(value, in_flow=False, quote=quote)]

    def after_dash(self, value: Any, width: int = 2) -> list[str]:
        """What follows a dash, then the lines below, indented from the dash."""
        if value and isinstance(value, dict | list):
            first, *rest = indented(self.block(value), width)
            return [first[1:], *rest]
        first, *rest = self.after_key(value)
        return [" " * (width - 2) + first, *rest]

    def block(self, value: dict[str, Any] | list[Any], width: int = 2) -> list[str]:
        """The lines of a collection in block style. `width` is from a dash to its item."""
        if isinstance(value, dict):
            entries = [(f"{self.inline(key)}:", self.after_key(value[key])) for key in value]
        else:
            entries = [("-", self.after_dash(item, width=width)) for item in value]
        return [line for lead, (first, *rest) in entries for line in (lead + first, *rest)]


def indented(lines: list[str], columns: int) -> list[str]:
    return [line and " " * columns + line for line in lines]


def _suits_block_scalar(value: Any) -> bool:
    return (
        isinstance(value, str)
        and "\n" in value
        and not value[0].isspace()
        and not value.endswith("\n\n")
        and not _NEEDS_ESCAPE.search(value)
    )


def _is_json(outline: Outline) -> bool:
    try:
        json.loads(outline.text)
    except ValueError:
        return False
    return True
