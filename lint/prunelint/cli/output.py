"""Writes to standard output, within what the terminal can show."""

from __future__ import annotations

import os
import shutil
import sys

import click

_ASCII = str.maketrans({"├": "|", "└": "`", "│": "|", "─": "-", "…": "..."})
_NARROWEST = 40


def terminal_width() -> int | None:
    """The width to wrap prose to: COLUMNS, or else the terminal's. None for a pipe or a file."""
    columns = shutil.get_terminal_size(fallback=(0, 0)).columns
    return max(columns, _NARROWEST) if columns else None


def emit(text: str) -> None:
    """Writes text, falling back to ASCII and dropping colour where needed."""
    encoding = sys.stdout.encoding or "ascii"
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        text = text.translate(_ASCII).encode(encoding, "backslashreplace").decode(encoding)
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or not sys.stdout.isatty():
        text = click.unstyle(text)
    sys.stdout.write(text)
    sys.stdout.flush()
