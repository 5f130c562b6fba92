"""Reads the recordings in fixtures/recordings, and adds to them."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from lab.drawing import draw_one
from lab.scenarios import RECORDINGS, Scenario, of_the_project, read

Run = dict[str, Any]

INDEX = RECORDINGS / "index.yaml"
SET_ASIDE = RECORDINGS / "set-aside.yaml"
_DRAWN = re.compile(r"seed-(\d+)-(\d+)")


def key_of(run: Run) -> str:
    """`NAME@RELEASE`: what the runs of one scenario on one Flux release have in common."""
    return f"{run['name']}@{run['flux']}"


def runs_in(files: Iterable[Path]) -> dict[str, list[Run]]:
    """The files' runs, by `key_of`."""
    found: dict[str, list[Run]] = {}
    for path in files:
        for run in map(json.loads, path.read_text().splitlines()):
            found.setdefault(key_of(run), []).append(run)
    return found


def kept() -> dict[str, list[Run]]:
    """The recordings that the tests hold the product to. Those of whole seeds are left out."""
    return runs_in(sorted(RECORDINGS.glob("*.jsonl")))


def scenario_named(name: str) -> Scenario | None:
    """One of the project's scenarios, or a random one drawn again from its seed and number."""
    if drawn := _DRAWN.fullmatch(name):
        return {"staging": {}, **draw_one(*map(int, drawn.groups()))}
    return of_the_project().get(name)


def keep(lines: list[str], recording: Path) -> None:
    """Adds runs as they were printed, and drops the runs of those scenarios' earlier set-ups."""
    index = read(INDEX)
    hashes = {key_of(run): run["set_up"] for run in map(json.loads, lines)}
    outdated = {key for key, new in hashes.items() if index["set-ups"].get(key, new) != new}
    for path in RECORDINGS.glob("*.jsonl"):
        old = path.read_text().splitlines(keepends=True)
        path.write_text("".join(line for line in old if key_of(json.loads(line)) not in outdated))
    with recording.open("a") as file:
        file.writelines(f"{line}\n" for line in lines)
    index["set-ups"] = dict(sorted((index["set-ups"] | hashes).items()))
    INDEX.write_text(yaml.safe_dump(index, sort_keys=False, width=100))
