"""The text report as people see it, and the ways in which a run may end."""

import contextlib
import os
import pty
import shutil
import signal
import subprocess
import sys

import pytest

from fleet import DROP_SERVICE, ENV, PRUNE_OFF, PRUNELINT
from prunelint.report.formats import FORMATS

REMOVE_WEB = {"clusters/prod/web.yaml": None}


@pytest.fixture
def failing(make_fleet):
    fleet = make_fleet(PRUNE_OFF)
    fleet.commit(REMOVE_WEB)
    return fleet


def check(fleet, env=(), **options):
    env = {**ENV, "TERM": "xterm", "NO_COLOR": "", **dict(env)}
    return subprocess.Popen([PRUNELINT, "check", "HEAD"], cwd=fleet.path, env=env, **options)


def on_a_terminal(fleet, **env):
    ours, theirs = pty.openpty()
    with check(fleet, env, stdout=theirs):
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):  # how Linux says that the other end is closed
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return shown.decode().replace("\r\n", "\n")


def test_there_is_colour_only_on_a_terminal_and_without_no_color(failing):
    plain = failing.call("HEAD").stdout
    assert "\x1b" not in plain
    assert "\x1b[" in on_a_terminal(failing)
    assert on_a_terminal(failing, NO_COLOR="1") == plain


def test_an_ascii_terminal_gets_an_ascii_report(make_fleet):
    fleet = make_fleet({**PRUNE_OFF, "apps/web/service.yaml": {"metadata": {"name": "café"}}})
    fleet.commit(REMOVE_WEB)
    done = fleet.run("check", "HEAD", env={"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stderr) == (1, "")
    assert "`- Service web/caf\\xe9" in done.stdout


@pytest.mark.parametrize(
    "change",
    [
        {"README.md": "Fleet\n"},
        {"apps/web/deployment.yaml": {"$replace": {"1.4.0": "1.5.0"}}},
        {".prunelint": "allow: [{rule: retargeted, reason: Old, expires: 2020-01-01}]\n"},
        {"clusters": None},
    ],
    ids=["readme", "image", "two notices", "root removed"],
)
def test_a_change_that_removes_nothing_gets_two_lines(make_fleet, change):
    fleet = make_fleet()
    fleet.commit(change)
    first, second = fleet.call("HEAD").stdout.splitlines()
    assert first.startswith("Comparing ")
    assert second.startswith("Nothing is removed.")


@pytest.mark.parametrize(("apps", "prune"), [(1, True), (1, False), (60, True), (60, False)])
def test_300_objects_stay_readable(make_fleet, apps, prune):
    before = {"apps/app0/volume.yaml": {"$from": "apps/db/volume.yaml"}}
    for app in range(apps):
        spec = {"path": f"./apps/app{app}", "prune": prune, "targetNamespace": "web"}
        owner = {"$from": "clusters/prod/web.yaml", "metadata": {"name": f"app{app}"}, "spec": spec}
        before[f"clusters/prod/apps/app{app}.yaml"] = owner
        before[f"apps/app{app}/all.yaml"] = [
            {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": f"map{app}-{number}"}}
            for number in range(300 // apps)
        ]
    fleet = make_fleet(before)
    fleet.commit({"clusters/prod/apps": None})
    lines = fleet.run("check", "HEAD", env={"COLUMNS": "200"}).stdout.splitlines()
    assert len(lines) <= 120
    # An allowance names its objects, and must stay on one line.
    assert max(len(line) for line in lines if "Prunelint-Allow" not in line) <= 200
    assert any(line.endswith("─ PersistentVolumeClaim web/data") for line in lines)
    assert lines[-1].startswith(f"{301 + apps} deleted" if prune else f"{apps} deleted, 301 orph")


def test_every_format_has_the_suspension_notice_once_and_only_when_it_matters(make_fleet):
    fleet = make_fleet()
    prunes, finalizes = fleet.commit(DROP_SERVICE), fleet.commit(REMOVE_WEB)
    for name in FORMATS:
        assert "suspended in the cluster" not in fleet.call(prunes, "--format", name).stdout
        shown = fleet.call(finalizes, "--format", name).stdout
        assert shown.count("is not suspended in the cluster") == 1, name
        assert "flux get kustomization web -n flux-system" in shown, name


def test_a_closed_pipe_ends_quietly(failing):
    reading, writing = os.pipe()
    os.close(reading)
    with check(failing, stdout=writing, stderr=subprocess.PIPE) as process:
        os.close(writing)
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "terminated"])
def test_an_interruption_leaves_no_process_or_file(tmp_path, number):
    programs, temporary, started = tmp_path / "bin", tmp_path / "tmp", tmp_path / "started"
    programs.mkdir()
    temporary.mkdir()
    os.mkfifo(started)
    (programs / "git").write_text(
        "#!/bin/sh\n"
        f"case \"$*\" in *cat-file*) read line; echo $$ >'{started}'; exec sleep 60;; esac\n"
        f"exec '{shutil.which('git')}' \"$@\"\n"
    )
    (programs / "git").chmod(0o755)
    with subprocess.Popen(
        [PRUNELINT, "demo"],
        env={**ENV, "PATH": f"{programs}:{ENV['PATH']}", "TMPDIR": str(temporary)},
        stderr=subprocess.PIPE,
        # A shell makes what it runs in the background ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        stalled_git = int(started.read_text())
        process.send_signal(number)
        said = process.stderr.read().decode().strip().splitlines()
        assert (process.wait(), said[1:]) == (130, [])
    assert list(temporary.iterdir()) == []
    with pytest.raises(ProcessLookupError):
        os.kill(stalled_git, 0)


def test_a_bug_is_status_3_and_quotes_nothing(failing):
    broken = (
        "from prunelint.plan import obstacles\n"
        "obstacles.find = lambda change: {}['never-print-me']\n"
        "from prunelint.cli.main import run\n"
        "run()"
    )
    command = [sys.executable, "-c", broken, "check", "HEAD"]
    done = subprocess.run(command, cwd=failing.path, env=ENV, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (3, "")
    what, request = done.stderr.splitlines()
    assert "KeyError at planner.py" in what
    assert "Please report" in request
    assert "never-print-me" not in done.stderr
