"""Ways to add, replace or delete one entry in a document's text.

Each function gives whole new texts, best first. They are proposals: the caller parses them.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import takewhile
from operator import eq
from typing import Any

from prunelint.edits.outline import Entry, Node, Outline
from prunelint.edits.style import Style, indented

_Span = tuple[int, int]

_HEADER = re.compile(r"[|>][-+\d]*")
_PROPERTIES_ON_LINE = re.compile(r"(?:[ \t]+[&!]\S*)*")
_NEXT_LINE = re.compile(r"\r?\n([ \t]*)([^\r\n]*)")
_REST_OF_FLOW_LINE = re.compile(r"[ \t]*,?[ \t]*(?:#.*)?")
_LINE_BREAK = re.compile(r"\r?\n")
_SPACES = re.compile(r"[ \t]*")


def add(outline: Outline, style: Style, node: Node, new: Any) -> Iterator[str]:
    """Adds to a collection the one entry of `new`, which is a collection of the same kind."""
    if node.is_flow:
        yield _add_in_flow(outline, style, node, new)
        return
    last = node.entries[-1]
    column = outline.column(last.start)
    is_compact = last.lead < last.node.start <= outline.line_end(last.lead)
    lines = style.block(new, last.node.start - last.start if is_compact else 2)
    end = _past_comments(outline, last.node.end, column)
    below = _below(outline, end, lines, column)
    yield _splice(outline, ((end, end), below))
    # A block scalar that ends a file without a newline would gain one from a line below it.
    if node.is_mapping:
        above = below.lstrip() + outline.line_break(last.start) + " " * column
        yield _splice(outline, ((last.start, last.start), above))
    *_, final = last.node.walk()
    if final.is_block_scalar:
        header = (final.content, outline.past(_HEADER, final.content))
        stripping = outline.text[slice(*header)].replace("+", "") + "-"
        yield _splice(outline, (header, stripping), ((end, end), below))


def replace(
    outline: Outline, style: Style, parent: Node, entry: Entry, value: Any
) -> Iterator[str]:
    """Gives an entry another value. Its anchor stays, and so do its quotes where they can."""
    old = entry.node
    if old.style == "|" and isinstance(value, str) and value.strip() and old.value.strip():
        yield _change_lines(outline, old, value)
    (_, head_end), (line_end, _) = _spans(outline, entry)
    if parent.is_flow or (old.is_flow and old.entries):
        lines = [" " + style.inline(value, quote=old.style)]
    elif parent.is_list and value and isinstance(value, dict | list):
        is_bare = head_end == line_end and not old.anchor
        lines = style.after_dash(value) if is_bare else ["", *indented(style.block(value), 2)]
    else:
        lines = style.after_key(value, old.style)
    head, *rest = lines
    body = _below(outline, entry.lead, rest, outline.column(entry.start))
    if head and old.content < head_end:
        kept = outline.text[entry.lead : old.content]
        yield _respell(outline, entry, kept + head[1:], body)
    anchor = f" &{old.anchor}" if old.anchor and not old.is_alias else ""
    yield _respell(outline, entry, anchor + head, body)


def _respell(outline: Outline, entry: Entry, head: str, body: str) -> str:
    """Writes a value anew: what follows the colon or the dash, and the lines below."""
    first, rest = _spans(outline, entry)
    return _splice(outline, (first, head), (rest, body))


def delete(outline: Outline, parent: Node, entry: Entry) -> str:
    """Takes an entry out, with the comment on its last line. Other comments stay."""
    index = parent.entries.index(entry)
    if parent.is_flow:
        return _delete_in_flow(outline, parent, index)
    if outline.starts_line(entry.start):
        return _splice(outline, (_whole_lines(outline, entry), ""))
    # It shares its line with a dash, which passes to what comes next.
    end = outline.line_end(entry.node.end)
    rest = outline.text[end:]
    return outline.text[: entry.start] + rest.lstrip()


def _spans(outline: Outline, entry: Entry) -> tuple[_Span, _Span]:
    """Where a value's text is: on its first line up to any comment, and below."""
    node = entry.node
    head_end = node.end
    if node.is_block_scalar:
        head_end = outline.past(_HEADER, node.content)
    elif node.entries and not node.is_flow and outline.starts_line(node.entries[0].start):
        head_end = outline.past(_PROPERTIES_ON_LINE, entry.lead)
    return (entry.lead, head_end), (outline.line_end(head_end), outline.line_end(node.end))


