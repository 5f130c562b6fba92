"""Finds the default branch and the one that Flux follows among a clone's refs."""

from __future__ import annotations

import shlex
from collections.abc import Collection
from typing import NamedTuple

from prunelint.git.command import Git
from prunelint.names import USUAL_BRANCHES


class Branch(NamedTuple):
    """A local or remote-tracking branch, and the commit at its tip."""

    name: str
    remote: str | None
    commit: str

    @property
    def label(self) -> str:
        return f"{self.remote}/{self.name}" if self.remote else self.name


class Branches:
    """A clone's branches, and which of them are the current and the default one."""

    def __init__(self, git: Git, default: str | None = None) -> None:
        """`default` is the default branch's name, where a forge has said it."""
        self._settings = git.settings
        self._all: list[Branch] = []
        self.current: str | None = None
        remote_defaults = {}
        layout = "--format=%(HEAD)%00%(objectname)%00%(refname)%00%(symref)"
        lines = git.run("for-each-ref", layout, "refs/heads", "refs/remotes").split("\n")
        for mark, commit, ref, target in (line.split("\0") for line in lines if line):
            remote, name = _split(ref)
            if target:
                remote_defaults[remote] = _split(target)[1]
            else:
                self._all.append(Branch(name, remote, commit))
                self.current = name if mark == "*" else self.current
        guesses = [
            remote_defaults.get("origin"),
            *remote_defaults.values(),
            *sorted(USUAL_BRANCHES, key=lambda name: self.tracking(name) is None),
            self._settings.get("init.defaultbranch"),
        ]
        self.default = default or next((name for name in guesses if name and self.find(name)), None)

    @property
    def names(self) -> set[str]:
        return {branch.name for branch in self._all}

    def find(self, name: str | None) -> Branch | None:
        """The remote-tracking ref of that name, or else the local branch."""
        preferred = [self._settings.get(f"branch.{name}.remote"), "origin"]
        return min(
            (branch for branch in self._all if branch.name == name),
            key=lambda branch: (not branch.remote, [branch.remote != one for one in preferred]),
            default=None,
        )

    def tracking(self, name: str | None) -> Branch | None:
        """The remote-tracking branch of that name, if there is one."""
        branch = self.find(name)
        return branch if branch and branch.remote else None

    def unpushed(self, branch: Branch) -> str | None:
        """The tip of a remote-tracking branch's local namesake, if that is another commit."""
        tips = (each.commit for each in self._all if each.name == branch.name and not each.remote)
        return next((tip for tip in tips if tip != branch.commit), None)

    def followed(self, names: Collection[str], on: str | None) -> str | None:
        """The branch that a change on `on` reaches first, among the `names` that Flux follows.

        If the clone has none of them, the default branch stands in.
        """
        if on in names:
            return on
        known = sorted(name for name in names if self.find(name))
        return self.default if self.default in names or not known else known[0]


def how_to_fetch(name: str, is_shallow: bool) -> str:
    """The next step for a clone that lacks a branch."""
    refspec = shlex.quote(f"+refs/heads/{name}:refs/remotes/origin/{name}")
    return f"Fetch it: `git fetch {'--unshallow ' * is_shallow}origin {refspec}`."


def _split(ref: str) -> tuple[str | None, str]:
    if ref.startswith("refs/heads/"):
        return None, ref.removeprefix("refs/heads/")
    remote, _, name = ref.removeprefix("refs/remotes/").partition("/")
    return remote, name
