"""Ranges that end at the index or the working tree."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from prunelint.errors import InputError
from prunelint.git.branches import Branches, how_to_fetch
from prunelint.git.comparison import Comparison, Head, from_merge_base, merge_base, onto, to_head
from prunelint.git.events import NAME_A_RANGE
from prunelint.git.followed import Followed
from prunelint.git.repository import DEEPEN, Repository
from prunelint.words import listing


def in_commit_hook(environment: Mapping[str, str]) -> bool:
    return bool(environment.get("GIT_INDEX_FILE"))


def working_tree(
    repository: Repository, target: str, name: str, unpushed: str | None = None
) -> Comparison:
    """Compares the working tree with a target, as their merge."""
    if not repository.has_checkout:
        return from_merge_base(repository, target, "HEAD", name, unpushed)
    fork = merge_base(repository, target, "HEAD", name)
    parents = [repository.resolve("HEAD"), *repository.merge_heads()]
    if len(parents) > 1:
        fork = repository.merge_base(target, *parents) or fork
    head = Head(repository.working_tree(), "the working tree", parents)
    return onto(repository, repository.resolve(target), name, fork, head, unpushed)


def since_default_branch(repository: Repository, followed: Followed) -> Comparison:
    """The working tree against the default branch. An empty range that is a guess is an error."""
    head = repository.find("HEAD")
    if head is None:
        return to_head(repository, None, "", Head(repository.working_tree(), "the working tree"))
    names, _, target = followed(repository.snapshot(head))
    branches = Branches(repository.git, target)
    default = branches.find(branches.default or branches.followed(names, None))
    if branch := default or branches.tracking(branches.current):
        comparison = working_tree(
            repository, branch.commit, branch.label, branches.unpushed(branch)
        )
    else:
        comparison = working_tree(repository, head, "HEAD")
    return _unless_guessed(repository, comparison, names, branches)


def _unless_guessed(
    repository: Repository, comparison: Comparison, names: Collection[str], branches: Branches
) -> Comparison:
    """The comparison, with a notice if its base is a guess. If it is also empty, that is an error.

    `names` are the branches that Flux follows.
    """
    is_empty = comparison.base.commit == repository.find("HEAD") and not comparison.changes_a_file
    if names and not any(map(branches.find, names)):
        doubt = f"Flux follows {listing(sorted(names))}, which this clone lacks"
        next_step = f"{how_to_fetch(min(names), repository.is_shallow)} Or name a base with --base."
    elif not branches.find(branches.default or branches.followed(names, None)):
        doubt, next_step = "No default branch was found", "Name one with --base."
    elif is_empty and repository.is_shallow:
        doubt, next_step = "This clone is shallow, and nothing is changed in it", DEEPEN
        next_step = f"{NAME_A_RANGE} {next_step}"
    else:
        return comparison
    if is_empty:
        raise InputError(f"{doubt}, so there is only HEAD to compare with itself.", next_step)
    return comparison.noting(f"{doubt}, so earlier commits may be unchecked. {next_step}")


def staged(
    repository: Repository, environment: Mapping[str, str], followed: Followed, alone: bool
) -> Comparison:
    """Compares the index with what Flux has seen.

    `alone` leaves out of the report what the branch's commits already did.
    """
    if not repository.has_checkout:
        raise InputError("Nothing can be staged here: this clone has no checkout.", NAME_A_RANGE)
    index, tip = Head(repository.staged(), "the staged changes"), repository.find("HEAD")
    comparison = None
    if tip:
        # While pre-merge-commit runs there is no MERGE_HEAD, but Git has set GITHEAD_<id>.
        merging = [name[8:].lower() for name in environment if name.startswith("GITHEAD_")]
        incoming = filter(None, map(repository.find, [*merging, *repository.merge_heads()]))
        index = index._replace(tips=list(dict.fromkeys([tip, *incoming])))
        names, _, target = followed(repository.snapshot(tip))
        branches = Branches(repository.git, target)
        branch = branches.tracking(branches.followed(names, branches.current))
        branch = branch or (None if alone else branches.find(branches.default))
        unpushed = branches.unpushed(branch) if branch else None
        fork = branch and repository.merge_base(branch.commit, *index.tips)
        if branch and fork and (branch.commit != tip or unpushed):
            head = index._replace(since=tip) if alone and fork != tip else index
            comparison = onto(repository, branch.commit, branch.label, fork, head, unpushed)
    comparison = comparison or to_head(repository, tip, "HEAD" if tip else "", index)
    if tip and not alone:
        return _unless_guessed(repository, comparison, names, branches)
    if not in_commit_hook(environment):
        return comparison
    paths = repository.snapshot(tip).differences(index.files)
    return comparison._replace(in_commit_hook=True, staged_paths=tuple(sorted(paths)))
