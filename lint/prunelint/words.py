"""Plurals and lists for messages."""

from collections.abc import Sequence


def count(number: int, noun: str) -> str:
    """A number with its noun: `1 object`, `2 objects`."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def listing(names: Sequence[str], most: int = 3) -> str:
    """Names as an English list: `a`, `a and b`, or `a, b, c and 2 more`."""
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
