"""What `fix` prints, what it writes, and how `check` shows the same remedy."""

import json
import re
import subprocess
import sys

import pytest

from fleet import DROP_SERVICE, ENV, PRUNE_OFF, fates
from prunelint import limits
from prunelint.cli.fix import fix as fix_command
from prunelint.report.saved import load
from remedies import fix, follow

RENAME = {"clusters/prod/db.yaml": {"$replace": {"name: db": "name: database"}}}
DROP_DB = {"clusters/prod/db.yaml": None, "apps/db": None}
MOVE = {
    "apps/web/volume.yaml": {"$from": "apps/db/volume.yaml", "metadata": {"namespace": "db"}},
    "apps/db/volume.yaml": None,
    "apps/db/kustomization.yaml": {"$replace": {"  - volume.yaml\n": ""}},
}
CLAIM = "PersistentVolumeClaim/db/data"
SECRET = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: login\nstringData:\n  word: swordfish\n"


@pytest.fixture
def changed(make_fleet):
    def make(before, after, message="Change"):
        fleet = make_fleet(before)
        fleet.commit(after, message)
        return fleet

    return make


def text(fleet, *arguments):
    return fleet.call(*arguments, command=fix_command)


def tree(fleet, revision):
    return fleet.git("rev-parse", f"{revision}^{{tree}}")


def applied(fleet, patches):
    """The tree after each patch, starting from the base."""
    fleet.git("checkout", "--quiet", "--detach", "base")
    for patch in patches:
        command = ["git", "apply", "--index"]
        subprocess.run(command, input=patch.encode(), cwd=fleet.path, env=ENV, check=True)
        yield fleet.git("write-tree")


def test_without_a_branch_nothing_is_written(changed):
    fleet = changed({}, MOVE)
    files = {path: path.stat().st_mtime_ns for path in fleet.path.rglob("*")}
    assert text(fleet, "HEAD").returncode == 0
    assert {path: path.stat().st_mtime_ns for path in fleet.path.rglob("*")} == files


def test_the_printed_stages_apply_in_turn_and_give_the_branches(changed):
    fleet = changed({}, MOVE)
    done = fleet.run("fix", "HEAD", env={"COLUMNS": "40"})
    assert "jsonpath={.spec.prune}" in done.stdout
    assert re.search(r"At the end:.*moved +PersistentVolumeClaim db/data", done.stdout, re.DOTALL)
    fix(fleet, "HEAD", "--branch", "safe")
    stages = re.split(r"(?m)^Stage \d of 3", done.stdout)[1:]
    assert list(applied(fleet, stages)) == [tree(fleet, f"safe-{n}") for n in (1, 2, 3)]
    assert tree(fleet, "safe-3") == tree(fleet, "main")  # the guard is off again


def test_branches_leave_the_working_tree_the_index_and_other_refs_alone(changed):
    fleet = changed({}, RENAME)
    fleet.edit({"notes.txt": "mine", "apps/web/service.yaml": None})
    fleet.git("add", "notes.txt")
    status, refs = fleet.git("status", "--short"), fleet.git("show-ref", "--head").split("\n")
    first = fix(fleet, "HEAD", "--branch", "safe")
    assert fleet.git("rev-parse", "safe-1^", "safe-2^") == fleet.git("rev-parse", "base", "safe-1")
    assert fleet.git("status", "--short") == status
    after = fleet.git("show-ref", "--head").split("\n")
    assert [each for each in after if "/safe-" not in each] == refs

    again = fix(fleet, "HEAD", "--branch", "safe")
    assert again["branches"] == [each | {"is_new": False} for each in first["branches"]]
    assert fleet.git("show-ref", "--head").split("\n") == after
    assert fix(fleet, "safe-2", "--branch", "more")["stages"] == []


def test_a_branch_that_is_in_the_way_stays_and_none_is_made(changed):
    fleet = changed({}, RENAME)
    fleet.git("branch", "safe-2")
    done = text(fleet, "HEAD", "--branch", "safe")
    assert (done.returncode, fleet.git("branch", "--list", "safe-*")) == (2, "safe-2")
    assert "safe-2 exists" in done.stderr


def test_a_change_that_is_only_staged_gets_branches_too(make_fleet):
    fleet = make_fleet(PRUNE_OFF)
    fleet.git("rm", "--quiet", *DROP_SERVICE)
    assert fleet.verdict("--staged")["remedy"]["command"] == "prunelint fix --staged"
    assert follow(fleet, fix(fleet, "--staged", "--branch", "safe")) == {
        "Service/web/web": {"deleted"}
    }


