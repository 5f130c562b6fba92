"""`prunelint audit`."""

from __future__ import annotations

from typing import Any

import click

import prunelint_rules
from prunelint.cli.options import (
    cluster_options,
    format_option,
    live_options,
    open_clusters,
    open_repository,
    selection,
)
from prunelint.cli.output import emit, terminal_width
from prunelint.cli.progress import progress
from prunelint.cli.summaries import summaries
from prunelint.records.check import FAILING, FailOn
from prunelint.report.formats import render_other


@click.command()
@click.argument("revisions", metavar="[RANGE]", required=False)
@click.option(
    "--fail-on",
    type=click.Choice(list(FAILING)),
    help="The least severity of a leftover that gives exit status 1.  [default: warning]",
)
@cluster_options
@live_options
@format_option("text", "json", "sarif")
def audit(
    revisions: str | None, fail_on: FailOn | None, live: bool, format_name: str, **options: Any
) -> int:
    """List what history has left behind.

    RANGE is A..B, or one revision for all history up to it. The default is HEAD.
    """
    from prunelint.analysis import audit as analysis

    chosen, rules = selection(**options), prunelint_rules.load()
    with open_repository() as repository, open_clusters(live) as connect:
        report = analysis.audit(repository, revisions, chosen, fail_on, rules, progress(), connect)
    emit(render_other(report, "audit", format_name, summaries, terminal_width()))
    return int(report.fails)
