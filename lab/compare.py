"""The command that holds prunelint to files of runs. It needs no controller."""

import tempfile
from collections import Counter
from pathlib import Path

import click

from lab import agreement, recordings, scenarios


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("-k", "texts", multiple=True, metavar="TEXT", help="Only names that contain TEXT.")
@click.option("--scenarios", "more", multiple=True, type=Path, help="A further file of scenarios.")
def main(files: tuple[Path, ...], texts: tuple[str, ...], more: tuple[Path, ...]) -> None:
    """Print each object whose fate differs from what the runs in FILES show."""
    given, set_aside = scenarios.load(more), scenarios.read(recordings.SET_ASIDE)
    hashes, tally = scenarios.read(recordings.INDEX)["set-ups"], Counter[str]()
    for key, runs in sorted(recordings.runs_in(files).items()):
        name = runs[0]["name"]
        if name in set_aside or (texts and not any(text in name for text in texts)):
            continue
        scenario = given.get(name) or recordings.scenario_named(name)
        if scenario is None:
            raise click.ClickException(f"No scenario is named {name}. Pass --scenarios FILE.")
        with tempfile.TemporaryDirectory() as folder:
            fleet = scenarios.build(scenario, runs[0]["flux"], Path(folder, "fleet"))
            played = {run.get("set_up") or hashes[key] for run in runs}
            if played != {scenarios.set_up_hash(scenario, fleet)}:
                raise click.ClickException(
                    f"{name} has changed since it was played. Play it again."
                )
            found = list(agreement.differences(agreement.report_on(scenario, fleet, runs[0]), runs))
        for difference in found:
            click.echo(f"{key}: {difference}")
        tally["wrong" if any(x.certain for x in found) else "unnamed" if found else "agree"] += 1
    click.echo(
        f"{tally.total()} played: {tally['agree']} agree, "
        f"{tally['wrong']} have a wrong certain fate, "
        f"{tally['unnamed']} have an outcome that an uncertain fate does not name"
    )
    raise SystemExit(not 0 < tally["agree"] == tally.total())


if __name__ == "__main__":
    main()
