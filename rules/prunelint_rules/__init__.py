"""The rules. Each is a module and a Markdown page; adding those two files adds a rule."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from prunelint.findings.rule import Rule

_FOLDER = Path(__file__).parent


def names() -> list[str]:
    return sorted(page.stem.replace("_", "-") for page in _FOLDER.glob("*.md"))


def page(name: str) -> str:
    """The Markdown documentation of a rule."""
    return (_FOLDER / f"{name.replace('-', '_')}.md").read_text(encoding="utf-8")


def load() -> list[Rule]:
    return [import_module(f"{__name__}.{name.replace('-', '_')}").check for name in names()]