def test_a_branch_that_is_behind_is_prepared_on_its_target(make_fleet):
    fleet = make_fleet()
    fleet.git("checkout", "--quiet", "-b", "topic")
    fleet.commit(DROP_SERVICE)
    fleet.git("checkout", "--quiet", "main")
    fleet.commit(PRUNE_OFF | {"README.md": "Fleet\n"})
    command = fleet.verdict("main...topic")["remedy"]["command"].split()
    assert follow(fleet, fix(fleet, *command[2:], "--branch", "safe")) == {
        "Service/web/web": {"deleted"}
    }
    assert fleet.git("show", "safe-2:README.md") == "Fleet"


def test_the_change_keeps_its_message_and_so_its_allowances(changed):
    message = "Rename db\n\nPrunelint-Allow: prune-disabled[Service/web/web] It is handed over"
    fleet = changed(PRUNE_OFF, RENAME | DROP_SERVICE, message)
    assert follow(fleet, fix(fleet, "HEAD", "--branch", "safe"))["Service/web/web"] == {"orphaned"}
    assert fleet.git("log", "-1", "--format=%B", "safe-2") == message


@pytest.mark.parametrize(
    ("goal", "claim", "settings"),
    [
        (None, "orphaned", "deleted"),
        ("keep", "orphaned", "orphaned"),
        ("delete", "deleted", "deleted"),
    ],
)
def test_the_goal_decides_what_stays(changed, goal, claim, settings):
    fleet = changed({"clusters/prod/db.yaml": {"spec": {"prune": False}}}, DROP_DB)
    arguments = ["HEAD", *(["--goal", goal] if goal else [])]
    assert fates(fix(fleet, *arguments)) == {
        "Kustomization/flux-system/db": "deleted",
        CLAIM: claim,
        "ConfigMap/db/settings": settings,
    }
    says_so = "This deletes PersistentVolumeClaim db/data, and any data in it is lost for good."
    assert (says_so in text(fleet, *arguments).stdout) == (goal == "delete")


def test_a_release_that_holds_storage_is_kept_but_a_crds_policy_alone_is_no_reason(changed):
    release = {"$from": "samples/release.yaml", "spec": {"install": {"crds": "CreateReplace"}}}
    stateful = {
        **release,
        "metadata": {"name": "store"},
        "spec": {"values": {"persistence": {"size": 1}}},
    }
    before = {"apps/web/cache.yaml": release, "apps/web/store.yaml": stateful}
    fleet = changed(before, dict.fromkeys(before))
    assert fates(fix(fleet, "HEAD")) == {
        "HelmRelease/web/cache": "deleted",
        "HelmRelease/web/store": "orphaned",
    }


@pytest.mark.parametrize(
    ("before", "after", "goal", "why"),
    [
        ({}, {"apps/db/settings.yaml": "a: [\n"}, [], "Correct it in apps/db/settings.yaml"),
        ({}, {"clusters/prod/namespace-db.yaml": None}, ["--goal", "delete"], "Git still declares"),
        (
            {
                "clusters/prod/flux-system/gotk-sync.yaml": {
                    "$replace": {"prune: true": "prune: true\n  suspend: true"}
                }
            },
            DROP_DB,
            [],
            "cannot even apply its resume",
        ),
    ],
)
def test_where_no_edit_can_do_it_it_says_why_and_makes_no_branch(changed, before, after, goal, why):
    fleet = changed(before, after)
    done = text(fleet, "HEAD", "--branch", "safe", *goal)
    assert (done.returncode, fleet.git("branch", "--list", "safe-*")) == (1, "")
    assert why in done.stdout


def test_a_dependency_that_is_renamed_is_followed_and_not_dropped(changed):
    fleet = changed({"clusters/prod/web.yaml": {"spec": {"dependsOn": [{"name": "db"}]}}}, RENAME)
    assert follow(fleet, fix(fleet, "HEAD", "--branch", "safe"))[CLAIM] == {"moved"}
    assert "- name: database" in fleet.git("show", "safe-2:clusters/prod/web.yaml")


