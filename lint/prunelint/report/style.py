"""Colour and layout that the text formats share. The colour is stripped where it is not wanted."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from click import style

from prunelint.report.plain import WORD, printable

Node = TypeVar("Node")

_COLOURS = {
    "error": "red",
    "warning": "yellow",
    "note": "cyan",
    "orphaned": "red",
    "blocked": "yellow",
    "recreated": "magenta",
    "unknown": "yellow",
    "moved": "cyan",
}
_COMMANDS_SHOWN = 8


def coloured(word: str, text: str | None = None) -> str:
    """A fate or a severity in its colour, or other text in the colour of one."""
    return style(
        word if text is None else text, fg=_COLOURS.get(word), bold=word == "error" or None
    )


def bold(text: str) -> str:
    return style(printable(text), bold=True)


def dim(text: str) -> str:
    return style(printable(text), dim=True)


def wrapped(text: str, width: int | None, lead: str = "", hanging: str | None = None) -> list[str]:
    """Prose as printable lines of at most `width`. A word, or code in backticks, stays whole.

    The first line starts with `lead`, and the others with `hanging`, which is by default the same.
    """
    text = printable(text)
    if width is None or len(lead) + len(text) <= width:
        return [lead + text]
    lines: list[str] = []
    for word in WORD.findall(text):
        if lines and len(lines[-1]) + 1 + len(word) <= width:
            lines[-1] += f" {word}"
        else:
            # A word that comes to start a line could be a workflow command there.
            lines.append((hanging if lines and hanging is not None else lead) + printable(word))
    return lines or [lead]


def notes(notices: Sequence[str], width: int | None) -> Iterator[list[str]]:
    """A block of lines for each notice."""
    return (list(step(f"Note: {notice}", width, indent="")) for notice in notices)


def step(text: str, width: int | None, indent: str = "  ") -> Iterator[str]:
    """The lines of a notice or a step of a fix. Each command has its own, ready to paste."""
    prose, *commands = map(printable, text.split("\n"))
    yield from wrapped(prose, width, indent)
    yield from (f"{indent}  {style(command, bold=True)}" for command in commands[:_COMMANDS_SHOWN])
    if hidden := commands[_COMMANDS_SHOWN:]:
        yield f"{indent}  {dim(f'# and {len(hidden)} more, in --format json')}"


def branches(
    nodes: Sequence[Node], children: Callable[[Node], Sequence[Node]], stem: str | None = None
) -> Iterator[tuple[str, Node]]:
    """Each node of a forest, depth first, with the box-drawing prefix for its line."""
    for index, node in enumerate(nodes):
        is_last = index == len(nodes) - 1
        yield "" if stem is None else stem + ("└─ " if is_last else "├─ "), node
        below = "" if stem is None else stem + ("   " if is_last else "│  ")
        yield from branches(children(node), children, below)
