"""`prunelint init`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence

import click

import prunelint_rules
from prunelint.cli.options import open_repository
from prunelint.cli.output import emit, terminal_width
from prunelint.report.formats import render_other
from prunelint.report.plain import printable


@click.command()
@click.option("--workflow", is_flag=True, help="Add a GitHub Actions workflow too.")
@click.option(
    "--cluster",
    "clusters",
    metavar="PATH",
    multiple=True,
    type=click.Path(file_okay=False, readable=False),
    help="A root that is not found, to name in .prunelint. Repeatable.",
)
@click.option(
    "--repo", metavar="URL", help="prunelint's Git URL.  [default: where it was installed from]"
)
@click.option("--rev", metavar="REVISION", help="The tag or commit of it to pin.")
def init(workflow: bool, clusters: tuple[str, ...], repo: str | None, rev: str | None) -> None:
    """Show the clusters found, and add the pre-commit hooks.

    It keeps what the files already hold, and commits nothing.
    """
    from prunelint.analysis import init as analysis
    from prunelint.analysis.setup import pin

    pinned, names = pin.given(repo, rev), prunelint_rules.names()
    with open_repository() as repository:
        report = analysis.init(repository, clusters, pinned, workflow, _ask, names)
    emit(render_other(report, "init", "text", width=terminal_width()))


def _ask(likely: Sequence[str], is_folder: Callable[[str], bool]) -> list[str]:
    """The folders that the user types or picks by number. Empty if there is no answer."""
    choices = {str(number): folder for number, folder in enumerate(likely, 1)}
    click.echo("No Flux root found. Which folder is Flux pointed at?", err=True)
    for number, folder in choices.items():
        click.echo(f"  {number}  {printable(folder)}", err=True)
    kinds = "Paths or numbers" if likely else "Paths"
    while True:
        click.echo(f"{kinds}, with commas between them: ", err=True, nl=False)
        line = sys.stdin.readline() if sys.stdin else ""
        if not line.endswith("\n") or not sys.stdin.isatty():
            click.echo(err=True)
        words = filter(None, map(str.strip, line.split(",")))
        paths = [choices.get(word, word) for word in words]
        if not (wrong := [path for path in paths if not is_folder(path)]):
            return paths
        click.echo(f"There is no folder {printable(wrong[0])} in this repository.", err=True)
