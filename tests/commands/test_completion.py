"""What a shell offers after Tab."""

import shlex
import subprocess

import pytest
from click.shell_completion import ShellComplete

from fleet import ENV, PRUNELINT, Fleet
from flux_applied import config_map
from prunelint.cli.main import prunelint


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    odd = {"apps/web/odd.yaml": [config_map("web/$(reboot)")]}
    return Fleet.create(tmp_path_factory.mktemp("completion") / "fleet", odd)


def offers(line):
    *words, start = line.split(" ")
    found = ShellComplete(prunelint, {}, "prunelint", "_").get_completions(words, start)
    return [each.value for each in found]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("check --cluster ", ["clusters/prod"]),
        ("why deploy/", ["deploy/web"]),
        ("why -n web deploy/", ["deploy/web"]),
        ("why Deployment.apps/web/", ["Deployment.apps/web/web"]),
        ("why -n db ", ["configmap/", "namespace/", "persistentvolumeclaim/"]),
        ("why persist", ["persistentvolumeclaim/data"]),
        ("why -n d", ["db"]),
        ("why -n web cm/", []),
        ("why --cluster nowhere deploy/", []),
        ("explain prune-d", ["prune-disabled"]),
    ],
)
def test_offers(fleet, monkeypatch, line, expected):
    monkeypatch.chdir(fleet.path)
    assert offers(line) == expected


def test_nothing_is_offered_outside_a_repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert offers("why deploy/") == offers("tree --cluster ") == []


def test_the_documented_line_works_in_bash(fleet):
    command = shlex.quote(PRUNELINT)
    script = f"""
        eval "$(_PRUNELINT_COMPLETE=bash_source {command})"
        COMP_WORDS=(prunelint why svc/w) COMP_CWORD=2
        _prunelint_completion {command}
        echo "${{COMPREPLY[@]}}"
    """
    done = subprocess.run(
        ["bash", "-c", script], cwd=fleet.path, env=ENV, capture_output=True, text=True, timeout=60
    )
    assert done.stdout == "svc/web\n", done.stderr
