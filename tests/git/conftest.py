import os
import subprocess
from contextlib import ExitStack
from typing import NamedTuple

import pytest

from fleet import DROP_SERVICE, ENV, Fleet
from prunelint.git.followed import Refs
from prunelint.git.ranges import choose
from prunelint.git.repository import Repository


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    """These tests run the product in this process, which may itself be in a hook or in CI."""
    for name in os.environ.keys() - ENV.keys():
        monkeypatch.delenv(name)
    for name, value in ENV.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def fleet(make_fleet):
    return make_fleet()


@pytest.fixture
def opened():
    """`Repository.open` on a fleet, closed when the test ends."""
    with ExitStack() as stack:
        yield lambda fleet, folder=".", **options: stack.enter_context(
            Repository.open(fleet.path / folder, **options)
        )


@pytest.fixture
def processes(monkeypatch):
    """Every process that is started from now on."""
    started, start = [], subprocess.Popen.__init__

    def record(process, *args, **options):
        start(process, *args, **options)
        started.append(process)

    monkeypatch.setattr(subprocess.Popen, "__init__", record)
    return started


class Forked(NamedTuple):
    fleet: Fleet
    fork: str
    main: str
    topic: str


@pytest.fixture
def forked(fleet):
    """main is one commit past the fork, and topic, which is checked out, two."""
    fork, main = fleet.git("rev-parse", "HEAD"), fleet.commit({"later.yaml": "on main"})
    fleet.git("switch", "--quiet", "--create", "topic", fork)
    fleet.commit(DROP_SERVICE, "First")
    return Forked(fleet, fork, main, fleet.commit(message="Second"))


@pytest.fixture
def compare(opened):
    """`choose`, where Flux follows these branches."""

    def run(fleet, revisions=None, base=None, staged=False, env=None, follows=("main",)):
        return choose(
            opened(fleet),
            revisions,
            base=base,
            staged=staged,
            environment=env or {},
            followed=lambda _: Refs(follows),
        )

    return run


@pytest.fixture
def ends():
    return lambda comparison: (comparison.base.commit, comparison.head.commit)
