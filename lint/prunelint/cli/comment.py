"""`prunelint comment`."""

from __future__ import annotations

import os
from typing import Any

import click
from click.core import ParameterSource

from prunelint.cli.options import check_options, run_check
from prunelint.cli.output import emit, terminal_width
from prunelint.errors import InputError
from prunelint.forge.destination import default_key, locate, read_token
from prunelint.forge.forges import FORGES
from prunelint.records.check import Report
from prunelint.report import saved, text


@click.command()
@check_options
@click.option("--forge", type=click.Choice(list(FORGES)), help="`gitea` serves Forgejo too.")
@click.option("--api-url", metavar="URL", help="The address of the forge's API.")
@click.option("--repo", metavar="OWNER/NAME", help="The repository on the forge.")
@click.option("--pr", type=click.IntRange(min=1), metavar="N", help="The pull request's number.")
@click.option("--key", metavar="NAME", help="Which comment to keep up to date.")
@click.option(
    "--report",
    "reports",
    metavar="FILE",
    multiple=True,
    help="Post this saved JSON report instead of analysing. Repeatable.",
)
@click.pass_context
def comment(
    context: click.Context,
    /,
    forge: str | None,
    api_url: str | None,
    repo: str | None,
    pr: int | None,
    key: str | None,
    reports: tuple[str, ...],
    **options: Any,
) -> None:
    """Check a range, and keep one pull-request comment up to date.

    The forge, repository and pull request are taken from the CI job when left out. The token
    comes from PRUNELINT_TOKEN, or else GITHUB_TOKEN, GITLAB_TOKEN or GITEA_TOKEN.
    """
    from prunelint.forge.publish import publish

    destination = locate(
        os.environ, key or default_key(options["clusters"]), forge, api_url, repo, pr
    )
    token = read_token(os.environ, destination.forge)
    report = _merged(context, reports, options) if reports else run_check(**options)
    # Posted first, so that a closed pipe cannot cost the comment.
    try:
        outcome = publish(report, destination, token)
    finally:
        emit(text.render(report, terminal_width()))
    click.echo(outcome, err=True)
    context.exit(int(report.fails))


def _merged(context: click.Context, paths: tuple[str, ...], options: dict[str, Any]) -> Report:
    for parameter in context.command.params:
        name = parameter.name or ""
        is_given = context.get_parameter_source(name) is ParameterSource.COMMANDLINE
        if is_given and name in options and name != "fail_on":
            raise InputError(
                f"{parameter.get_error_hint(context)} is for an analysis, and --report makes none.",
                "Give it to the `prunelint check` that writes the report.",
            )
    report = saved.merge([saved.load(path) for path in paths])
    fail_on = options["fail_on"]
    return report._replace(fail_on=fail_on, thresholds=()) if fail_on else report
