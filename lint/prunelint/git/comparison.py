"""The two ends of a check, and the ways to make them from revisions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from prunelint.errors import InputError
from prunelint.files import Snapshot
from prunelint.git.history import Message
from prunelint.git.repository import DEEPEN, Repository


class Side(NamedTuple):
    """One end of a comparison: its files, and its commit if it has one."""

    commit: str | None
    """None for the index, the working tree, and the base before a first commit."""
    snapshot: Snapshot


class Head(NamedTuple):
    """The files that a range ends at, and the commits that lead to them."""

    files: Snapshot
    name: str
    tips: Sequence[str] = ()
    """The commit that holds the files, or the parents that a commit of them would have."""
    commit: str | None = None
    since: str | None = None
    """A commit of the range. What it already did is left out of the report."""


class Comparison(NamedTuple):
    """The base and the head that a check compares, and what to tell the user about them."""

    base: Side
    head: Side
    """For a branch that is behind its target: the branch's commit, with the files of the merge."""
    description: str
    notices: tuple[str, ...] = ()
    committed: Side | None = None
    """A point of the range whose findings were reported before, such as HEAD in a commit hook."""
    in_commit_hook: bool = False
    staged_paths: tuple[str, ...] = ()
    """In a commit hook, the paths that the commit changes."""
    commits: tuple[Message, ...] = ()
    """The commits of the range, newest first. Their messages may hold allowances."""
    unmerged: Snapshot | None = None
    """The head's own files, if `head` has those of a merge."""
    once_pushed: Callable[[], Comparison | None] | None = None
    """Gives the comparison as it will be once the target's local commits are pushed."""
    only_for: tuple[str, ...] = ()
    """For a release, the `Root.tags` of the clusters that get it."""

    @property
    def messages(self) -> tuple[str, ...]:
        return tuple(commit.text for commit in self.commits)

    @property
    def changes_a_file(self) -> bool:
        return self.base.snapshot.files != self.head.snapshot.files

    def noting(self, notice: str) -> Comparison:
        """A copy with one more notice."""
        return self._replace(notices=(*self.notices, notice))


def between(repository: Repository, base: str | None, head: str, label: str = "") -> Comparison:
    """Compares two commits, given by id. `label` says what the base is."""
    return to_head(repository, base, label, _committed(repository, head))


def to_head(repository: Repository, base: str | None, label: str, head: Head) -> Comparison:
    """Compares a commit with a head, as both stand."""
    start = short(base) if base else "an empty repository"
    start = f"{start} ({label})" if label else start
    comparison = Comparison(
        side(repository, base),
        Side(head.commit, head.files),
        f"Comparing {start} to {head.name}{', less what is committed' * bool(head.since)}",
        committed=side(repository, head.since) if head.since else None,
        commits=tuple(each for tip in head.tips for each in repository.messages(base, tip)),
    )
    if base and any(repository.lacks_commits(base, tip) for tip in head.tips):
        return comparison.noting(
            "This shallow clone may lack commits of the range, and any Prunelint-Allow lines in "
            "them. `git fetch --unshallow` gets them."
        )
    return comparison


def onto(
    repository: Repository, target: str, name: str, fork: str, head: Head, unpushed: str | None
) -> Comparison:
    """Compares a target with the merge of a head into it. `fork` is their merge base.

    `unpushed` is the target's local tip, if that is another commit.
    """
    if fork == target or head.files.files == repository.snapshot(fork).files:
        comparison = to_head(repository, fork, f"merge base with {name}", head)
    else:
        comparison = _as_merged(repository, target, name, fork, head)
    if unpushed is None:
        return comparison
    return comparison._replace(
        once_pushed=partial(_once_pushed, repository, target, unpushed, head)
    )


def from_first_parent(repository: Repository, commit: str, label: str = "") -> Comparison:
    parents = repository.parents(commit)
    return between(repository, repository.resolve(parents[0]) if parents else None, commit, label)


def from_merge_base(
    repository: Repository, target: str, head: str, name: str = "", unpushed: str | None = None
) -> Comparison:
    """Compares `target...head`. `name` is what to call the target."""
    name = name or short(target)
    fork = merge_base(repository, target, head, name)
    end = _committed(repository, repository.resolve(head))
    return onto(repository, repository.resolve(target), name, fork, end, unpushed)


def merge_base(repository: Repository, target: str, head: str, name: str) -> str:
    if base := repository.merge_base(target, head):
        return base
    ends = f"{name} and {short(head)}"
    if repository.is_shallow:
        raise InputError(f"This shallow clone lacks the merge base of {ends}.", DEEPEN)
    raise InputError(
        f"{ends} have no commit in common.", "To compare them as they stand, use two dots: A..B."
    )


def side(repository: Repository, commit: str | None) -> Side:
    return Side(commit, repository.snapshot(commit))


def short(revision: str) -> str:
    """A commit id cut to seven characters. Any other revision is returned as it is."""
    is_id = len(revision) in (40, 64) and not revision.strip("0123456789abcdef")
    return revision[:7] if is_id else revision


def _committed(repository: Repository, commit: str) -> Head:
    return Head(repository.snapshot(commit), short(commit), [commit], commit)


def _as_merged(repository: Repository, target: str, name: str, fork: str, head: Head) -> Comparison:
    from prunelint.git.merging import NotMerged, merge

    merged = partial(merge, repository, repository.snapshot(fork), repository.snapshot(target))
    try:
        files = merged(head.files)
        since = Side(head.since, merged(repository.snapshot(head.since))) if head.since else None
    except NotMerged as reason:
        return to_head(repository, fork, f"merge base with {name}", head).noting(
            f"{name} has moved on, and the merge with it was not judged: {reason}. What {name} "
            f"changed since {short(fork)} is not counted. Merge or rebase, and check again."
        )
    end = head._replace(files=files, name=f"its merge with {head.name}")
    comparison = to_head(repository, target, name * (name != short(target)), end)
    return comparison._replace(committed=since, unmerged=head.files)


def _once_pushed(repository: Repository, target: str, local: str, head: Head) -> Comparison | None:
    fork = repository.merge_base(local, *head.tips)
    if fork is None or repository.is_ancestor(local, target):
        return None
    return onto(repository, local, short(local), fork, head._replace(since=None), None)
