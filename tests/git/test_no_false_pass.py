"""What could not be worked out, read or written is never a pass."""

import os
import shutil
import subprocess

import pytest

from clones import clone
from fleet import DROP_SERVICE, ENV, PRUNE_OFF, PRUNELINT
from prunelint.errors import InputError


@pytest.fixture
def wrap_git(tmp_path, monkeypatch):
    """Puts a shell line before each run of Git."""

    def wrap(line):
        script = tmp_path / "bin" / "git"
        script.parent.mkdir()
        script.write_text(f'#!/bin/sh\n{line}\nexec {shutil.which("git")} "$@"\n')
        script.chmod(0o755)
        monkeypatch.setenv("PATH", f"{script.parent}{os.pathsep}{os.environ['PATH']}")

    return wrap


@pytest.mark.parametrize("has_remote", [False, True])
def test_a_staged_file_does_not_hide_the_branch(make_fleet, has_remote):
    fleet = clone(make_fleet(PRUNE_OFF), "work") if has_remote else make_fleet(PRUNE_OFF)
    fleet.git("switch", "--quiet", "--create", "topic")
    fleet.commit(DROP_SERVICE)
    fleet.edit({"README.md": "New"})
    fleet.git("add", "README.md")
    assert (fleet.call().returncode, fleet.call("--staged").returncode) == (1, 0)


def test_a_clone_that_lacks_the_followed_branch(forked, compare):
    work = clone(forked.fleet, "one", "--single-branch")
    with pytest.raises(InputError, match="Flux follows main, which this clone lacks"):
        compare(work)
    work.edit({"README.md": "New"})
    work.git("add", "README.md")
    assert "earlier commits may be unchecked" in compare(work).notices[0]


def test_an_unchanged_shallow_clone(fleet, compare):
    fleet.commit(DROP_SERVICE)
    with pytest.raises(InputError, match=r"shallow.*with itself"):
        compare(clone(fleet, "one", "--depth=1"), env={"PRE_COMMIT": "1"})


@pytest.mark.parametrize("given", [{"revisions": "main...HEAD"}, {"base": "main"}])
def test_a_tag_that_hides_a_branch(forked, compare, given):
    forked.fleet.git("tag", "main")
    with pytest.raises(InputError, match="both a tag and a branch"):
        compare(forked.fleet, **given)
    assert compare(forked.fleet).base.commit == forked.main


@pytest.mark.parametrize("revisions", ["main...spare", "spare"])
def test_a_tag_that_hides_the_branch_to_check(forked, compare, revisions):
    forked.fleet.git("branch", "spare")
    forked.fleet.git("tag", "spare", "main")
    with pytest.raises(InputError, match="spare is both a tag and a branch"):
        compare(forked.fleet, revisions=revisions)


def test_a_forced_push_over_commits_that_were_not_fetched(fleet, compare):
    work = clone(fleet, "work")
    theirs, ours = fleet.commit({"theirs": "x"}), work.commit({"ours": "x"})
    env = {
        "PRE_COMMIT_FROM_REF": work.git("rev-parse", "origin/main"),
        "PRE_COMMIT_TO_REF": ours,
        "PRE_COMMIT_REMOTE_BRANCH": "refs/heads/main",
        "PRE_COMMIT_REMOTE_URL": str(fleet.path),
    }
    with pytest.raises(InputError, match=f"lacks {theirs[:7]}"):
        compare(work, env=env)
    gone = {**env, "PRE_COMMIT_REMOTE_URL": str(fleet.path / "gone")}
    assert "could not be asked" in compare(work, env=gone).notices[0]
    work.git("fetch", "--quiet")
    assert compare(work, env=env).base.commit == theirs


@pytest.mark.parametrize("damage", ["empty object", "missing object", "empty ref"])
def test_a_head_that_cannot_be_read(fleet, damage):
    head = fleet.git("rev-parse", "HEAD")
    name = "refs/heads/main" if damage == "empty ref" else f"objects/{head[:2]}/{head[2:]}"
    (fleet.path / ".git" / name).unlink()
    if damage != "missing object":
        (fleet.path / ".git" / name).touch()
    assert fleet.call().returncode == 2


def test_a_git_that_dies(fleet, opened, wrap_git):
    wrap_git('case "$*" in *cat-file*) kill -9 $$;; esac')
    with pytest.raises(InputError, match="git cat-file failed"):
        opened(fleet).find("main")


def test_a_git_that_cannot_merge_falls_back(make_fleet, compare, wrap_git):
    fleet = make_fleet({"a": "1\n2\n3\n"})
    fleet.commit({"a": "0\n2\n3\n"})
    fleet.git("switch", "--quiet", "--create", "topic", "base")
    fleet.commit({"a": "1\n2\n4\n"})
    wrap_git('case "$*" in *merge-tree*) exit 129;; esac')
    assert "needs Git 2.38" in compare(fleet, "main...topic").notices[0]


def test_a_git_that_is_too_old(fleet, opened, wrap_git):
    """An old rev-parse prints back an option that it does not know."""
    old = f'{shutil.which("git")} "$@"; echo --path-format=relative'
    wrap_git(f'case "$*" in *--path-format*) {old}; exit;; esac')
    with pytest.raises(InputError, match=r"Git 2\.31 or later"):
        opened(fleet)


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ('"$0" check HEAD >/dev/full', "No space left"),
        ('"$0" check HEAD >&-', "output is closed"),
        ('mkdir x; cd x; rmdir ../x; "$0" check HEAD', "no longer exists"),
        ('"$0" check nothing 2>/dev/full', ""),
    ],
)
def test_output_that_cannot_be_written_and_a_deleted_directory(fleet, script, said):
    if "/dev/full" in script and not os.path.exists("/dev/full"):
        pytest.skip("this system has no /dev/full")
    command = ["sh", "-c", script, PRUNELINT]
    done = subprocess.run(command, cwd=fleet.path, env=ENV, capture_output=True, text=True)
    assert (done.returncode, said in done.stderr) == (2, True)