@pytest.mark.parametrize("goes", ["file", "document", "neighbour"])
def test_a_patch_shows_no_secret_and_still_applies(changed, goes):
    claim = (
        "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata:\n  name: cache\n  namespace: web\n"
    )
    secret = SECRET.replace("login\n", "login\n  namespace: web\n")
    left = {"file": None, "document": claim, "neighbour": secret}[goes]
    fleet = changed({"apps/web/both.yaml": f"{secret}---\n{claim}"}, {"apps/web/both.yaml": left})
    report = fix(fleet, "HEAD", "--goal", "keep", "--branch", "safe")
    assert "swordfish" not in json.dumps([report, fleet.verdict("HEAD")])
    trees = [tree(fleet, each["name"]) for each in report["branches"]]
    assert list(applied(fleet, [each["patch"] for each in report["stages"]])) == trees


def test_a_secret_that_the_change_adds_is_left_out_of_its_patch(changed):
    entry = {
        "apps/db/kustomization.yaml": {"resources": ["volume.yaml", "settings.yaml", "s.yaml"]}
    }
    done = text(changed({}, RENAME | entry | {"apps/db/s.yaml": SECRET}), "HEAD")
    assert "swordfish" not in done.stdout
    assert "Left out: apps/db/s.yaml" in done.stdout


def test_check_names_the_command_and_the_comment_folds_the_patch(changed, tmp_path):
    fleet = changed({}, RENAME)
    arguments = ["HEAD", "--flux-version", "2.4.0"]
    saved = tmp_path / "report.json"
    saved.write_text(fleet.call(*arguments, "--format", "json").stdout)
    remedy = load(saved).remedy
    assert f"\n  {remedy.command}\n" in fleet.call(*arguments).stdout
    assert fix(fleet, *remedy.command.split()[2:])["stages"][0]["patch"] == remedy.stages[0].patch
    comment = fleet.call(*arguments, "--format", "markdown").stdout
    assert re.search(
        r"<details><summary>The patch.*```diff.*\n *\+  prune: false\n", comment, re.DOTALL
    )


def test_check_gives_up_at_its_budget_and_keeps_the_advice_of_the_rule(changed, monkeypatch):
    fleet = changed(PRUNE_OFF, DROP_SERVICE)
    monkeypatch.setattr(limits, "CHECK_PLANS_PER_CLUSTER", 0)
    report = fleet.verdict("HEAD")
    assert report["remedy"] is None
    assert "set `prune: true` in clusters/prod/web.yaml" in report["findings"][0]["fix"][0]


def test_check_does_not_search_when_there_is_nothing_to_cure(changed, monkeypatch):
    monkeypatch.setitem(sys.modules, "prunelint.analysis.remedy.advice", None)  # importing it fails
    assert changed({}, DROP_SERVICE).verdict("HEAD")["remedy"] is None
    with pytest.raises(ImportError):
        changed(PRUNE_OFF, DROP_SERVICE).verdict("HEAD")


def test_a_renamed_release_with_storage_is_handed_over_and_not_left_behind(changed):
    release = {"$from": "samples/release.yaml", "spec": {"values": {"persistence": {"size": 1}}}}
    renamed = {"metadata": {"name": "store"}}
    fleet = changed({"apps/web/cache.yaml": release}, {"apps/web/cache.yaml": renamed})
    assert follow(fleet, fix(fleet, "HEAD", "--branch", "safe")) == {
        "HelmRelease/web/cache": {"moved"}
    }
    assert fleet.git("diff", "--unified=0", "main", "safe-2").endswith("\n+  releaseName: cache")


def test_advice_to_delete_says_which_error_that_would_leave(changed):
    namespace = "clusters/prod/namespace-db.yaml"
    guarded = {"metadata": {"annotations": {"kustomize.toolkit.fluxcd.io/prune": "disabled"}}}
    (finding,) = changed({namespace: guarded}, {namespace: None}).verdict("HEAD")["findings"]
    assert "That still leaves an error: Namespace db is deleted, and takes" in finding["fix"][-1]


def test_what_is_staged_on_a_branch_is_prepared_with_its_earlier_commits(make_fleet):
    fleet = make_fleet(PRUNE_OFF)
    fleet.git("update-ref", "refs/remotes/origin/main", "HEAD")
    fleet.git("checkout", "--quiet", "-b", "topic")
    fleet.commit(RENAME)
    fleet.git("rm", "--quiet", *DROP_SERVICE)
    report = fleet.verdict("--staged")
    assert "less what is committed" in report["compared"]
    met = follow(fleet, fix(fleet, *report["remedy"]["command"].split()[2:], "--branch", "safe"))
    assert (met[CLAIM], met["Service/web/web"]) == ({"moved"}, {"deleted"})
