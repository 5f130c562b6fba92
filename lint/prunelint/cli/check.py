"""`prunelint check`."""

from __future__ import annotations

from typing import Any

import click

from prunelint.cli.options import check_options, format_option, run_check
from prunelint.cli.output import emit, terminal_width
from prunelint.cli.summaries import summaries
from prunelint.report.formats import FORMATS, render


@click.command()
@check_options
@format_option(*FORMATS)
def check(format_name: str, **options: Any) -> int:
    """Give every object that a change removes its fate.

    \b
    RANGE is one of:
      A..B     from A to B
      A...B    from A to the merge of B into it
      REV      one commit, from its first parent

    Without one, it checks what the hook or the CI job is run for; else the branch with what is
    staged; else the working tree against the default branch.
    """
    report = run_check(**options, needs_versions=format_name == "json")
    emit(render(report, format_name, summaries, terminal_width()))
    return int(report.fails)
