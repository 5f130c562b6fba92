"""The commit or push that a hook is run for, as far as is needed to make it again."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from posixpath import basename
from typing import NamedTuple

from prunelint.git.branches import Branches
from prunelint.git.comparison import Comparison
from prunelint.git.repository import Repository


class Committing(NamedTuple):
    """A commit in the making. With neither field set, it is of what is staged."""

    paths: tuple[str, ...] | None = None
    """For `git commit PATH`, the paths that it changes."""
    write_tree: Callable[[], str] | None = None
    """For `--all`, `--patch` and `--include`, gives the id of the tree that was chosen.

    A hook cannot tell these apart, and Git drops their index when the hook fails.
    """


class Pushing(NamedTuple):
    """A push of a local branch, tag or commit."""

    ref: str
    is_checked_out: bool


def hook_of(
    repository: Repository, comparison: Comparison, environment: Mapping[str, str]
) -> Committing | Pushing | None:
    """What the hook is run for, or None outside a hook."""
    if comparison.in_commit_hook:
        index = basename(environment.get("GIT_INDEX_FILE", ""))
        if index.startswith("next-index"):
            return Committing(paths=comparison.staged_paths)
        if index == "index.lock":
            return Committing(write_tree=lambda: repository.git.run("write-tree").strip())
        return Committing()
    if environment.get("PRE_COMMIT_REMOTE_NAME"):
        ref = environment.get("PRE_COMMIT_LOCAL_BRANCH") or "HEAD"
        return Pushing(ref, ref in ("HEAD", f"refs/heads/{Branches(repository.git).current}"))
    return None
