"""Writes to standard output, within what the terminal can show."""

from __future__ import annotations

import os
import sys

import click

_ASCII = str.maketrans({"├": "|", "└": "`", "│": "|", "─": "-", "…": "..."})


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
