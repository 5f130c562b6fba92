"""`fix` where a team's repository and the fleet's each hold a part of the way through."""

import pytest

from fleet import fates
from remedies import fix, follow
from tenant_pair import CLAIM, ORDERS, SERVICE, SOURCE, TENANT, TILL, Pair, tenant

FLEET, CLONE = ("--fleet", "../fleet"), ("--clone", "../team")


@pytest.fixture
def pair(tmp_path):
    return Pair.create(tmp_path)


def test_a_team_guards_its_own_claim(pair):
    pair.team.commit({CLAIM: None})
    command = pair.in_the_team("HEAD")["remedy"]["command"].split()
    report = fix(pair.team, *command[2:], "--branch", "safe")
    assert follow(pair.team, report, *FLEET) == {ORDERS: {"orphaned"}}


def test_an_edit_that_belongs_in_the_fleet_is_not_made(pair):
    pair.fleet.commit({TENANT: [tenant(prune=False)]})
    pair.team.commit({SERVICE: None})
    (why,) = fix(pair.team, "HEAD", *FLEET)["unsolved"]
    assert "Flux reads it from git.example.com/shop/fleet" in why


def test_the_fleet_keeps_a_teams_claim_by_a_patch_of_its_own(pair):
    pair.fleet.commit({TENANT: None})
    met = follow(pair.fleet, fix(pair.fleet, "HEAD", *CLONE, "--branch", "safe"), *CLONE)
    assert (met[ORDERS], met[TILL]) == ({"orphaned"}, {"deleted"})
    assert pair.fleet.git("diff", "--name-only", "base", "safe-1") == TENANT


def test_what_was_not_built_is_kept_unless_deleting_it_is_asked_for(pair):
    pair.fleet.commit({TENANT: [tenant(prune=False)]})
    pair.fleet.commit({TENANT: None})
    assert "deletionPolicy: Orphan" in fix(pair.fleet, "HEAD")["stages"][0]["edits"][0]
    report = fix(pair.fleet, "HEAD", "--goal", "delete")
    assert "prune: true" in report["stages"][0]["edits"][0]
    assert any("were not built, and any data" in each for each in report["notices"])


def test_keeping_all_covers_what_was_not_built(pair):
    pair.fleet.commit({TENANT: None})
    assert (
        "deletionPolicy: Orphan"
        in fix(pair.fleet, "HEAD", "--goal", "keep")["stages"][0]["edits"][0]
    )


def test_a_namespace_is_kept_with_what_was_not_built_in_it(pair):
    pair.fleet.commit({TENANT: None, SOURCE: None, "clusters/prod/namespace-shop.yaml": None})
    fix(pair.fleet, "HEAD", "--branch", "safe")
    assert fates(pair.in_the_fleet("safe-2"))[ORDERS] == "orphaned"
    assert "in 2 merges, for what was analysed" in pair.fleet.call("HEAD").stdout
