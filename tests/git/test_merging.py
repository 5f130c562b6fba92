"""A branch that is behind its target is judged as its merge."""

import json
import subprocess

import pytest

from clones import clone, every_byte, tripwire
from fleet import DROP_SERVICE, PRUNE_OFF, fates

WEB = "clusters/prod/web.yaml"
PRUNE_ON = {WEB: {"spec": {"prune": True}}}
SERVICE = "Service/web/web"
LINES = "".join(f"line {number}\n" for number in range(20))
TOP, BOTTOM = LINES.replace("line 0", "top"), LINES.replace("line 19", "bottom")


def diverge(fleet, on_main, on_topic):
    main = fleet.commit(on_main)
    fleet.git("switch", "--quiet", "--create", "topic", "base")
    return main, fleet.commit(on_topic)


@pytest.mark.parametrize("arguments", [["main...topic"], ["--base", "main"], []])
@pytest.mark.parametrize(
    ("before", "meanwhile", "fate"), [(PRUNE_OFF, PRUNE_ON, "deleted"), ({}, PRUNE_OFF, "orphaned")]
)
def test_what_the_target_did_meanwhile_counts(make_fleet, arguments, before, meanwhile, fate):
    fleet = make_fleet(before)
    main, topic = diverge(fleet, meanwhile, DROP_SERVICE)
    report = fleet.verdict(*arguments)
    assert (fates(report), report["base"]) == ({SERVICE: fate}, main)
    assert report["head"] == (topic if len(arguments) == 1 else None)
    assert all(finding["revision"] == "base" for finding in report["findings"])


def test_a_pull_request_is_merged_into_the_target_as_it_is_now(make_fleet, compare, tmp_path):
    fleet = make_fleet()
    main, topic = diverge(fleet, PRUNE_OFF, DROP_SERVICE)
    base = {"sha": fleet.git("rev-parse", "base"), "ref": "main"}
    event = tmp_path / "event.json"
    event.write_text(json.dumps({"pull_request": {"base": base, "head": {"sha": topic}}}))
    github = {"GITHUB_EVENT_NAME": "pull_request_target", "GITHUB_EVENT_PATH": str(event)}
    gitlab = {
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": base["sha"],
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
    }
    work = clone(fleet, "work")
    assert [compare(work, env=env).base.commit for env in (github, gitlab)] == [main, main]
    alone = compare(clone(fleet, "alone", "--single-branch"), env=gitlab)
    assert (alone.base.commit, "lacks main" in alone.notices[0]) == (base["sha"], True)


def test_a_staged_removal_counts_on_what_was_fetched(make_fleet):
    fleet = make_fleet(PRUNE_OFF)
    work = clone(fleet, "work")
    work.commit({"apps/web/deployment.yaml": {"metadata": {"name": "site"}}})
    fleet.commit(PRUNE_ON)
    work.git("fetch", "--quiet")
    work.git("rm", "--quiet", *DROP_SERVICE)
    assert fates(work.verdict("--staged")) == {SERVICE: "deleted"}


@pytest.mark.parametrize(
    ("on_main", "on_topic"),
    [
        ({"a": TOP}, {"a": BOTTOM}),
        ({"a": None, 'new/"é\n': LINES}, {"a": BOTTOM}),
        ({"a": TOP}, {"a": None, "b": LINES}),
        ({"a": None}, {"a": None}),
        ({"a": TOP}, {"a": "other\n"}),
        ({"a": TOP}, {"a": None}),
        ({"a": None, "b": LINES}, {"a": None}),
        ({"b": "file"}, {"b/c": "in a directory"}),
        ({"b/c": "in a directory"}, {"b": "file"}),
    ],
)
def test_the_merge_is_the_one_that_git_makes(make_fleet, compare, opened, on_main, on_topic):
    fleet = make_fleet({"a": LINES})
    diverge(fleet, on_main, on_topic)
    comparison = compare(fleet, "main...topic")
    merge = ["git", "merge", "--quiet", "--no-edit", "main"]
    if subprocess.run(merge, cwd=fleet.path, capture_output=True).returncode:
        assert comparison.base.commit == fleet.git("rev-parse", "base")
        assert "they conflict in" in comparison.notices[0]
    else:
        assert comparison.head.snapshot.files == opened(fleet).snapshot("HEAD").files


def test_merging_writes_nothing_and_runs_no_driver(make_fleet, compare, tmp_path):
    fleet = make_fleet({"a": LINES, ".gitattributes": "a merge=own filter=own\n"})
    diverge(fleet, {"a": TOP}, {})
    fleet.edit({"a": BOTTOM})
    program, trace = tripwire(tmp_path)
    for key in ("merge.own.driver", "filter.own.clean", "filter.own.smudge"):
        fleet.git("config", key, str(program))
    fleet.git("config", "merge.renormalize", "true")
    before = every_byte(fleet.path)
    merged = compare(fleet, base="main").head.snapshot
    assert merged.read(merged.blob("a")).decode() == TOP.replace("line 19", "bottom")
    assert (every_byte(fleet.path), trace.exists()) == (before, False)


@pytest.mark.parametrize("on_a_branch", [False, True])
def test_a_commit_that_is_needed_but_not_pushed_is_named(make_fleet, on_a_branch):
    work = clone(make_fleet(PRUNE_OFF), "work")
    work.commit({"README.md": "Unrelated"})
    work.git("rm", "--quiet", *DROP_SERVICE)
    assert "push it first" not in work.call("--staged").stdout
    work.git("reset", "--quiet", "--hard")
    work.commit(PRUNE_ON)
    if on_a_branch:
        work.git("switch", "--quiet", "--create", "topic", "base")
    work.git("rm", "--quiet", *DROP_SERVICE)
    done = work.call("--staged")
    assert (done.returncode, "push it first" in " ".join(done.stdout.split())) == (1, True)
