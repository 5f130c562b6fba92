"""Finds scenarios, builds their repositories, and hashes their set-ups."""

import hashlib
import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from tests.fleet import PROJECT, Fleet

Scenario = dict[str, Any]

RECORDINGS = PROJECT / "fixtures" / "recordings"
STARTER_RELEASE = "2.8.8"


def read(path: Path) -> Any:
    """A YAML file's one document."""
    return yaml.load(path.read_bytes(), yaml.CSafeLoader)


def load(files: Iterable[Path]) -> dict[str, Scenario]:
    """The files' scenarios by name. Each one's `staging` is its entry in staging.yaml."""
    staging = read(RECORDINGS / "staging.yaml")
    return {
        each["name"]: {"staging": staging.get(each["name"], {}), **each}
        for path in files
        for each in read(path)
    }


@cache
def of_the_project() -> dict[str, Scenario]:
    """The scenarios that have expected answers, and those that are only played."""
    folders = [PROJECT / "fixtures" / "scenarios", RECORDINGS / "scenarios"]
    return load(path for folder in folders for path in sorted(folder.glob("*.yaml")))


def release_of(scenario: Scenario, default: str = STARTER_RELEASE) -> str:
    """The Flux release that a scenario needs."""
    return "1" if scenario.get("starter") == "flux1" else str(scenario.get("flux", default))


def build(scenario: Scenario, release: str, path: Path) -> Fleet:
    """The scenario's repository, with the starter rewritten for a release."""
    flux = None if release == STARTER_RELEASE else release
    fleet = Fleet.create(path, scenario.get("before"), flux=flux, init=["--template="])
    for edits in scenario.get("commits") or [scenario["after"]]:
        fleet.commit(edits, scenario.get("message", "Change"))
    return fleet


def set_up_hash(scenario: Scenario, fleet: Fleet) -> str:
    """A hash of all that a play depends on: each commit's files, the range and the staging."""
    set_up = [fleet.git("log", "--format=%T"), scenario.get("range"), scenario["staging"]]
    return hashlib.sha256(json.dumps(set_up, sort_keys=True).encode()).hexdigest()[:16]
