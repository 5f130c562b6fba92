"""`prunelint demo`."""

from __future__ import annotations

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import click

import prunelint_rules
from prunelint.cli.options import format_option
from prunelint.cli.output import emit, terminal_width
from prunelint.report.formats import FORMATS, render

_SAMPLE = Path(__file__).with_name("sample")
_REMOVED = ("clusters/prod/web.yaml", "apps/web", "apps/mail/cronjob.yaml")
# Fixed, so that the commit ids are those in the README.
_DATES = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-01-01T00:00:00+0000")


@click.command()
@format_option(*FORMATS)
def demo(format_name: str) -> None:
    """Check a sample change in a temporary repository."""
    from prunelint.analysis.check import check
    from prunelint.analysis.scope import Request
    from prunelint.git.command import Git
    from prunelint.git.repository import Repository

    click.echo(f"A sample commit deletes {', '.join(_REMOVED)}.\n", err=True)
    with TemporaryDirectory(prefix="prunelint-") as folder:
        directory = Path(shutil.copytree(_SAMPLE, Path(folder, "fleet")))
        git = Git(directory, isolated=True)
        commit = ("-c", "user.name=prunelint", "-c", "user.email=demo@example.com", "commit", "-m")
        git.run("init")
        git.run("add", "--all")
        git.run(*commit, "Start the fleet", env=_DATES)
        git.run("rm", "-r", *_REMOVED)
        git.run(*commit, "Retire the shop", env=_DATES)
        with Repository.open(directory, isolated=True) as repository:
            report = check(repository, Request("HEAD"), prunelint_rules.load())
    emit(render(report, format_name, width=terminal_width()))
