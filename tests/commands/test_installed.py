"""Installed away from the checkout. tests/hook installs the dependencies too."""

import subprocess
import sys

import pytest

from fleet import DROP_SERVICE, ENV, PRUNE_OFF
from project_copy import project_copy

OFFLINE = ("--quiet", "--no-index", "--no-deps", "--no-build-isolation")


def pip(*args):
    subprocess.run([sys.executable, "-m", "pip", *map(str, args), *OFFLINE], env=ENV, check=True)


def wheel(project):
    pip("wheel", "--wheel-dir", project.path.parent, project.path)
    return next(project.path.parent.glob("prunelint-*.whl"))


def git_url(project):
    return f"git+{project.path.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_demo_explain_and_check_work(source, tmp_path, make_fleet):
    site = tmp_path / "site"
    pip("install", "--no-compile", "--target", site, source(project_copy(tmp_path / "project")))
    fleet = make_fleet(PRUNE_OFF)
    fleet.commit(DROP_SERVICE)

    def run(*command):
        env = {**ENV, "PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": ""}
        return subprocess.run(command, cwd=fleet.path, env=env, capture_output=True, text=True)

    where = run(sys.executable, "-c", "import prunelint as a, prunelint_rules as b; print(a, b)")
    assert where.stdout.count(str(site)) == 2
    command = site / "bin" / "prunelint"
    assert "error[prune-disabled]" in run(command, "demo").stdout
    assert run(command, "explain", "retargeted").stdout.startswith("# retargeted\n")
    assert run(command, "check", "HEAD").returncode == 1
