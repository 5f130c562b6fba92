"""Progress on standard error, where that is a terminal."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from prunelint.report.plain import printable

if TYPE_CHECKING:
    from prunelint.analysis.history.replay import Progress
    from prunelint.git.history import Commit


def status_line(message: str) -> None:
    """Shows a line in place of the last, only on a terminal. An empty one clears it."""
    if sys.stderr.isatty():
        line = printable(message)[: shutil.get_terminal_size().columns - 1]
        click.echo(f"\r\x1b[K{line}", err=True, nl=False)


def progress(remark: str = "") -> Progress:
    """A wrapper for commits that shows `remark` and a progress bar, only on a terminal."""

    def show(commits: Iterator[Commit], total: int) -> Iterator[Commit]:
        if not sys.stderr.isatty():
            yield from commits
            return
        if remark:
            click.echo(printable(remark), err=True)
        label = "Reading history"
        with click.progressbar(commits, total, label, show_pos=True, file=sys.stderr) as bar:
            yield from bar

    return show
