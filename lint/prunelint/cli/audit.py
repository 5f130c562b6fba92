"""`prunelint audit`."""

from __future__ import annotations

from datetime import date
from typing import Any

import click

import prunelint_rules
from prunelint.cli.days import past_day
from prunelint.cli.errors import INTERRUPTED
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
@click.option(
    "--since",
    metavar="DATE",
    callback=past_day,
    help="Only commits from this day on, such as 2026-01-31 or '6 months ago'.",
)
@click.option(
    "--write-baseline", is_flag=True, help="Allow what is found, by its commits, in .prunelint."
)
@cluster_options
@live_options
@format_option("text", "json", "sarif")
def audit(
    revisions: str | None,
    fail_on: FailOn | None,
    since: date | None,
    write_baseline: bool,
    live: bool,
    format_name: str,
    **options: Any,
) -> int:
    """List what history has left behind.

    RANGE is A..B, or one revision for all history up to it. The default is HEAD.
    Ctrl-C prints what was found so far, and exits with 130.
    """
    from prunelint.analysis import audit as analysis
    from prunelint.analysis import baseline

    chosen, rules = selection(**options), prunelint_rules.load()
    with open_repository() as repository, open_clusters(live) as connect:
        top = repository.checkout("--write-baseline") if write_baseline else None
        report = analysis.audit(
            repository, revisions, chosen, fail_on, rules, progress(), connect, since
        )
    if top:
        report = baseline.write_baseline(top, report, by_cluster=bool(chosen.paths))
    emit(render_other(report, "audit", format_name, summaries, terminal_width()))
    return INTERRUPTED if report.partial else int(report.fails)
