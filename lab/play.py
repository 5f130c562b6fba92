"""The command that plays scenarios, and prints a line of JSON for each run."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path

import click

from lab import playing, scenarios
from lab.flux_cluster import FluxCluster
from lab.processes import NotPlayed


@click.command()
@click.argument("controllers", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("files", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("-k", "texts", multiple=True, metavar="TEXT", help="Only names that contain TEXT.")
@click.option("--flux", default=scenarios.STARTER_RELEASE, help="For scenarios that name none.")
@click.option("--times", default=1, help="Play each so often, to measure a race.")
@click.option("--share", default="1/1", metavar="I/N", help="Only every Nth scenario.")
@click.option("--watch", metavar="ID", help="Record this object's UID after each push.")
@click.option("--logs", type=Path, help="A new folder in which to leave the servers' logs.")
def main(
    controllers: Path,
    files: tuple[Path, ...],
    texts: tuple[str, ...],
    flux: str,
    times: int,
    share: str,
    watch: str | None,
    logs: Path | None,
) -> None:
    """Play the scenarios in FILES, or the project's. CONTROLLERS has a folder for each release."""
    _isolate()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    known = scenarios.load(files) if files else scenarios.of_the_project()
    chosen = sorted(
        (scenarios.release_of(scenario, flux), name)
        for name, scenario in known.items()
        if not texts or any(text in name for text in texts)
    )
    mine, shares = map(int, share.split("/"))
    for release, group in groupby(chosen[mine - 1 :: shares], lambda pair: pair[0]):
        waiting = [known[name] for _, name in group]
        if not (controllers / release).is_dir():
            click.echo(f"No controllers for Flux {release}: {len(waiting)} left out", err=True)
            continue
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="lab-")))
            cluster = FluxCluster(
                controllers / release, (logs or scratch).resolve() / release, stack
            )
            for scenario in waiting:
                _play(scenario, cluster, scratch / scenario["name"], times, watch)


def _play(
    scenario: scenarios.Scenario, cluster: FluxCluster, path: Path, times: int, watch: str | None
) -> None:
    fleet = scenarios.build(scenario, cluster.versions["flux"], path)
    set_up = scenarios.set_up_hash(scenario, fleet)
    for _ in range(times):
        try:
            seen = playing.play(scenario, fleet, cluster, watch)
        except NotPlayed as reason:
            click.echo(f"{scenario['name']} was not played: {reason}", err=True)
        else:
            click.echo(
                json.dumps({"name": scenario["name"], **cluster.versions, "set_up": set_up, **seen})
            )


def _isolate() -> None:
    """Starts the command again in a new network namespace, from which nothing can leave."""
    mark = {"LAB_ISOLATED_PROCESS": str(os.getpid())}
    if not mark.items() <= os.environ.items():
        call = ["unshare", "--map-root-user", "--net", sys.executable, "-m", "lab.play"]
        os.execvpe(call[0], [*call, *sys.argv[1:]], os.environ | mark)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


if __name__ == "__main__":
    main()
