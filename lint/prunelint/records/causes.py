"""What each cause's code means. It is read from causes.md, which is also a page of the manual."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple


class CauseEntry(NamedTuple):
    """A row of the table of causes. Related codes share a row."""

    codes: tuple[str, ...]
    rule: str | None
    meaning: str


def entries() -> dict[str, CauseEntry]:
    """The row of each code."""
    found: dict[str, CauseEntry] = {}
    for line in Path(__file__).with_suffix(".md").read_text(encoding="utf-8").splitlines():
        if line.startswith("| `"):
            _, names, rule, meaning, _ = line.split("|")
            codes = tuple(name.strip(" `") for name in names.split(","))
            found |= dict.fromkeys(
                codes, CauseEntry(codes, rule.strip(" `") or None, meaning.strip())
            )
    return found
