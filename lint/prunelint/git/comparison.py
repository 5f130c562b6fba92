"""The two ends of a check, and the ways to make them from revisions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from prunelint.errors import InputError
from prunelint.files import Snapshot
from prunelint.git.repository import DEEPEN, Repository


class Side(NamedTuple):
    """One end of a comparison: its files, and its commit if it has one."""

    commit: str | None
    """None for the index, the working tree, and the base before a first commit."""
    snapshot: Snapshot


class Comparison(NamedTuple):
    """The base and the head that a check compares, and what to tell the user about them."""

    base: Side
    head: Side
    description: str
    notices: tuple[str, ...] = ()
    committed: Side | None = None
    """HEAD, when the index is compared not with it but with the last commit that Flux has seen."""
    in_commit_hook: bool = False
    messages: tuple[str, ...] = ()
    """The commit messages of the range, which may hold allowances."""

    def noting(self, notice: str) -> Comparison:
        """A copy with one more notice."""
        return self._replace(notices=(*self.notices, notice))


def between(repository: Repository, base: str | None, head: str, label: str = "") -> Comparison:
    """Compares two commits, given by id. `label` says what the base is."""
    start = side(repository, base)
    return _compare(repository, start, label, side(repository, head), short(head), [head])


def to_files(
    repository: Repository,
    base: str | None,
    label: str,
    files: Snapshot,
    name: str,
    parents: Sequence[str],
) -> Comparison:
    """Compares a commit with uncommitted files, which would be committed on top of `parents`."""
    return _compare(repository, side(repository, base), label, Side(None, files), name, parents)


def from_first_parent(repository: Repository, commit: str, label: str = "") -> Comparison:
    parents = repository.parents(commit)
    return between(repository, repository.resolve(parents[0]) if parents else None, commit, label)


def from_merge_base(repository: Repository, target: str, head: str, name: str = "") -> Comparison:
    """Compares `target...head`. `name` is what to call the target."""
    name = name or short(target)
    base = merge_base(repository, target, head, name)
    return between(repository, base, repository.resolve(head), f"merge base with {name}")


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


def _compare(
    repository: Repository, base: Side, label: str, head: Side, name: str, tips: Sequence[str]
) -> Comparison:
    start = short(base.commit) if base.commit else "an empty repository"
    comparison = Comparison(
        base,
        head,
        f"Comparing {start} ({label}) to {name}" if label else f"Comparing {start} to {name}",
        messages=tuple(text for tip in tips for text in repository.messages(base.commit, tip)),
    )
    if base.commit and any(repository.lacks_commits(base.commit, tip) for tip in tips):
        return comparison.noting(
            "This shallow clone may lack commits of the range, and any Prunelint-Allow lines in "
            "them. `git fetch --unshallow` gets them."
        )
    return comparison
