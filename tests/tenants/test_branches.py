"""A tenant on another branch of the fleet's own repository, which needs no flag."""

import pytest

from fleet import fates, rules
from tenant_pair import (
    CLAIM,
    FLEET_URL,
    ORDERS,
    SERVICE,
    SOURCE,
    TEAM_FILES,
    TENANT,
    TILL,
    source,
    tenant,
)

SYNC = "clusters/prod/flux-system"


def branch_off(fleet, **edits):
    """Leaves the clone on main, with the tenant's files alone on the branch `team`."""
    fleet.commit({SOURCE: [source(FLEET_URL, ref={"branch": "team"})], **edits})
    fleet.git("switch", "--quiet", "--create", "team")
    fleet.commit({"apps": None, "clusters": None, **TEAM_FILES})
    fleet.git("switch", "--quiet", "main")
    return fleet


@pytest.mark.parametrize("edits", [{}, {SYNC: None}], ids=["declared", "assumed"])
def test_each_branch_is_judged_against_the_other(pair, edits):
    fleet = branch_off(pair.fleet, **{TENANT: [tenant(prune=False)], **edits})
    fleet.git("rm", "--quiet", TENANT)
    assert fates(fleet.verdict("--staged"))[ORDERS] == "orphaned"

    fleet.git("reset", "--quiet", "--hard")
    fleet.git("switch", "--quiet", "--create", "feature", "team")
    fleet.commit({SERVICE: None})
    report = fleet.verdict()
    assert fates(report) == {TILL: "orphaned"}
    assert "merge base with team" in report["compared"]
    assert [(each["path"], each["repository"]) for each in report["findings"]] == [
        (TENANT, report["repositories"][0]["id"])
    ]


def test_a_range_names_the_branch_whatever_is_checked_out(pair):
    fleet = branch_off(pair.fleet)
    fleet.git("switch", "--quiet", "--create", "feature", "team")
    fleet.commit({CLAIM: None})
    fleet.git("switch", "--quiet", "main")
    assert fates(fleet.verdict("team...feature")) == {ORDERS: "deleted"}


def test_a_branch_that_the_clone_lacks_is_not_analysed_once_it_matters(pair):
    pair.fleet.commit({SOURCE: [source(FLEET_URL, ref={"branch": "team"})]})
    pair.fleet.commit({"apps/web/service.yaml": None})
    assert rules(pair.fleet.verdict("HEAD")) == []
    pair.fleet.commit({TENANT: None})
    assert rules(pair.fleet.verdict("HEAD")) == [("not-analysed", "warning")]


def test_a_branch_that_an_undeclared_root_may_follow_is_the_fleets(pair):
    fleet = pair.fleet
    fleet.commit({SYNC: None, SOURCE: [source(FLEET_URL, ref={"branch": "develop"})], **TEAM_FILES})
    fleet.git("switch", "--quiet", "--create", "develop")
    fleet.commit({"apps/web/service.yaml": None, SERVICE: None})
    assert fates(fleet.verdict("HEAD")) == {"Service/web/web": "deleted", TILL: "deleted"}


def test_a_branch_that_a_variable_names_is_found_from_its_own_side(pair):
    fleet = pair.fleet
    fleet.git("branch", "team")
    variables = {"postBuild": {"substitute": {"BRANCH": "team"}}}
    parent = tenant("tenants", "flux-system", "flux-system", path="tenants", **variables)
    declared = [source(FLEET_URL, ref={"branch": "${BRANCH}"}), tenant(prune=False)]
    fleet.commit({SOURCE: None, TENANT: [parent], "tenants/shop.yaml": declared})
    fleet.git("switch", "--quiet", "team")
    fleet.commit({"apps": None, "clusters": None, **TEAM_FILES})
    fleet.commit({SERVICE: None})
    assert fates(fleet.verdict("HEAD")) == {TILL: "orphaned"}
    assert fates(fleet.verdict("HEAD", "--cluster", "deploy/prod")) == {TILL: "deleted"}
