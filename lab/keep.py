"""The command that adds runs to the recordings."""

import json
from typing import TextIO

import click

from lab import recordings, scenarios


@click.command()
@click.argument("topic")
@click.argument("runs", type=click.File(), default="-")
def main(topic: str, runs: TextIO) -> None:
    """Add RUNS, as `play` printed them, to fixtures/recordings/TOPIC.jsonl and to the index."""
    lines = runs.read().splitlines()
    releases = scenarios.read(recordings.INDEX)["releases"]
    for run in map(json.loads, lines):
        if recordings.scenario_named(run["name"]) is None:
            raise click.ClickException(f"No scenario is named {run['name']}. Add it to fixtures/.")
        if run["flux"] not in releases:
            raise click.ClickException(
                f"List the controllers of {run['flux']} in {recordings.INDEX}."
            )
    recordings.keep(lines, scenarios.RECORDINGS / f"{topic}.jsonl")


if __name__ == "__main__":
    main()
