"""Untrusted text as Markdown that stays text.

A backslash does not stop a forge from making a mention or an issue link, and each forge has
patterns of its own. Only code is left alone by all, so all but ordinary words become code.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from prunelint.report.plain import WORD, escape_last, printable

_LONGEST = 1500

_BACKTICKED = re.compile(r"`([^`]+)`")
_ORDINARY = re.compile(r"[A-Za-z][A-Za-z0-9]*(?:['-][A-Za-z]+)*|[0-9]+(?:\.[0-9]+)*")
_LINKED = re.compile(r"[0-9a-f]{7}|^www$", re.IGNORECASE)  # a commit's id, or half an address
_LIST_NUMBER = re.compile(r"^([0-9]+)([.)])")

# Bots find their comments by searching the source for an HTML comment, in code or not.
_ENDS_SPAN = re.compile(r"`|<!(?=--)")
_ENDS_BLOCK = re.compile(r"`(?=``)|<!(?=--)")


def code(text: str) -> str:
    """The text as an inline code span that it cannot break out of."""
    text = _ENDS_SPAN.sub(escape_last, printable(_clipped(text)))
    return f"`{text.strip() or ' '}`"


def prose(text: str) -> str:
    """A sentence as one line of Markdown. All but ordinary words become code spans."""
    words = WORD.findall(_clipped(text))
    return _LIST_NUMBER.sub(r"\1\\\2", " ".join(map(_word, words)))


def block(lines: Iterable[str], language: str) -> list[str]:
    """A fenced block. It is indented because GitLab may run a line that starts with a slash."""
    content = (_ENDS_BLOCK.sub(escape_last, printable(line)) for line in lines)
    return [f"  {line}" for line in (f"```{language}", *content, "```")]


def table_row(cells: Iterable[str]) -> str:
    """A row of cells that are Markdown already. A `|` would end a cell, even in a code span."""
    return "| " + " | ".join(cell.replace("|", r"\x7c") for cell in cells) + " |\n"


def _word(word: str) -> str:
    opened = word.lstrip("(\"'")
    core = opened.rstrip(".,;:!?)\"'")
    if not core:
        return code(word)
    if _ORDINARY.fullmatch(core) and not _LINKED.search(core):
        return word
    before, after = word[: -len(opened)], opened[len(core) :]
    return before + code(_BACKTICKED.sub(r"\1", core)) + after


def _clipped(text: str) -> str:
    return text if len(text) <= _LONGEST else text[:_LONGEST] + "..."
