"""`audit --since`, `audit --write-baseline` and Ctrl-C."""

import json
import os
import signal
from datetime import date, timedelta

import pytest
import yaml

from fleet import DROP_SERVICE, PRUNE_OFF, Fleet, short
from flux_applied import config_map
from prunelint.analysis.history.ledger import Ledger
from prunelint.cli.audit import audit

SERVICE, DEPLOYMENT = "Service/web/web", "Deployment.apps/web/web"
DROP_DEPLOYMENT = {"apps/web/deployment.yaml": None}


def run(fleet, *args):
    return fleet.call(*args, command=audit)


def failing(fleet, *args):
    report = json.loads(run(fleet, *args, "--format", "json").stdout)
    findings = [finding for group in report["leftovers"] for finding in group["findings"]]
    return {short(name) for each in findings if each["allowed"] is None for name in each["objects"]}


def bring_back_the_service(fleet):
    fleet.commit({"apps/web/service.yaml": fleet.git("show", "base:apps/web/service.yaml")})


def test_since_starts_with_the_first_commit_of_that_day(make_fleet):
    fleet = make_fleet(PRUNE_OFF, date="2024-01-01T12:00:00Z")
    Fleet(fleet.path, "2024-02-01T00:00:01Z").commit(DROP_SERVICE)
    fleet = Fleet(fleet.path, f"{date.today() - timedelta(10)}T12:00:00Z")
    fleet.commit(DROP_DEPLOYMENT)
    assert failing(fleet, "--since", "2024-02-01") == {SERVICE, DEPLOYMENT}
    assert failing(fleet, "--since", "2024-02-02") == {DEPLOYMENT}
    assert failing(fleet, "--since", "2 weeks ago") == {DEPLOYMENT}
    assert failing(fleet, "HEAD~1", "--since", "2020-01-01") == {SERVICE}
    assert "Auditing 0 commits" in run(fleet, "--since", "yesterday").stdout


@pytest.mark.parametrize("text", ["last sprint", "2024-13-01", "", "9999-01-01", "9999 years ago"])
def test_what_is_no_past_day_is_refused(tmp_path, text):
    done = run(Fleet(tmp_path), "--since", text)
    assert done.returncode == 2
    assert "no date" in done.stderr or "in the future" in done.stderr


def test_a_baseline_allows_what_a_commit_left_and_no_later_removal(make_fleet):
    fleet = make_fleet(PRUNE_OFF)
    commit = fleet.commit(DROP_SERVICE)
    done = run(fleet, "--write-baseline")
    assert (done.returncode, "Added 1 allowance to .prunelint." in done.stdout) == (0, True)
    written = (fleet.path / ".prunelint").read_bytes()
    (entry,) = yaml.safe_load(written)["allow"]
    assert (entry["rule"], entry["object"], entry["commit"]) == ("prune-disabled", SERVICE, commit)
    assert run(fleet).returncode == run(fleet, "--write-baseline").returncode == 0
    assert (fleet.path / ".prunelint").read_bytes() == written

    bring_back_the_service(fleet)
    fleet.commit(DROP_SERVICE)
    assert fleet.call("HEAD").returncode == 1
    assert failing(fleet) == {SERVICE}


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (".prunelint", b"# Only a comment", b""),
        (".prunelint", b"---\n", b""),
        (".prunelint.yml", b"\xef\xbb\xbf# Ours\r\nfail-on: error  # for now\r\n", b""),
        (".prunelint", "fail-on: error\n".encode("utf-16"), b""),
        (".prunelint", b"allow:\n", b"fail-on: error\n"),
        (".prunelint", b"allow:\n- {rule: retargeted, reason: x} # y\n", b"\n# Z\nprune: true"),
        (".prunelint", b"allow: [{rule: retargeted, reason: x, expires: 2999-01-01}", b"] # y\n"),
    ],
)
def test_a_baseline_keeps_what_the_file_holds(make_fleet, name, before, after):
    fleet = make_fleet({**PRUNE_OFF, name: before + after})
    fleet.commit({"clusters/prod/web.yaml": None})
    assert run(fleet, "--write-baseline").returncode == 0
    content = (fleet.path / name).read_bytes()
    assert content.startswith(before) and content.endswith(after)
    assert b"\r" not in before or content.count(b"\r\n") == content.count(b"\n")
    assert fleet.git("status", "--porcelain") == f"M {name}"
    assert failing(fleet) == set()


def test_a_baseline_of_one_cluster_allows_nothing_in_another(make_fleet):
    sync = "clusters/test/flux-system/gotk-sync.yaml"
    other = {"clusters/test": {"$from": "clusters/prod"}}
    fleet = make_fleet({**PRUNE_OFF, **other, sync: {"$replace": {"/prod": "/test"}}})
    fleet.commit(DROP_SERVICE)
    run(fleet, "--write-baseline", "--cluster", "clusters/prod")
    assert failing(fleet, "--cluster", "clusters/prod") == set()
    assert failing(fleet) == {SERVICE}


def test_one_entry_stands_for_many_leftovers_of_a_commit(make_fleet):
    many = [config_map(f"web/c{number}") for number in range(30)]
    fleet = make_fleet({**PRUNE_OFF, "apps/web/many.yaml": many})
    fleet.commit({"apps/web/many.yaml": None})
    assert "Added 1 allowance" in run(fleet, "--write-baseline").stdout
    fleet.commit(DROP_SERVICE)
    assert failing(fleet) == {SERVICE}


@pytest.fixture
def press_ctrl_c(monkeypatch):
    """Sends the signal once the audit has read so many commits."""

    def press(after):
        enter, steps = Ledger.enter, []

        def counting(self, step):
            if len(steps) == after:
                os.kill(os.getpid(), signal.SIGINT)
            steps.append(enter(self, step))

        monkeypatch.setattr(Ledger, "enter", counting)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield press
    signal.signal(signal.SIGINT, previous)


def test_ctrl_c_prints_what_was_found_and_is_not_back_in_git(make_fleet, press_ctrl_c):
    fleet = make_fleet({**PRUNE_OFF, "apps/web/config.yaml": [config_map("web/web")]})
    fleet.commit({**DROP_SERVICE, **DROP_DEPLOYMENT})
    bring_back_the_service(fleet)
    press_ctrl_c(after=2)
    done = run(fleet, "--write-baseline")
    assert done.returncode == 130
    assert "Deployment web/web may be left behind" in done.stdout
    assert "service/web" not in done.stdout
    assert "It did not read 1 commit" in done.stdout
    assert "Interrupted, so this is partial: 1 leftover so far." in done.stdout
    assert fleet.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("form", "mark"),
    [("text", "partial"), ("json", '"partial": true'), ("sarif", '"executionSuccessful": false')],
)
def test_an_interrupted_audit_is_never_a_pass(make_fleet, press_ctrl_c, form, mark):
    fleet = make_fleet()
    press_ctrl_c(after=0)
    done = run(fleet, "--fail-on", "never", "--format", form)
    assert (done.returncode, mark in done.stdout) == (130, True)
    assert "Nothing was left" not in done.stdout
