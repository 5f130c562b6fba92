"""`prunelint init`."""

import io
import json
import subprocess

import pytest
import yaml
from pre_commit.clientlib import load_config

from clones import clone
from fleet import PROJECT
from programs import program
from prunelint.analysis.setup import pin
from prunelint.cli.init import init
from prunelint.config.writing import extended
from prunelint.errors import InputError

HOOKS, WORKFLOW = ".pre-commit-config.yaml", ".github/workflows/prunelint.yaml"
URL = "https://github.com/shop/prunelint"
PINNED = ("--repo", URL, "--rev", "1.10")
ENTRY = {"repo": URL, "rev": "1.10", "hooks": [{"id": "prunelint"}, {"id": "prunelint-push"}]}
THEIRS = """\
# Ours
repos:
- repo: https://example.com/hooks  # pinned
  rev: 'v1'
  hooks: [{id: tidy}]

ci: {autofix_prs: false}
"""
NO_ROOT = {"clusters": None}
SYNC = "clusters/prod/flux-system/gotk-sync.yaml"


@pytest.fixture(autouse=True)
def from_no_url(monkeypatch):
    monkeypatch.setattr(pin, "installed", lambda: None)


def run(fleet, *args):
    return fleet.call(*args, command=init)


def read(fleet, name):
    return yaml.safe_load((fleet.path / name).read_bytes())


def test_it_shows_the_clusters_and_adds_the_hooks_once(make_fleet):
    fleet = make_fleet()
    assert "clusters/prod  Flux 2.8.8, 3 Kustomizations" in run(fleet, *PINNED).stdout
    assert read(fleet, HOOKS) == {
        "default_install_hook_types": ["pre-commit", "pre-merge-commit", "pre-push"],
        "repos": [ENTRY],
    }
    assert fleet.git("status", "--short") == f"?? {HOOKS}"
    fleet.commit()
    assert "has a hook already" in run(fleet).stdout
    assert fleet.git("status", "--short") == ""


@pytest.mark.parametrize(
    "saved",
    [
        THEIRS.encode(),
        THEIRS.replace("\n", "\r\n").encode("utf-8-sig"),
        THEIRS.rstrip().encode(),
        f"---\ndefault_install_hook_types: [commit-msg]\n{THEIRS}".encode(),
    ],
)
def test_it_keeps_what_the_file_holds(make_fleet, saved):
    fleet = make_fleet({HOOKS: saved})
    assert "Your other hooks will now run" in run(fleet, *PINNED).stdout
    old, new = yaml.safe_load(saved), read(fleet, HOOKS)
    assert new["repos"] == [*old["repos"], ENTRY]
    assert new["default_install_hook_types"][:-3] == old.get("default_install_hook_types", [])
    written = (fleet.path / HOOKS).read_bytes()
    assert all(line in written for line in saved.splitlines() if b"hook_types" not in line)
    assert written.count(b"\r\n") in (0, written.count(b"\n"))


def test_local_hooks_are_the_published_ones(make_fleet):
    fleet = make_fleet()
    assert "everyone who commits must install it" in run(fleet).stdout
    load_config(str(fleet.path / HOOKS))
    published = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())
    for each in published:
        del each["description"], each["minimum_pre_commit_version"]
        each["language"] = "system"
    assert read(fleet, HOOKS)["repos"] == [{"repo": "local", "hooks": published}]


@pytest.mark.parametrize(
    ("url", "step"),
    [
        ("git@github.com:shop/prunelint.git", "uses: shop/prunelint@v1"),
        ("git@example.com:shop/lint.git", "install git+ssh://git@example.com/shop/lint.git@v1"),
    ],
)
def test_the_workflow_is_valid_and_is_added_once(make_fleet, url, step):
    fleet = make_fleet()
    assert run(fleet, "--workflow", "--repo", url, "--rev", "v1").returncode == 0
    assert step in (fleet.path / WORKFLOW).read_text()
    subprocess.run([program("actionlint")], cwd=fleet.path, check=True)
    (fleet.path / WORKFLOW).rename(fleet.path / ".github/workflows/ci.yml")
    assert "ci.yml has a check already" in run(fleet, "--workflow").stdout
    assert not (fleet.path / WORKFLOW).exists()


