"""Gets the history that a default checkout lacks, without touching the workspace."""

from __future__ import annotations

import base64
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from prunelint.git.command import OFFLINE, Git, GitFailed, encode
from prunelint.git.repository import Repository

_BRANCHES_AND_TAGS = ("+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*")


@contextmanager
def scratch_repository(parent: str | None, server_url: str, token: str) -> Iterator[Git]:
    """Points Git, for this process, at a repository that borrows the workspace's objects.

    A fetch writes objects, refs, settings and the list of shallow commits. They all go there.
    """
    with tempfile.TemporaryDirectory(prefix="prunelint-", dir=parent) as directory:
        scratch, top = Path(directory).absolute(), _checkout()
        # In a `container:` job another user owns the checkout. Git takes it if it is named.
        named = {"GIT_DIR": str(top / ".git")} if top else {}
        with _environment(named), Repository.open(top or Path.cwd()) as workspace:
            variables = _borrow(workspace.git, scratch)
            _include_settings(workspace.git, scratch, variables)
        with _environment(variables):
            git = Git(Path.cwd())
            with _environment(_credentials(git.settings, server_url, token)):
                yield git


def fetch(git: Git, commits: Iterable[str]) -> list[str]:
    """Gets every branch and tag, and these commits, but no file's content. Returns what failed.

    Merge bases, allowances in messages and pinned refs can each lie anywhere in the history.
    """
    complaints = []

    def attempt(*args: str) -> None:
        options = ("--quiet", "--filter=blob:none", "--no-tags", "--recurse-submodules=no")
        try:
            git.run("fetch", *options, *args)
        except GitFailed as failure:
            complaints.append(failure.complaint)

    is_shallow = git.ask("rev-parse", "--is-shallow-repository") == "true"
    attempt(*["--unshallow"] * is_shallow, "origin", *_BRANCHES_AND_TAGS)
    for commit in commits:  # One at a time: after a forced push, the server may have lost one.
        try:
            git.run("cat-file", "-e", commit, env=OFFLINE)
        except GitFailed:
            attempt("origin", commit)
    return list(dict.fromkeys(complaints))


def _checkout() -> Path | None:
    """The top of the clone around the working directory, if it is in the job's workspace."""
    here, workspace = Path.cwd(), os.environ.get("GITHUB_WORKSPACE")
    for folder in (here, *here.parents):
        is_inside = workspace and folder.is_relative_to(Path(workspace).resolve())
        if is_inside and (folder / ".git").exists():
            return folder
    return None


def _borrow(git: Git, scratch: Path) -> dict[str, str]:
    """Makes the scratch repository, and returns the variables that select it."""

    def locate(name: str) -> Path:
        return git.directory / git.run("rev-parse", "--git-path", name).removesuffix("\n")

    variables = {
        "GIT_DIR": str(scratch),
        "GIT_WORK_TREE": git.run("rev-parse", "--show-toplevel").removesuffix("\n"),
        "GIT_TERMINAL_PROMPT": "0",
    }
    algorithm = git.ask("rev-parse", "--show-object-format")
    git.run("init", "--quiet", "--bare", f"--object-format={algorithm}", str(scratch))
    (scratch / "objects/info/alternates").write_bytes(os.fsencode(locate("objects")) + b"\n")
    for name in ("shallow", "index", "info/exclude"):
        with suppress(FileNotFoundError):
            shutil.copy2(locate(name), scratch / name)
    for setting in (("core.bare", "false"), ("include.path", str(locate("config")))):
        git.run("config", "--file", str(scratch / "config"), *setting)
    layout = "%(if)%(symref)%(then)%(else)create %(refname) %(objectname)%(end)"
    refs = filter(None, git.run("for-each-ref", f"--format={layout}").split("\n"))
    commands = encode("".join(f"{line}\n" for line in refs))
    git.run("update-ref", "--stdin", stdin=commands, env=variables)
    if branch := git.ask("symbolic-ref", "--quiet", "HEAD"):
        git.run("symbolic-ref", "HEAD", branch, env=variables)
    else:
        head = git.run("rev-parse", "HEAD").strip()
        git.run("update-ref", "--no-deref", "HEAD", head, env=variables)
    return variables


def _include_settings(git: Git, scratch: Path, variables: Mapping[str, str]) -> None:
    """Includes the files that the checkout reads under `includeIf.gitdir`, such as credentials."""

    def files(env: Mapping[str, str]) -> list[Path]:
        origins = git.run("config", "-z", "--list", "--show-origin", env=env).split("\0")[::2]
        names = dict.fromkeys(each for each in origins if each.startswith("file:"))
        return [(git.directory / name.removeprefix("file:")).resolve() for name in names]

    for file in files({}):
        # Asked each time: one file may include the next, and a header sent twice is refused.
        if file not in files(variables):
            git.run("config", "--file", str(scratch / "config"), "--add", "include.path", str(file))


def _credentials(settings: Mapping[str, str], server_url: str, token: str) -> dict[str, str]:
    """The variables that give the token to this server alone, unless the checkout left its own."""
    section = f"http.{server_url.rstrip('/')}/"
    if not (server_url and token) or f"{section}.extraheader" in settings:
        return {}
    login = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    # Git would send the header on to wherever a redirect led.
    additions = {"extraheader": f"Authorization: Basic {login}", "followRedirects": "false"}
    start = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(start + len(additions))}
    for index, (key, value) in enumerate(additions.items(), start):
        variables[f"GIT_CONFIG_KEY_{index}"] = f"{section}.{key}"
        variables[f"GIT_CONFIG_VALUE_{index}"] = value
    return variables


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = os.environ.copy()
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