def _change_lines(outline: Outline, node: Node, value: str) -> str:
    """Rewrites only those lines of a literal block scalar that differ."""
    old, new = (text.removesuffix("\n").split("\n") for text in (node.value, value))
    ends = [outline.line_end(node.content)]
    for _ in old:
        ends.append(outline.past(_NEXT_LINE, ends[-1]))
    sample = next(number for number, line in enumerate(old) if line.strip())
    column = outline.column(ends[sample + 1]) - len(old[sample])
    same = _in_common(old, new)
    same_at_end = _in_common(old[same:][::-1], new[same:][::-1])
    lines = _below(outline, ends[same], new[same : len(new) - same_at_end], column)
    return _splice(outline, ((ends[same], ends[len(old) - same_at_end]), lines))


def _in_common(one: list[str], other: list[str]) -> int:
    return sum(takewhile(bool, map(eq, one, other)))


def _add_in_flow(outline: Outline, style: Style, node: Node, new: Any) -> str:
    written = style.inline(new)[1:-1]
    if not node.entries:
        return _splice(outline, ((node.content + 1, node.content + 1), written))
    last = node.entries[-1]
    after = (last.node.end, last.node.end)
    if not _has_own_lines(outline, last):
        return _splice(outline, (after, f", {written}"))
    margin = outline.text[outline.line_start(last.start) : last.start]
    lines = [written]
    if style.is_json:
        step = "\t" if "\t" in margin else " " * style.indent
        pretty = json.dumps(new, indent=step, ensure_ascii=False).split("\n")[1:-1]
        lines = [line.removeprefix(step) for line in pretty]
    end = outline.line_end(last.node.end)
    below = _below(outline, end, [margin + line for line in lines], 0)
    if outline.after_indicator(",", last.node.end):
        return _splice(outline, ((end, end), below + ","))
    return _splice(outline, (after, ","), ((end, end), below))


def _delete_in_flow(outline: Outline, parent: Node, index: int) -> str:
    entry = parent.entries[index]
    start, end = entry.start, entry.node.end
    own_comma = outline.after_indicator(",", end)
    comma_before = outline.after_indicator(",", parent.entries[index - 1].node.end) if index else 0
    if _has_own_lines(outline, entry):
        gone = [_whole_lines(outline, entry)]
        if comma_before and not own_comma:
            gone.insert(0, (comma_before - 1, comma_before))
    elif comma_before and not outline.text[comma_before:start].strip(" \t"):
        gone = [(comma_before - 1, end)]
    elif own_comma:
        gone = [(start, outline.past(_SPACES, own_comma))]
    else:
        gone = [(comma_before - 1, comma_before)] if comma_before else []
        gone.append((start, end))
    return _splice(outline, *((span, "") for span in gone))


def _has_own_lines(outline: Outline, entry: Entry) -> bool:
    rest = outline.text[entry.node.end : outline.line_end(entry.node.end)]
    return outline.starts_line(entry.start) and bool(_REST_OF_FLOW_LINE.fullmatch(rest))


def _whole_lines(outline: Outline, entry: Entry) -> _Span:
    """An entry's lines with one line break: the one before, where the file ends without one."""
    start, end = outline.line_start(entry.start), outline.line_end(entry.node.end)
    if end == len(outline.text) and start:
        return start - len(outline.line_break(start - 1)), end
    return start, outline.past(_LINE_BREAK, end)


def _past_comments(outline: Outline, offset: int, column: int) -> int:
    """The end of this line, or of the comments below it that are indented past a column."""
    end = offset = outline.line_end(offset)
    while (line := _NEXT_LINE.match(outline.text, offset)) and line[2][:1] in ("", "#"):
        offset = line.end()
        if len(line[1]) > column:
            end = offset
        elif line[2]:
            break
    return end


def _below(outline: Outline, offset: int, lines: list[str], column: int) -> str:
    line_break = outline.line_break(offset)
    return "".join(line_break + line for line in indented(lines, column))


def _splice(outline: Outline, *changes: tuple[_Span, str]) -> str:
    """The text with these spans replaced. They must be in order."""
    text = outline.text
    for (start, end), new in reversed(changes):
        text = text[:start] + new + text[end:]
    return text
