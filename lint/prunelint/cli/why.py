"""`prunelint why`."""

from __future__ import annotations

from typing import Any

import click

import prunelint_rules
from prunelint.cli import completion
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
from prunelint.report.formats import render_other


@click.command()
@click.argument("name", metavar="OBJECT", shell_complete=completion.objects)
@click.option(
    "-n",
    "--namespace",
    metavar="NAME",
    shell_complete=completion.namespaces,
    help="The object's namespace.",
)
@cluster_options
@live_options
@format_option("text", "json")
def why(name: str, namespace: str | None, live: bool, format_name: str, **options: Any) -> None:
    """Say who owns an object, and what its removal would do or did.

    OBJECT is like deployment/web, deploy/web or Deployment.apps/web/web.
    """
    from prunelint.analysis import why as analysis
    from prunelint.analysis.query import Query

    query, rules = Query.parse(name, namespace), prunelint_rules.load()
    with open_repository() as repository, open_clusters(live) as connect:
        report = analysis.why(repository, query, selection(**options), rules, progress, connect)
    emit(render_other(report, "why", format_name, width=terminal_width()))
