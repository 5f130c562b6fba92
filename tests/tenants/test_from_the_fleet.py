"""`--clone`: the fleet's change, with a tenant's objects from its own repository."""

import pytest

from clones import clone, every_byte
from fleet import fates, rules
from prunelint.cli.tree import tree
from prunelint.cli.why import why
from tenant_pair import (
    CLAIM,
    ORDERS,
    SERVICE,
    SOURCE,
    TEAM_URL,
    TENANT,
    TILL,
    answer,
    manifest,
    source,
    tenant,
)

OFFBOARDED = {"Kustomization/shop/shop": "deleted", ORDERS: "deleted", TILL: "deleted"}


def test_renaming_a_tenant_names_its_volume_and_where_that_is_declared(pair):
    pair.fleet.edit({TENANT: [tenant("store")]})
    report = pair.in_the_fleet()
    assert ("recreate-risk", "error") in rules(report)
    (read,) = report["repositories"]
    commit, date = pair.team.git("log", "-1", "--format=%H %cd", "--date=short-local").split()
    assert (read["name"], read["ref"], read["commit"]) == (
        "git.example.com/shop/team",
        "main",
        commit,
    )
    assert read["date"] == date
    claim = next(each for each in report["objects"] if each["id"] == ORDERS)
    assert (claim["fate"], claim["path"], claim["repository"]) == ("recreated", CLAIM, read["id"])
    assert any(commit[:7] in each and date in each for each in report["notices"])


def test_the_clone_is_read_as_last_fetched_and_is_left_as_it_was(pair):
    pair.team.git("update-ref", "refs/remotes/origin/main", "HEAD")
    pair.team.commit({CLAIM: None})
    pair.team.edit({SERVICE: None, "deploy/prod/draft.yaml": [manifest("Service", "draft")]})
    before = every_byte(pair.team.path)
    pair.fleet.edit({TENANT: None})
    assert fates(pair.in_the_fleet()) == OFFBOARDED
    assert every_byte(pair.team.path) == before


@pytest.mark.parametrize("ref", [{"branch": "next"}, {"tag": "v2.0.0"}, {"semver": ">=2"}])
def test_an_edited_ref_compares_two_commits_of_the_clone(pair, ref):
    pair.team.git("switch", "--quiet", "--create", "next")
    pair.team.commit({CLAIM: None}, "Drop\n\nPrunelint-Allow: destructive-prune Meant")
    pair.team.commit({".prunelint": "rules: {destructive-prune: off}\n"})
    pair.team.git("tag", "v2.0.0")
    pair.fleet.edit({SOURCE: [source(ref=ref)]})
    report = pair.in_the_fleet()
    assert fates(report) == {ORDERS: "deleted"}
    assert [(each["rule"], each["allowed"]) for each in report["findings"]] == [
        ("destructive-prune", None)
    ]
    assert "belongs in git.example.com/shop/team" in report["findings"][0]["fix"][-1]
    assert len(report["repositories"]) == 2


def test_a_ref_that_the_clone_lacks_is_not_empty(pair):
    pair.fleet.edit({SOURCE: [source(ref={"branch": "rewrite"})]})
    report = pair.in_the_fleet()
    assert fates(report) == {ORDERS: "unknown", TILL: "unknown"}
    assert {rule for rule, _ in rules(report)} == {"not-analysed"}
    assert "the branch rewrite, which its clone lacks" in report["findings"][0]["detail"]


def test_what_the_fleet_drops_and_the_team_declares_is_a_move_with_a_race(pair):
    pair.fleet.commit({"clusters/prod/orders.yaml": [manifest("PersistentVolumeClaim", "orders")]})
    pair.fleet.edit({"clusters/prod/orders.yaml": None})
    (claim,) = pair.in_the_fleet()["objects"]
    assert (claim["fate"], claim["other_fate"]) == ("recreated", "moved")
    assert claim["new_owner"].endswith("/shop/shop")


