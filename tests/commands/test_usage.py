"""Help, exit statuses and bad input, with the command as a process."""

import json
import re

import pytest

import prunelint_rules
from clones import clone, every_byte
from fleet import DROP_SERVICE, PRUNE_OFF, Fleet, rules
from prunelint import __version__


@pytest.fixture
def nowhere(tmp_path):
    return Fleet(tmp_path)


def test_help_lists_the_commands_and_exit_statuses(nowhere):
    done = nowhere.run("--help")
    assert (done.returncode, done.stderr) == (0, "")
    commands = re.findall(r"(?m)^  (\w+)  ", done.stdout.partition("Commands:")[2])
    assert " ".join(commands) == "init check fix comment tree why audit explain demo"
    assert "Exit status" in done.stdout


def test_help_of_a_command_is_no_error(nowhere):
    done = nowhere.run("check", "-h")
    assert (done.returncode, done.stderr) == (0, "")
    assert "A...B" in done.stdout


def test_version(nowhere):
    assert nowhere.run("--version").stdout == f"prunelint {__version__}\n"


def test_explain_lists_every_rule_with_its_summary(nowhere):
    rows = [line.split(None, 1) for line in nowhere.run("explain").stdout.splitlines()]
    assert [name for name, _ in rows] == prunelint_rules.names()
    assert all(summary.endswith(".") for _, summary in rows)


def test_the_demo_passes_and_leaves_nothing_behind(nowhere):
    hostile = {"TMPDIR": str(nowhere.path), "GIT_DIR": "elsewhere", "CI": "true"}
    done = nowhere.run("demo", "--format", "json", env=hostile)
    assert done.returncode == 0, done.stderr
    assert ("prune-disabled", "error") in rules(json.loads(done.stdout))
    assert list(nowhere.path.iterdir()) == []


def test_the_status_says_whether_a_finding_reaches_fail_on(make_fleet):
    fleet = make_fleet({"clusters/prod/web.yaml": {"spec": {"suspend": True}}})
    fleet.commit(DROP_SERVICE)
    for arguments, status in [((), 0), (("--fail-on", "warning"), 1)]:
        done = fleet.run("check", "HEAD", *arguments)
        assert (done.returncode, done.stderr) == (status, "")
        assert "warning[prune-suspended]" in done.stdout


def assert_refused(fleet, arguments, *words):
    before = every_byte(fleet.path)
    done = fleet.run(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert [word for word in words if word not in done.stderr] == [], done.stderr
    assert "Traceback" not in done.stderr
    assert every_byte(fleet.path) == before


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((), ["Usage:"]),
        (("chek",), ["chek", "--help"]),
        (("check", "--flux-version", "new"), ["--flux-version", "new"]),
        (("check", "--source", "apps"), ["--source", "is not like"]),
        (("explain", "prune-disable"), ["Did you mean prune-disabled?"]),
        (("check",), ["not in a Git repository", "Run prunelint in a clone"]),
    ],
)
def test_bad_usage_is_refused_with_the_way_out(nowhere, arguments, words):
    assert_refused(nowhere, arguments, *words)


def test_an_unknown_revision_is_refused(make_fleet):
    assert_refused(make_fleet(), ("check", "mian..HEAD"), "mian", "git fetch")


def test_a_shallow_clone_that_lacks_the_base_is_refused(make_fleet):
    fleet = make_fleet(PRUNE_OFF)
    fleet.commit(DROP_SERVICE)
    assert_refused(clone(fleet, "shallow", "--depth=1"), ("check", "HEAD"), "--unshallow")


def test_a_broken_configuration_is_refused(make_fleet):
    fleet = make_fleet()
    fleet.commit({".prunelint": "fail-on: error\nrules: {prune-disable: off}\n"})
    assert_refused(fleet, ("check", "HEAD"), ".prunelint:2", "prune-disabled")
