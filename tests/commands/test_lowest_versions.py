"""The command, with each dependency at the lowest version that pyproject.toml allows."""

import re
import subprocess
import sys
from importlib.metadata import distributions

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from fleet import DROP_SERVICE, ENV, PROJECT, PRUNE_OFF
from forge_server import TOKEN, GitHub, serving
from loopback import api_server
from programs import unavailable

LOWEST = PROJECT / ".venv" / "lowest"
PATCH = "patches: [{target: {name: '(d|x)+b'}, patch: '[{op: add, path: /a, value: 1}]'}]\n"


@pytest.fixture
def lowest():
    if not (LOWEST / "installed").exists():
        unavailable("the lowest versions are missing: run scripts/setup-lowest")
    return {"PYTHONPATH": str(LOWEST)}


def test_every_dependency_is_there_at_its_floor(lowest):
    text = (PROJECT / "pyproject.toml").read_text()
    lists = " ".join(re.findall(r"(?ms)^(?:dependencies|live) = \[(.*?)\]$", text))
    needed = list(map(Requirement, re.findall(r'"(.*?)"', lists)))
    found = distributions(path=[str(LOWEST)])
    versions = {each.name.lower().replace("_", "-"): Version(each.version) for each in found}
    assert len(needed) > 5
    for each in needed:
        (floor,) = each.specifier
        assert versions[each.name.lower()] == Version(floor.version), each
    script = "import ruamel.yaml as it; print(it.__file__)"
    where = subprocess.check_output([sys.executable, "-c", script], env=ENV | lowest, text=True)
    assert where.startswith(str(LOWEST))


def test_a_configured_repository_is_checked_and_commented_on(lowest, make_fleet):
    file = {"apps/db/kustomization.yaml": f"resources: [volume.yaml]\n{PATCH}"}
    fleet = make_fleet(PRUNE_OFF | file)
    fleet.commit(DROP_SERVICE | {".prunelint": "rules: {prune-disabled: warning}\n"})
    assert "invalid-selector" not in str(fleet.report("tree", env=lowest))
    with serving(GitHub) as forge:
        where = ["--forge=github", f"--api-url={forge.api_url}", "--repo=shop/fleet", "--pr=7"]
        done = fleet.run("comment", "HEAD", *where, env=lowest | {"GITHUB_TOKEN": TOKEN})
    assert done.returncode == 0, done.stderr
    assert "prune-disabled" in forge.bodies[0]


def test_a_cluster_is_read(lowest, make_fleet, tmp_path):
    fleet = make_fleet()
    fleet.commit(DROP_SERVICE)
    with api_server() as api:
        (tmp_path / "kubeconfig").write_text(
            "current-context: a\n"
            "contexts: [{name: a, context: {cluster: a, user: a}}]\n"
            f"clusters: [{{name: a, cluster: {{server: '{api.origin}'}}}}]\n"
            "users: [{name: a, user: {token: good}}]\n"
        )
        env = lowest | {"KUBECONFIG": str(tmp_path / "kubeconfig")}
        done = fleet.run("check", "HEAD", "--live", env=env)
    assert "it has no Flux Kustomization" in done.stderr