def test_a_tenant_that_fails_in_its_clone_may_hold_anything(pair):
    pair.fleet.commit({TENANT: None})
    pair.fleet.commit({TENANT: [tenant()]})
    pair.team.commit({CLAIM: "kind: [broken\n"})
    pair.fleet.edit({"apps/web/service.yaml": None})
    assert rules(pair.in_the_fleet()) == []
    pair.fleet.edit({TENANT: None})
    assert "no-good-build" in [each["cause"] for each in pair.in_the_fleet()["findings"]]


def test_an_artifact_stands_for_a_folder_at_the_tag_of_its_version(pair):
    def artifact(tag):
        return [source("oci://r.example/shop", kind="OCIRepository", ref={"tag": tag})]

    def check():
        pair.fleet.git("add", "--all")
        return pair.fleet.verdict("--staged", "--clone", "oci://r.example/shop=../team/deploy")

    pair.fleet.commit(
        {SOURCE: artifact("1.0.0"), TENANT: [tenant(kind="OCIRepository", path="prod")]}
    )
    pair.fleet.edit({TENANT: None})
    report = check()
    assert fates(report) == OFFBOARDED
    assert any("The default branch stands for" in each for each in report["notices"])

    pair.fleet.git("reset", "--quiet", "--hard")
    pair.team.git("tag", "v1.0.0")
    pair.fleet.edit({SOURCE: artifact("2.0.0")})
    assert fates(check()) == {ORDERS: "unknown", TILL: "unknown"}
    pair.team.commit({SERVICE: None})
    pair.team.git("tag", "2.0.0")
    assert fates(check()) == {TILL: "deleted"}


def test_tree_and_why_reach_into_the_clone(pair):
    (cluster,) = answer(pair.fleet, tree, "--clone", "../team")["clusters"]
    assert [each["object_count"] for each in cluster["kustomizations"] if "shop" in each["id"]] == [
        2
    ]
    (found,) = answer(pair.fleet, why, "pvc/orders", "--clone", "../team")["answers"]
    assert (found["path"], found["line"], found["fate"]) == (CLAIM, 1, "deleted")


def test_a_hook_takes_its_clones_from_the_environment(pair):
    spaced = pair.team.path.rename(pair.team.path.with_name("the team"))
    pair.fleet.edit({TENANT: None})
    pair.fleet.git("add", "--all")
    git = pair.fleet.path / ".git"
    hook = {"GIT_INDEX_FILE": str(git / "index"), "GIT_DIR": str(git)}
    report = pair.fleet.check(env={**hook, "PRUNELINT_CLONES": f"{TEAM_URL}={spaced}"})
    assert fates(report) == OFFBOARDED


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--clone", "../nowhere"], "../nowhere is no directory"),
        (["--clone", "apps"], "apps is not the top of a Git clone"),
        (["--fleet", ".."], ".. is not the top of a Git clone"),
        (["--clone", "https://me:hunter2@git.example.com/team"], "https://git.example.com/team is"),
        (["--clone", "../team", "--clone", f"{TEAM_URL}=."], "two folders"),
        (["--source", "GitRepository/shop/team=../apps"], "use `--clone ../apps`"),
    ],
)
def test_a_folder_that_is_no_clone_is_refused(first_pair, arguments, complaint):
    done = first_pair.fleet.call("HEAD", *arguments)
    assert (done.returncode, complaint in done.stderr) == (2, True), done.stderr


def test_nothing_is_fetched_for_a_partial_clone(pair):
    partial = clone(pair.team, "partial", "--filter=blob:none", "--no-checkout")
    before = every_byte(partial.path)
    done = pair.fleet.call("--clone", f"{TEAM_URL}=../partial", command=tree)
    assert (done.returncode, "fetches nothing" in done.stderr) == (2, True)
    assert every_byte(partial.path) == before


@pytest.mark.parametrize("setting", ["clones: [../team]", "sources: {GitRepository/a/b: ../team}"])
def test_no_file_names_a_clone(pair, setting):
    pair.fleet.edit({".prunelint": setting})
    assert pair.fleet.call(command=tree).returncode == 2
