"""Finds the branch that a change lands on, where Flux follows several of one repository."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from functools import cached_property

from prunelint.files import Snapshot
from prunelint.git.branches import Branches
from prunelint.git.events import Proposal, Push, ResolvedRange, ci_event, pre_commit_event
from prunelint.git.repository import Repository
from prunelint.names import USUAL_BRANCHES


class Landing:
    """Where a change is headed, as far as its range, its hook or CI event, and the history say."""

    def __init__(
        self, repository: Repository, revisions: str | None = None, event: Mapping[str, str] = {}
    ) -> None:
        """`revisions` is a range or one revision. Without it, the environment `event` counts."""
        self._repository = repository
        self._revisions = revisions
        self._environment = event
        self._distances: dict[str, float] = {}

    @cached_property
    def branches(self) -> Branches:
        return Branches(self._repository.git)

    @property
    def likely_branch(self) -> str:
        """The branch that the change names as its target, or else the default one."""
        target = self._aim[0]
        return target if self.branches.find(target) else self.branches.default or ""

    def files(self) -> Snapshot:
        """The files that the change most likely starts from."""
        is_one_commit = self._start and self._revisions and ".." not in self._revisions
        parent = self._repository.find(f"{self._start}^") if is_one_commit else None
        return self._repository.snapshot(parent or self._start)

    def among(self, names: Collection[str]) -> str:
        """The branch that the change names as its target, or else the nearest one in history."""
        target = self._aim[0]
        if len(names) == 1 or target in names:
            return target if target in names else min(names)
        preferred = [self.branches.current, self.branches.default, *USUAL_BRANCHES]
        return min(
            sorted(names),
            key=lambda name: (self._distance(name), [name != one for one in preferred]),
        )

    @cached_property
    def _aim(self) -> tuple[str, str]:
        """The name that the change gives its target, if any, and the revision that it starts at."""
        if self._revisions is not None:
            start = self._revisions.partition("..")[0] or "HEAD"
            return re.sub(r"^(refs/)?(heads/|(remotes/)?origin/)|[~^].*", "", start), start
        event = pre_commit_event(self._environment) or ci_event(self._environment)
        if isinstance(event, Proposal):
            return event.branch or "", event.target or "HEAD"
        if isinstance(event, Push):
            return event.ref.removeprefix("refs/heads/"), event.after or "HEAD"
        return "", event.base if isinstance(event, ResolvedRange) else "HEAD"

    @cached_property
    def _start(self) -> str | None:
        return self._repository.find(self._aim[1]) or self._repository.find("HEAD")

    def _distance(self, name: str) -> float:
        """How many commits up to the change's start a branch lacks, both pushed and local."""
        branch = self.branches.find(name)
        if branch is None or self._start is None:
            return float("inf")
        if name not in self._distances:
            tips = [*filter(None, (branch.commit, self.branches.unpushed(branch)))]
            question = ("rev-list", "--count", self._start, "--not", *tips, "--")
            is_tip = self._start in tips
            self._distances[name] = 0 if is_tip else int(self._repository.git.run(*question))
        return self._distances[name]
