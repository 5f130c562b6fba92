"""The hooks, installed from this project by the real pre-commit and run by the real Git."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from clones import clone
from fleet import DROP_SERVICE, ENV, PRUNE_OFF, Fleet
from project_copy import project_copy

SERVICE = "apps/web/service.yaml"
PRUNE_ON = {"clusters/prod/web.yaml": {"spec": {"prune": True}}}
PRE_COMMIT = (sys.executable, "-m", "pre_commit")
HOOK_TYPES = ["pre-commit", "pre-merge-commit", "pre-push"]


class Developer(Fleet):
    """A clone with the hooks installed. `git` and `commit` get round them, to set a scene."""

    def __init__(self, path, env):
        super().__init__(path)
        self.env = env

    def git(self, *args):
        return super().git("-c", f"core.hooksPath={os.devnull}", *args)

    def does(self, *command, env=None):
        return subprocess.run(
            command,
            cwd=self.path,
            env={**self.env, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=600,
        )

    def passes(self, *command, **options):
        done = self.does(*command, **options)
        assert done.returncode == 0, done.stdout
        assert "Comparing" in done.stdout, done.stdout
        return done.stdout

    def is_stopped(self, *command, **options):
        refs = self.git("for-each-ref")
        done = self.does(*command, **options)
        assert done.returncode != 0, done.stdout
        assert "error[prune-disabled]" in done.stdout, done.stdout
        assert self.git("for-each-ref") == refs
        return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A repository in which pre-commit has installed the hooks, from the files here now."""
    folder = tmp_path_factory.mktemp("pre-commit")
    project = project_copy(folder / "prunelint")
    hooks = [{"id": "prunelint"}, {"id": "prunelint-push"}]
    settings = {
        "default_install_hook_types": HOOK_TYPES,
        "repos": [{"repo": str(project.path), "rev": project.commit(), "hooks": hooks}],
    }
    fleet = Fleet.create(folder / "fleet", {".pre-commit-config.yaml": [settings]})
    developer = Developer(fleet.path, {**ENV, "PRE_COMMIT_HOME": str(folder / "home")})
    done = developer.does(*PRE_COMMIT, "install", "--install-hooks")
    assert done.returncode == 0, done.stdout
    return developer


@pytest.fixture
def make_developer(make_fleet, installed):
    """A clone of a remote whose main has these edits. By default, `prune` is off there."""

    def make(before=PRUNE_OFF):
        name = ".pre-commit-config.yaml"
        origin = make_fleet({**before, name: (installed.path / name).read_bytes()})
        origin.git("config", "receive.denyCurrentBranch", "ignore")
        work = clone(origin, "work")
        shutil.copytree(installed.path / ".git/hooks", work.path / ".git/hooks", dirs_exist_ok=True)
        return Developer(work.path, installed.env)

    return make


@pytest.fixture
def developer(make_developer):
    return make_developer()


@pytest.fixture
def pushed_in_ci(tmp_path):
    """The variables of a GitHub job for the push of HEAD's last commit to main."""

    def environment(fleet):
        before, after = fleet.git("rev-parse", "HEAD~1", "HEAD").split()
        event = tmp_path / "event.json"
        event.write_text(json.dumps({"ref": "refs/heads/main", "before": before, "after": after}))
        return {"CI": "true", "GITHUB_EVENT_NAME": "push", "GITHUB_EVENT_PATH": str(event)}

    return environment


def test_a_removal_gets_through_only_once_prune_is_on_and_pushed(developer):
    commit, push = ("git", "commit", "--message", "Drop the service"), ("git", "push")
    developer.git("rm", "--quiet", SERVICE)
    developer.is_stopped(*commit)

    developer.git("reset", "--quiet", "--hard")
    developer.commit(PRUNE_ON)
    developer.git("rm", "--quiet", SERVICE)
    developer.is_stopped(*commit)
    developer.git(*commit[1:])
    developer.is_stopped(*push)

    developer.git("reset", "--quiet", "--soft", "HEAD~1")
    developer.git(*push[1:])
    assert "1 deleted" in developer.passes(*commit)
    assert "1 deleted" in developer.passes(*push)


def test_the_hook_sees_only_the_paths_that_are_committed(developer):
    developer.edit({"notes.txt": "Notes"})
    developer.git("add", "notes.txt")
    developer.git("rm", "--quiet", SERVICE)
    developer.passes("git", "commit", "--message", "Add notes", "notes.txt")
    assert developer.git("status", "--porcelain") == f"D  {SERVICE}"


def test_an_amendment_is_judged_from_what_flux_has_seen(developer):
    developer.commit(PRUNE_ON)
    developer.git("rm", "--quiet", SERVICE)
    developer.is_stopped("git", "commit", "--amend", "--no-edit")


def test_a_commit_is_not_blamed_for_an_earlier_one(developer):
    developer.commit(DROP_SERVICE)
    developer.edit({"apps/web/deployment.yaml": {"spec": {"replicas": 7}}})
    developer.passes("git", "commit", "--all", "--message", "Scale")


def test_the_hook_runs_in_a_linked_worktree(developer, tmp_path):
    developer.git("worktree", "add", "--quiet", str(tmp_path / "linked"))
    linked = Developer(tmp_path / "linked", developer.env)
    linked.git("rm", "--quiet", SERVICE)
    linked.is_stopped("git", "commit", "--message", "Drop")


