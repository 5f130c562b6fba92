"""The whole Action, from action.yml, under act."""

import json
import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import requires

import pytest

from actions_job import Job
from fleet import DROP_SERVICE, ENV, PROJECT, PRUNE_OFF
from programs import program, unavailable
from tenant_pair import SERVICE, TEAM_URL, TENANT, Pair, tenant

WORKFLOW = """\
on: pull_request
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5  # act copies the clone that it runs in
      - run: |
          test -s .git/shallow
          find . -type f -exec cksum {} + | sort >"$RESULTS/before"
      - id: prunelint
        uses: ./.action
        with:
          comment-key: $(touch injected)
      - if: always()
        env:
          OUTPUTS: ${{ toJSON(steps.prunelint.outputs) }}
        run: |
          echo "$OUTPUTS" >"$RESULTS/outputs"
          find . -type f -exec cksum {} + | sort >"$RESULTS/after"
"""
# With no network, this stands in for actions/checkout of a second repository.
CHECKOUT = """\
name: checkout
description: Clones a neighbouring folder
inputs: {repository: {}, path: {}, fetch-depth: {}, token: {}, persist-credentials: {}}
runs:
  using: composite
  steps:
    - shell: bash
      env: {NAME: "${{ inputs.repository }}", TO: "${{ inputs.path }}", KEY: "${{ inputs.token }}"}
      run: |
        test "$KEY" = read-only
        git clone --quiet "$RESULTS/${NAME#*/}" "$TO"
        git -C "$TO" remote set-url origin "https://git.example.com/$NAME"
"""
OFFLINE = "--no-cache-server --action-offline-mode --container-daemon-socket -"


@pytest.fixture(scope="module")
def isolated():
    """act reaches for public addresses when it starts, so it gets no network at all."""
    command = [program("unshare"), "--map-root-user", "--net"]
    if subprocess.run([*command, "true"], capture_output=True).returncode:
        unavailable("act needs a network namespace, which `unshare -rn` cannot make here")
    return command


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    needed = [name for name in requires("prunelint") if "extra ==" not in name]
    command = [sys.executable, "-m", "pip", "wheel", "--quiet", f"--wheel-dir={folder}"]
    subprocess.run([*command, "hatchling", *needed], check=True)
    return folder


@pytest.mark.parametrize(
    ("before", "status", "counts"),
    [
        pytest.param(PRUNE_OFF, 1, {"errors": "1", "orphaned": "1", "deleted": "0"}, id="failing"),
        pytest.param({}, 0, {"errors": "0", "orphaned": "0", "deleted": "1"}, id="passing"),
    ],
)
def test_a_pull_request(make_fleet, tmp_path, isolated, wheels, before, status, counts):
    origin = make_fleet(before)
    origin.git("switch", "--quiet", "--create", "change")
    # Modules in the pull request must not be imported in place of the real ones.
    shadows = {f"{name}.py": "raise SystemExit(9)\n" for name in ("venv", "pip", "click")}
    origin.commit(DROP_SERVICE | shadows)
    job = Job.for_pull_request(origin, tmp_path)
    copy_the_action(job.workspace.path / ".action")

    done = act(job, WORKFLOW, tmp_path, isolated, wheels)

    assert done.returncode == status, done.stdout
    assert ("::error file=clusters/prod/web.yaml" in done.stdout) == bool(status), done.stdout
    assert json.loads((tmp_path / "outputs").read_text()).items() >= counts.items()
    assert (tmp_path / "after").read_text() == (tmp_path / "before").read_text()


def test_the_documented_workflow_of_a_team(tmp_path, isolated, wheels):
    fleet, team = Pair.create(tmp_path)
    fleet.commit({TENANT: [tenant(prune=False)]})
    team.git("switch", "--quiet", "--create", "change")
    team.commit({SERVICE: None})
    job = Job.for_pull_request(team, tmp_path)
    job.workspace.git("remote", "set-url", "origin", TEAM_URL)
    job.workspace.git("config", f"url.{team.path.as_uri()}.insteadOf", TEAM_URL)
    copy_the_action(tmp_path / "action")
    (tmp_path / "checkout").mkdir()
    (tmp_path / "checkout/action.yml").write_text(CHECKOUT)
    blocks = re.findall(r"(?s)```yaml\n(.*?)```", (PROJECT / "docs/tenants.md").read_text("utf-8"))
    (workflow,) = (each for each in blocks if "fleet:" in each)

    done = act(
        *(job, workflow, tmp_path, isolated, wheels),
        f"--local-repository=OWNER/prunelint@main={tmp_path / 'action'}",
        f"--local-repository=actions/checkout@v5={tmp_path / 'checkout'}",
        "--secret=FLEET_READ_TOKEN=read-only",
    )

    assert done.returncode == 1, done.stdout
    assert f"::error file={SERVICE}," in done.stdout
    assert re.search(rf"At {TENANT}:\d+ in git.example.com/shop/fleet at main", done.stdout)


def copy_the_action(folder):
    for name in ("lint", "rules"):
        shutil.copytree(PROJECT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("action.yml", "pyproject.toml", "README.md"):
        shutil.copy(PROJECT / name, folder)


def act(job, workflow, tmp_path, isolated, wheels, *options):
    (tmp_path / "workflow.yml").write_text(workflow)
    return subprocess.run(
        [
            *(*isolated, program("act"), "pull_request", *OFFLINE.split()),
            *("--platform=ubuntu-latest=-self-hosted", f"--eventpath={job.event_path}"),
            *(f"--workflows={tmp_path / 'workflow.yml'}", "--secret=GITHUB_TOKEN=unused"),
            *options,
        ],
        cwd=job.workspace.path,
        env={
            **{name: value for name, value in ENV.items() if not name.startswith("XDG_")},
            "PATH": os.pathsep.join([os.path.dirname(sys.executable), ENV["PATH"]]),
            "HOME": str(job.temp),
            "RESULTS": str(tmp_path),
            "ACT_DISABLE_VERSION_CHECK": "1",
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": str(wheels),
        },
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )
