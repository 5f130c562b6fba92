"""`audit` and `why` are no more confident than `check` about the same commit."""

import json

from clones import clone
from fleet import DROP_SERVICE
from prunelint.cli.audit import audit
from prunelint.cli.why import why

SYNC = "clusters/prod/flux-system/gotk-sync.yaml"
LOOSE = {"elsewhere/claim.yaml": {"$from": "apps/db/volume.yaml", "metadata": {"name": "loose"}}}


def report(fleet, command, *args):
    done = fleet.call(*args, "--format", "json", command=command)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def test_audit_names_the_files_that_lost_objects_unseen(make_fleet):
    fleet = make_fleet(LOOSE)
    fleet.commit({"elsewhere": None})
    assert report(fleet, audit)["unseen"] == fleet.verdict("HEAD")["unseen"] == [*LOOSE]
    said = fleet.call(command=audit).stdout
    assert "elsewhere/claim.yaml" in said and "Nothing was left behind" not in said


def test_under_an_assumed_root_such_a_commit_is_not_judged(make_fleet):
    fleet = make_fleet({**LOOSE, "clusters/prod/flux-system": None})
    commit = fleet.commit({"elsewhere": None})
    assert [each["cause"] for each in fleet.verdict("HEAD")["findings"]] == ["not-seen"]
    assert report(fleet, audit)["unjudged"] == [{"commit": commit, "cause": "not-seen"}]


def test_audit_says_that_it_assumes_the_root_and_no_suspension(make_fleet):
    fleet = make_fleet({"clusters/prod/flux-system": None})
    fleet.commit({"clusters/prod/web.yaml": None})
    notices = " ".join(report(fleet, audit)["notices"])
    assert "Git does not declare the root of clusters/prod" in notices
    assert "`flux suspend` had not stopped Kustomization flux-system/web" in notices


def test_a_root_that_is_pointed_elsewhere_is_not_judged(make_fleet):
    fleet = make_fleet()
    commit = fleet.commit({SYNC: {"$replace": {"branch: main": "branch: other"}}})
    assert report(fleet, audit)["unjudged"] == [{"commit": commit, "cause": "root-source-changed"}]


def test_why_knows_what_the_children_of_a_retired_root_pruned(make_fleet):
    other = {
        "clusters/test/flux-system": {"$from": "clusters/prod/flux-system"},
        "clusters/test/flux-system/gotk-sync.yaml": {"$replace": {"/prod": "/test"}},
    }
    fleet = make_fleet(other)
    commit = fleet.commit({"clusters/prod": None, **DROP_SERVICE})
    (checked,) = fleet.verdict("HEAD")["objects"]
    (answer,) = report(fleet, why, "svc/web")["answers"]
    assert (answer["fate"], answer["certain"]) == (checked["fate"], checked["certain"])
    assert answer["removed_by"]["id"] == commit
    assert report(fleet, audit)["leftovers"] == []


def test_audit_of_a_shallow_clone_does_not_say_that_nothing_was_left(make_fleet):
    fleet = make_fleet()
    fleet.commit(DROP_SERVICE)
    assert "Nothing was left behind." in fleet.call(command=audit).stdout
    said = clone(fleet, "shallow", "--depth=1").call(command=audit).stdout
    assert "No leftover in what was seen." in said
