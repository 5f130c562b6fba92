"""Remembered builds, and the skip for a change that reaches none, never change a report."""

import pytest

import prunelint_rules
from generated_fleets import GeneratedFleet
from prunelint.analysis.check import Request, check
from prunelint.files import Memory
from prunelint.git.repository import Repository

RULES = prunelint_rules.load()


class NoMemory(Memory):
    def get(self, key, make):
        return make()


@pytest.mark.parametrize("seed", range(100, 104))
def test_reuse_gives_the_reports_of_a_fresh_start(tmp_path, seed):
    fleet = GeneratedFleet.start(tmp_path / "fleet", seed)
    commits = [fleet.step() for _ in range(14)]
    ranges = [*commits, f"{commits[2]}..{commits[9]}", f"{commits[-1]}..{commits[0]}"]

    listed = 0
    with Repository.open(fleet.path, Memory(), isolated=True) as remembering:
        for revisions in ranges:
            reused = check(remembering, Request(revisions, needs_clusters=False), RULES)
            with Repository.open(fleet.path, NoMemory(), isolated=True) as forgetting:
                fresh = check(forgetting, Request(revisions), RULES)
            assert reused._replace(clusters=reused.clusters or fresh.clusters) == fresh
            listed += len(fresh.objects)
    assert listed
