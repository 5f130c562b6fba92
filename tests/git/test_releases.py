"""Roots that follow tags."""

import json

import pytest

from clones import clone
from fleet import DROP_SERVICE, PRUNE_OFF, rules

SYNC = "clusters/prod/flux-system/gotk-sync.yaml"
PRUNE_ON = {"clusters/prod/web.yaml": {"spec": {"prune": True}}}
FAILS = [("prune-disabled", "error")]


@pytest.fixture
def released(make_fleet):
    """v1.9.0 has prune off, and main has turned it on since."""

    def make(ref="semver: '>=1.0.0'"):
        fleet = make_fleet({**PRUNE_OFF, SYNC: {"$replace": {"branch: main": ref}}})
        fleet.git("tag", "v1.9.0")
        fleet.commit(PRUNE_ON)
        return fleet

    return make


@pytest.fixture
def pushed(tmp_path):
    def environment(fleet, tag):
        event, commit = tmp_path / "event.json", fleet.git("rev-parse", f"{tag}^{{commit}}")
        event.write_text(
            json.dumps({"ref": f"refs/tags/{tag}", "before": "0" * 40, "after": commit})
        )
        return {"GITHUB_EVENT_NAME": "push", "GITHUB_EVENT_PATH": str(event), "GITHUB_SHA": commit}

    return environment


@pytest.mark.parametrize("ref", ["semver: '>=1.0.0'", "tag: v1.10.0"])
def test_a_tag_is_judged_from_the_release_before(released, pushed, ref):
    fleet = released(ref)
    fleet.git("tag", "v1.10.0-rc.1")
    fleet.commit(DROP_SERVICE)
    fleet.git("tag", "--annotate", "--message", "Release", "v1.10.0")
    report = fleet.check(env=pushed(fleet, "v1.10.0"))
    assert (rules(report), report["base"]) == (FAILS, fleet.git("rev-parse", "v1.9.0"))
    shallow = clone(fleet, "shallow", "--depth=1")
    done = shallow.run("check", env=pushed(fleet, "v1.10.0"))
    assert (done.returncode, "--unshallow --tags" in done.stderr) == (2, True)


def test_a_change_counts_only_on_what_is_released(released):
    fleet = released()
    fleet.git("rm", "--quiet", *DROP_SERVICE)
    assert rules(fleet.verdict("--staged")) == FAILS
    fleet.git("tag", "v1.10.0")
    assert rules(fleet.verdict("--staged")) == []


def test_an_audit_steps_from_release_to_release(released):
    fleet = released()
    fleet.commit(DROP_SERVICE)
    fleet.git("tag", "v1.10.0")
    (finding,) = fleet.report("audit")["leftovers"][0]["findings"]
    assert finding["cause"] == "prune-disabled"


def test_a_release_does_not_reach_a_cluster_that_follows_a_branch(released, pushed):
    fleet = released()
    sync = {"$replace": {"clusters/prod": "clusters/test", "semver: '>=1.0.0'": "branch: main"}}
    fleet.edit({"clusters/test": {"$from": "clusters/prod"}})
    fleet.commit({SYNC.replace("prod", "test"): sync})
    fleet.git("tag", "v1.10.0")
    fleet.commit(DROP_SERVICE)
    fleet.git("tag", "v1.11.0")
    report = fleet.check(env=pushed(fleet, "v1.11.0"))
    assert [item["cluster"] for item in report["objects"]] == ["clusters/prod"]
