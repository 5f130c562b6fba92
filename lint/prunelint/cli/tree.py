"""`prunelint tree`."""

from __future__ import annotations

from typing import Any

import click

import prunelint_rules
from prunelint.cli.options import cluster_options, format_option, open_repository, selection
from prunelint.cli.output import emit
from prunelint.report.formats import render_other


@click.command()
@click.argument("revision", metavar="[REV]", required=False)
@click.option("--objects", "with_objects", is_flag=True, help="List the objects too.")
@cluster_options
@format_option("text", "json")
def tree(revision: str | None, with_objects: bool, format_name: str, **options: Any) -> None:
    """Show the clusters found, and their Kustomizations.

    It shows the switches that matter and what could not be built, in the working tree or at REV.
    """
    from prunelint.analysis import tree as analysis

    with open_repository() as repository:
        chosen, names = selection(**options), prunelint_rules.names()
        report = analysis.tree(repository, revision, chosen, with_objects, names)
    emit(render_other(report, "tree", format_name))
