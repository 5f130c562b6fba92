"""Remembered builds, and the skip for a change that reaches none, never change a report."""

import pytest

import prunelint_rules
from generated_fleets import GeneratedFleet
from prunelint.analysis.check import judged
from prunelint.analysis.quiet import quiet_report
from prunelint.analysis.scope import Request, scope_of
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
            scope = scope_of(remembering, Request(revisions), ())
            reused = quiet_report(scope, (), needs_versions=True) or judged(scope, RULES)
            with Repository.open(fleet.path, NoMemory(), isolated=True) as forgetting:
                fresh = judged(
                    scope_of(forgetting, Request(revisions), ())._replace(reach=None), RULES
                )
            assert reused == fresh
            listed += len(fresh.objects)
    assert listed
