"""`--fleet`: a team's change, with the switches from the fleet's repository."""

import json

from fleet import Fleet, fates, rules
from prunelint.cli.audit import audit
from prunelint.cli.why import why
from tenant_pair import CLAIM, ORDERS, SERVICE, SOURCE, TENANT, TILL, answer, source, tenant

PRUNE_OFF = {TENANT: [tenant(prune=False)]}
SYNC = "clusters/prod/flux-system/gotk-sync.yaml"


def test_a_finding_points_into_the_fleet_and_annotates_the_teams_own_file(pair):
    pair.fleet.commit({**PRUNE_OFF, ".prunelint": "allow: [{rule: prune-disabled, reason: Ours}]"})
    pair.team.commit({SERVICE: None})
    report = pair.in_the_team("HEAD")
    (finding,), (fleet,) = report["findings"], report["repositories"]
    line = (pair.fleet.path / TENANT).read_text().splitlines().index("  prune: false") + 1
    assert fates(report) == {TILL: "orphaned"}
    assert (finding["path"], finding["line"], finding["repository"]) == (TENANT, line, fleet["id"])
    assert (finding["excerpt"], finding["allowed"]) == (None, None)
    assert (
        f"{TENANT} (that edit belongs in the fleet, git.example.com/shop/fleet)"
        in finding["fix"][0]
    )

    def printed(name):
        return pair.team.call("HEAD", "--fleet", "../fleet", "--format", name).stdout

    assert f"--> {TENANT}:{line} in {fleet['id']}\n" in printed("text")
    assert f"::error file={SERVICE}," in printed("github")
    assert json.loads(printed("gitlab"))[0]["location"]["path"] == SERVICE


def test_what_is_wrong_elsewhere_in_the_fleet_is_not_the_teams(pair):
    pair.fleet.commit({"clusters/prod/web.yaml": {"spec": {"path": "./deploy"}}})
    pair.team.edit({SERVICE: None})
    report = pair.in_the_team()
    assert (fates(report), rules(report), report["unseen"]) == ({TILL: "deleted"}, [], [])
    assert [each for each in report["notices"] if "Also read" not in each] == []


def test_the_fleet_is_read_at_the_branch_that_its_root_follows(pair):
    pair.fleet.commit({SYNC: {"$replace": {"branch: main": "branch: live"}}})
    pair.team.edit({SERVICE: None})
    (finding,) = pair.in_the_team()["findings"]
    assert finding["rule"] == "not-analysed"
    assert "the branch live, which its clone lacks" in finding["detail"]

    pair.fleet.git("switch", "--quiet", "--create", "live")
    pair.fleet.commit({TENANT: [tenant(suspend=True)]})
    pair.fleet.git("switch", "--quiet", "main")
    assert rules(pair.in_the_team()) == [("prune-suspended", "warning")]


def test_a_change_reaches_only_the_tenants_that_follow_its_branch(pair):
    live = [source(name="live", ref={"branch": "live"}), tenant("live", source="live", prune=False)]
    live[1]["spec"]["targetNamespace"] = "live"
    pair.fleet.commit({"clusters/prod/live.yaml": live})
    pair.team.git("branch", "live")
    pair.team.commit({SERVICE: None})
    assert fates(pair.in_the_team("HEAD")) == {TILL: "deleted"}
    assert fates(pair.in_the_team("live..main")) == {"Service/live/till": "orphaned"}


def test_a_tenant_at_a_tag_does_not_move_and_the_report_says_so(pair):
    pair.team.git("tag", "v1")
    pair.fleet.commit({SOURCE: [source(ref={"tag": "v1"})]})
    pair.team.edit({CLAIM: None})
    report = pair.in_the_team()
    assert (fates(report), report["unseen"]) == ({}, [CLAIM])
    assert any("follows the tag v1" in each for each in report["notices"])


def test_the_fleets_roots_replace_those_that_the_team_names(pair):
    pair.team.commit({".prunelint": "clusters: [{path: deploy/prod}]\n"})
    pair.team.edit({"deploy": None})
    report = pair.in_the_team()
    assert [each["name"] for each in report["clusters"]] == ["clusters/prod"]
    assert fates(report) == {ORDERS: "blocked", TILL: "blocked"}


def test_a_fleet_that_does_not_build_from_here_is_refused_until_the_url_is_given(pair):
    pair.fleet.commit({SOURCE: [source("oci://r.example/shop", kind="OCIRepository", ref={})]})
    pair.fleet.commit({TENANT: [tenant(kind="OCIRepository", path="prod", prune=False)]})
    pair.team.commit({SERVICE: None})
    done = pair.team.call("HEAD", "--fleet", "../fleet")
    assert (done.returncode, "--clone URL=." in done.stderr) == (2, True)
    report = pair.in_the_team("HEAD", "--clone", "oci://r.example/shop=deploy")
    assert fates(report) == {TILL: "orphaned"}


def test_history_is_doubted_where_the_fleets_commit_is_younger(pair):
    pair.fleet.commit(PRUNE_OFF)
    Fleet(pair.team.path, "2020-01-01T12:00:00Z").commit({SERVICE: None})
    pair.team.commit({CLAIM: None})
    report = answer(pair.team, audit, "--fleet", "../fleet")
    findings = [each for group in report["leftovers"] for each in group["findings"]]
    assert [(each["objects"], each["certain"], each["path"]) for each in findings] == [
        ([TILL], False, TENANT),
        ([ORDERS], True, TENANT),
    ]
    (found,) = answer(pair.team, why, "pvc/orders", "--fleet", "../fleet")["answers"]
    assert (found["fate"], found["owners"][0]["path"]) == ("orphaned", TENANT)


def test_a_hook_takes_the_fleet_from_the_environment(pair):
    pair.fleet.commit(PRUNE_OFF)
    pair.team.git("rm", "--quiet", SERVICE)
    hook = {"GIT_INDEX_FILE": ".git/index", "PRUNELINT_FLEET": "../fleet"}
    assert fates(pair.team.check(env=hook)) == {TILL: "orphaned"}