def test_a_first_commit_and_its_push_pass(developer, tmp_path):
    developer.git("init", "--quiet", "--bare", str(tmp_path / "new.git"))
    developer.git("remote", "remove", "origin")
    developer.git("update-ref", "-d", "HEAD")
    developer.passes("git", "commit", "--message", "Start")
    developer.git("remote", "add", "origin", str(tmp_path / "new.git"))
    developer.passes("git", "push", "origin", "main")


def test_a_new_branch_is_checked_when_it_is_pushed_or_compared(developer):
    developer.git("switch", "--quiet", "--create", "topic")
    developer.commit(DROP_SERVICE)
    developer.commit(message="Later")
    developer.is_stopped("git", "push", "origin", "topic")
    developer.git("switch", "--quiet", "main")
    developer.is_stopped(*PRE_COMMIT, "run", "--from-ref", "main", "--to-ref", "topic")


def test_catching_up_with_main_is_not_blamed_for_what_main_removed(developer):
    developer.commit(DROP_SERVICE)
    developer.git("push")
    developer.git("switch", "--quiet", "--create", "topic", "HEAD~1")
    developer.commit({"notes.txt": "Notes"})
    developer.passes("git", "merge", "--no-edit", "origin/main")


def test_a_warning_is_shown_although_the_commit_passes(make_developer):
    developer = make_developer({"clusters/prod/web.yaml": {"spec": {"suspend": True}}})
    developer.git("rm", "--quiet", SERVICE)
    assert "warning[prune-suspended]" in developer.passes("git", "commit", "--message", "Drop")


def printed_command(output):
    return re.search(r"^ +((PRUNELINT_ALLOW=\S+ )?git commit .*)", output, re.MULTILINE)[1]


@pytest.mark.parametrize("what", [[], ["--all"], [SERVICE]], ids=["staged", "all", "path"])
def test_the_printed_command_gets_a_commit_through_hook_push_and_ci(developer, pushed_in_ci, what):
    developer.edit(DROP_SERVICE)
    if not what:
        developer.git("add", "--all")
    output = developer.is_stopped("git", "commit", "--message", "Drop", *what)
    developer.passes("sh", "-c", printed_command(output))
    assert developer.git("status", "--porcelain") == ""
    developer.passes("git", "push")
    developer.passes(*PRE_COMMIT, "run", "--all-files", env=pushed_in_ci(developer))


def test_the_printed_command_gets_a_push_through(developer):
    developer.commit(DROP_SERVICE)
    developer.passes("sh", "-c", printed_command(developer.is_stopped("git", "push")))
    developer.passes("git", "push")


def test_the_printed_command_leaves_out_a_declined_hunk(make_developer):
    lines = [f"{number}\n" for number in range(20)]
    developer = make_developer({**PRUNE_OFF, "notes.txt": "".join(lines)})
    developer.edit({**DROP_SERVICE, "notes.txt": "".join(["taken\n", *lines, "declined\n"])})
    output = developer.is_stopped("sh", "-c", "printf 'y\\ny\\nn\\n' | git commit --patch -m Drop")
    developer.passes("sh", "-c", printed_command(output))
    assert developer.git("show", "HEAD:notes.txt").split() == ["taken", *map(str, range(20))]
    assert developer.git("status", "--porcelain") == "M notes.txt"


def test_the_printed_subject_names_the_worst_finding(make_developer):
    settings = "{fail-on: warning, rules: {prune-disabled: error, destructive-prune: warning}}"
    developer = make_developer({**PRUNE_OFF, ".prunelint": settings})
    developer.commit({**DROP_SERVICE, "clusters/prod/db.yaml": None})
    developer.git("reset", "--soft", "HEAD~1")
    command = printed_command(developer.is_stopped("git", "commit", "--amend", "--no-edit"))
    assert "-m 'Remove Service web/web'" in command
    assert "prune-disabled[Service/web/web] REASON" in command
    developer.passes("sh", "-c", command)


def test_the_printed_command_gets_a_branch_through_that_is_not_checked_out(developer):
    developer.git("switch", "--quiet", "--create", "topic")
    developer.commit(DROP_SERVICE)
    developer.git("switch", "--quiet", "main")
    output = developer.is_stopped("git", "push", "origin", "topic")
    assert developer.does("sh", "-c", re.search(r"git update-ref .*", output)[0]).returncode == 0
    developer.passes("git", "push", "origin", "topic")
    assert developer.git("rev-parse", "HEAD") == developer.git("rev-parse", "origin/main")


def test_the_printed_command_concludes_a_merge(developer):
    developer.git("switch", "--quiet", "--create", "topic")
    topic = developer.commit(DROP_SERVICE)
    developer.git("switch", "--quiet", "main")
    output = developer.is_stopped("git", "merge", "--no-ff", "--no-edit", "topic")
    developer.passes("sh", "-c", printed_command(output))
    assert developer.git("rev-parse", "HEAD^2") == topic


def test_all_files_in_ci_checks_the_event_and_never_an_empty_index(developer, pushed_in_ci):
    developer.commit(DROP_SERVICE)
    developer.git("push")
    developer.is_stopped(*PRE_COMMIT, "run", "--all-files", env=pushed_in_ci(developer))
    done = developer.does(*PRE_COMMIT, "run", "--all-files", env={"CI": "true"})
    assert "exit code: 2" in done.stdout
    assert "Name the range" in done.stdout
