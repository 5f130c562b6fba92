"""Remembered builds and states, and the skips for changes that reach none, change no report."""

import os
from contextlib import ExitStack

import pytest

from afresh import RULES, NoMemory, same_walks
from generated_fleets import GeneratedFleet
from generated_shops import GeneratedShop, platform_repository, team_repository
from programs import program
from prunelint.analysis.audit import audit
from prunelint.analysis.check import report_of
from prunelint.analysis.project import Selection
from prunelint.analysis.quiet import quiet_report
from prunelint.analysis.releases.charts import Charts
from prunelint.analysis.scope import Request, scope_of
from prunelint.files import Memory
from prunelint.git.repository import Repository
from prunelint.report import formats

OWN = ["copies_the_tag", "prunes", "shop_path", "teams", "set_suffix", "provider"]


def same_checks(fleet, ranges, selection=Selection):
    """The objects that the checks list, given that one run's reports are those of fresh starts."""
    listed, shared, memory, remembering = [], selection(), Memory(), None
    with ExitStack() as stack:
        for revisions in ranges:
            with Repository.open(fleet.path, NoMemory(), isolated=True) as forgetting:
                scope = scope_of(forgetting, Request(revisions, selection=selection()), ())
                fresh = report_of(scope._replace(reach=None), RULES)
            # A report names all that its Repository has read of other clones.
            if remembering is None or shared.clones:
                opened = Repository.open(fleet.path, memory, isolated=True)
                remembering = stack.enter_context(opened)
            for name in ("text", "json"):
                scope = scope_of(remembering, Request(revisions, selection=shared), ())
                reused = quiet_report(scope, (), name == "json") or report_of(scope, RULES)
                assert formats.render(reused, name) == formats.render(fresh, name)
            assert reused == fresh
            listed += fresh.objects
    return listed


def same_audits(fleet, since, selection=Selection):
    reports = []
    for memory in (Memory(), NoMemory()):
        with Repository.open(fleet.path, memory, isolated=True) as repository:
            span = f"{since}..HEAD"
            reports.append(audit(repository, span, selection(), None, RULES, lambda c, _: c))
    assert reports[0] == reports[1]
    return reports[0]


def start(path, seed, kind=GeneratedShop):
    fleet = kind.start(path / "fleet", seed)
    return fleet, fleet.git("rev-parse", "HEAD")


def owners(objects):
    return {each.owner for each in objects}


@pytest.mark.parametrize("seed", (101, 102))
def test_random_changes_and_their_races(tmp_path, seed):
    fleet, first = start(tmp_path, seed, GeneratedFleet)
    commits = [fleet.step() for _ in range(12)]
    ranges = [*commits, f"{commits[2]}..{commits[9]}", f"{commits[-1]}..{commits[0]}"]
    assert any(each.other_fate for each in same_checks(fleet, ranges))
    assert any(same_walks(fleet, first))


def test_bumps_and_resource_sets(tmp_path):
    fleet, first = start(tmp_path, 0)
    commits = fleet.shop_history([*OWN, "copies_the_tag", "prunes"])
    assert any("ResourceSet" in each for each in owners(same_checks(fleet, commits[::2])))
    assert None in same_walks(fleet, first)
    assert same_audits(fleet, first).leftovers


def test_a_tenant_in_a_second_clone(tmp_path):
    fleet, first = start(tmp_path, 2)
    selection = Selection(clones=[str(team_repository(tmp_path / "team").path)])
    commits = fleet.shop_history(["team_path", "team_prunes", "team", "team_path", "team"])
    assert any("in-both" in each.id for each in same_checks(fleet, commits, lambda: selection))
    assert None in same_walks(fleet, first, selection)


def test_a_fleet_in_a_second_clone(tmp_path):
    fleet, first = start(tmp_path, 3)
    selection = Selection(fleet=str(platform_repository(tmp_path / "platform").path))
    commits = fleet.shop_history(["copies_the_tag", "teams", "release", "copies_the_tag"])
    assert same_checks(fleet, commits, lambda: selection)
    assert any(same_walks(fleet, first, selection))


def test_charts(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(program("helm")), prepend=os.pathsep)
    monkeypatch.setenv("KUBECONFIG", os.devnull)
    fleet, first = start(tmp_path, 4)
    commits = [fleet.shop_step(each) for each in ("database", None, "template", "claim", "release")]
    with ExitStack() as stack:

        def selection():
            charts = Charts(tmp_path / "cache", offline=True, progress=print)
            return Selection(charts=stack.enter_context(charts))

        listed = same_checks(fleet, commits, selection)
        assert {"Secret/web/more", "StatefulSet.apps/web/db"} <= {each.id for each in listed}
        assert same_audits(fleet, first, selection).leftovers