@pytest.mark.parametrize(
    ("before", "args", "cause"),
    [
        ({HOOKS: "repos: [\n"}, (), "is not valid YAML"),
        ({HOOKS: "- repo: local\n"}, (), "migrate-config"),
        ({WORKFLOW: "# prunelint check\non: push\n"}, ("--workflow", *PINNED), "another name"),
        ({}, ("--workflow",), "Add `--repo URL --rev REVISION`"),
        ({}, ("--repo", URL), "go together"),
        ({}, ("--repo", "https://me:secret@example.com/a", "--rev", "v1"), "holds a login"),
        ({}, ("--repo", URL, "--rev", "v1; reboot"), "is not a tag or commit"),
        ({}, ("--cluster", "../apps"), "no such directory"),
        (NO_ROOT, (), "No Flux root found"),
    ],
)
def test_a_refusal_writes_nothing(make_fleet, monkeypatch, before, args, cause):
    fleet = make_fleet(before)
    monkeypatch.setattr("sys.stdin", io.StringIO())
    done = run(fleet, *args)
    assert (done.returncode, fleet.git("status", "--short")) == (2, "")
    assert cause in done.stderr


def test_it_asks_for_a_root_where_none_is_found(make_fleet, monkeypatch, capsys):
    fleet = make_fleet({**NO_ROOT, ".prunelint.yaml": "fail-on: warning  # strict\n"})
    monkeypatch.setattr("sys.stdin", io.StringIO("aps/web\n./apps/web/, apps/db\n"))
    assert "Found 2 clusters" in run(fleet).stdout
    assert "There is no folder aps/web" in capsys.readouterr().err
    assert read(fleet, ".prunelint.yaml") == {
        "fail-on": "warning",
        "clusters": [{"path": "apps/web"}, {"path": "apps/db"}],
    }


def test_a_root_that_is_found_needs_no_entry(make_fleet):
    fleet = make_fleet()
    assert run(fleet, "--cluster", "clusters/prod/").returncode == 0
    assert not (fleet.path / ".prunelint").exists()


def test_the_new_yaml_does_not_stop_a_flux_that_scans_the_top(make_fleet):
    at_the_top = {"$replace": {"./clusters/prod": "./"}}
    fleet = make_fleet({SYNC: at_the_top, ".sourceignore": "/apps/unused"})
    assert "Flux would fail" in run(fleet).stdout
    assert (fleet.path / ".sourceignore").read_text() == f"/apps/unused\n/{HOOKS}\n"
    fleet.commit()
    assert fleet.verdict("HEAD")["findings"] == []


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://me:secret@example.com/a/lint", "https://example.com/a/lint"),
        ("ssh://git@example.com/a/lint", "ssh://git@example.com/a/lint"),
        ("file:///home/me/lint", None),
    ],
)
def test_the_pin_of_a_copy_from_a_git_url(url, expected):
    record = {"url": url, "vcs_info": {"vcs": "git", "commit_id": "abc"}}
    assert pin.recorded_in(json.dumps(record)) == (expected and (expected, "abc"))


def test_the_pin_of_a_copy_from_a_clone_is_a_pushed_commit(make_fleet):
    work = clone(make_fleet(), "work")
    pushed, record = work.git("rev-parse", "HEAD"), {"url": work.path.as_uri(), "dir_info": {}}
    work.commit()
    assert pin.recorded_in(json.dumps(record)) is None
    work.git("remote", "set-url", "origin", URL)
    assert pin.recorded_in(json.dumps(record)) == (URL, pushed)


def test_line_ends_that_cannot_be_edited_are_named():
    with pytest.raises(InputError, match="carriage return alone"):
        extended(".prunelint", b"fail-on: never\rallow: []\r", {"clusters": [{"path": "a"}]})
