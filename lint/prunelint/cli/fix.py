"""`prunelint fix`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import click

from prunelint.cli.options import cluster_options, format_option, open_repository, selection
from prunelint.cli.output import emit, terminal_width

if TYPE_CHECKING:
    from prunelint.findings.advice.steps import Goal


@click.command()
@click.argument("revisions", metavar="[RANGE]", required=False)
@click.option(
    "--goal",
    type=click.Choice(["keep", "delete"]),
    help="Keep all that the change removes, or delete it all, data included.",
)
@click.option("--branch", metavar="NAME", help="Make a branch for each stage: NAME-1, NAME-2...")
@click.option("--base", metavar="REV", help="Take the working tree as its merge into REV.")
@click.option("--staged", is_flag=True, help="Take what is staged.")
@cluster_options
@format_option("text", "json")
def fix(
    revisions: str | None,
    goal: Goal | None,
    branch: str | None,
    base: str | None,
    staged: bool,
    format_name: str,
    **options: Any,
) -> int:
    """Prepare the merges that take a change through safely.

    RANGE is as for `check`. Each stage is planned before it is shown, and printed as a patch for
    `git apply`. Nothing is written without `--branch`.

    Without `--goal` it keeps data, moved objects, releases that may hold CRDs or storage, and
    whatever is guarded, and deletes other leftovers. It exits 1 if no edit can do that.
    """
    import prunelint_rules
    from prunelint.analysis.check import report_and_subject
    from prunelint.analysis.fix import fix as prepare
    from prunelint.analysis.scope import Request, scope_of
    from prunelint.report import fix as text
    from prunelint.report import json

    with open_repository() as repository:
        request = Request(revisions, base, staged, None, selection(**options), os.environ)
        scope = scope_of(repository, request, prunelint_rules.names())
        checked, subject = report_and_subject(scope, prunelint_rules.load(), seeks_a_remedy=False)
        report = prepare(subject, checked, goal, branch)
    is_json = format_name == "json"
    emit(json.render(report, "fix") if is_json else text.render(report, terminal_width()))
    return int(bool(report.unsolved))
