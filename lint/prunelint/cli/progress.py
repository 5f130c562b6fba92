"""A progress bar on standard error, where that is a terminal."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from prunelint.report.plain import printable

if TYPE_CHECKING:
    from prunelint.analysis.history.replay import Progress
    from prunelint.git.history import Commit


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
