"""Repositories as people have them: the command gives one verdict, and changes no byte."""

import os

import pytest

from clones import clone, every_byte
from fleet import DROP_SERVICE, PRUNE_OFF, Fleet, fates, rules

GENERATED = {
    "apps/db/kustomization.yaml": {"configMapGenerator": [{"name": "db", "files": ["db.conf"]}]},
    "apps/db/db.conf": "one\ntwo\n",
}
ODD_NAME = "apps/web/café au lait.yaml"
BEFORE = {**PRUNE_OFF, **GENERATED, ODD_NAME: {"$from": "apps/web/service.yaml"}, **DROP_SERVICE}
REMOVAL = {ODD_NAME: None}
USER_SETTINGS = """
    core.autocrlf=true core.quotepath=true diff.renames=copies color.ui=always
    diff.relative=true log.showSignature=true status.showUntrackedFiles=no
"""


def linked_worktree(fleet):
    fleet.git("worktree", "add", "--quiet", "../linked")
    return Fleet(fleet.path.with_name("linked"))


def sparse_checkout(fleet):
    fleet.git("sparse-checkout", "set", "--sparse-index", "apps/web")
    return fleet


def detached_head(fleet):
    fleet.git("switch", "--quiet", "--detach")
    return fleet


def submodule_and_symlinks(fleet):
    other = clone(fleet, "other").path.as_uri()
    fleet.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", other, "vendor")
    (fleet.path / "latest").symlink_to("apps/web")
    (fleet.path / "outside").symlink_to(fleet.path.parent)
    fleet.commit()
    return fleet


def user_settings(fleet):
    work = clone(fleet, "work", *(f"--config={setting}" for setting in USER_SETTINGS.split()))
    assert (work.path / "apps/db/db.conf").read_bytes() == b"one\r\ntwo\r\n"
    os.utime(work.path / "apps/db/db.conf", (1, 1))
    return work


def assert_verdict(fleet, *args, cwd="."):
    before = every_byte(fleet.path.parent)
    report = fleet.check(*args, cwd=cwd)
    assert every_byte(fleet.path.parent) == before
    assert fates(report) == {"Service/web/web": "orphaned"}
    assert rules(report) == [("prune-disabled", "error")]
    assert report["objects"][0]["path"] == ODD_NAME


def assert_verdict_at_each_stage(fleet, cwd="."):
    fleet.edit(REMOVAL)
    assert_verdict(fleet, "--base", "HEAD", cwd=cwd)
    fleet.git("rm", "--quiet", ODD_NAME)
    assert_verdict(fleet, "--staged", cwd=cwd)
    fleet.commit()
    assert_verdict(fleet, "HEAD", cwd=cwd)


@pytest.mark.parametrize(
    "form", [linked_worktree, sparse_checkout, detached_head, submodule_and_symlinks, user_settings]
)
def test_the_form_of_a_checkout_does_not_matter(make_fleet, form):
    assert_verdict_at_each_stage(form(make_fleet(BEFORE)))


def test_sha_256_and_a_subfolder_do_not_matter(make_fleet):
    assert_verdict_at_each_stage(make_fleet(BEFORE, init=["--object-format=sha256"]), "apps/db")


@pytest.mark.parametrize("option", ["--depth=2", "--bare", "--no-checkout"])
def test_the_form_of_a_clone_does_not_matter(make_fleet, option):
    fleet = make_fleet(BEFORE)
    fleet.commit()
    fleet.commit(REMOVAL)
    assert_verdict(clone(fleet, "work", option), "HEAD")


def test_a_partial_clone_gains_only_the_objects_that_it_lacked(make_fleet):
    fleet = make_fleet(BEFORE)
    fleet.commit(REMOVAL)
    partial = clone(fleet, "partial", "--filter=blob:none")
    before = every_byte(partial.path)
    assert fates(partial.check("HEAD")) == {"Service/web/web": "orphaned"}
    changed = every_byte(partial.path).items() ^ before.items()
    assert {path.parent for path, _ in changed} == {partial.path / ".git/objects/pack"}
    assert_verdict(partial, "HEAD")


def test_a_repository_with_no_commits_passes(make_fleet):
    fleet = make_fleet()
    fleet.git("update-ref", "-d", "HEAD")
    report = fleet.check()
    assert (report["base"], report["objects"], report["findings"]) == (None, [], [])


def test_conflicts_stop_a_check_of_the_index_but_not_of_commits(make_fleet):
    fleet = make_fleet(BEFORE)
    fleet.commit(REMOVAL)
    fleet.git("switch", "--quiet", "--create", "topic", "base")
    fleet.commit({ODD_NAME: {"metadata": {"labels": {"tier": "web"}}}})
    with pytest.raises(AssertionError):
        fleet.git("merge", "main")
    done = fleet.run("check")
    assert (done.returncode, done.stdout) == (2, "")
    assert "unresolved conflicts" in done.stderr
    assert_verdict(fleet, "main")


def test_without_git_the_error_says_to_install_it(fleet, tmp_path):
    done = fleet.run("check", "HEAD", env={"PATH": str(tmp_path)})
    assert done.returncode == 2
    assert "Install Git" in done.stderr
