"""Decides what to compare: from the arguments, or else from the hook, CI event or checkout."""

from __future__ import annotations

import re
from collections.abc import Mapping

from prunelint.errors import InputError
from prunelint.git import uncommitted
from prunelint.git.branches import Branches, how_to_fetch
from prunelint.git.comparison import (
    Comparison,
    between,
    from_first_parent,
    from_merge_base,
    merge_base,
    short,
)
from prunelint.git.events import (
    NAME_A_RANGE,
    Proposal,
    Push,
    ResolvedRange,
    ci_event,
    in_ci,
    pre_commit_event,
)
from prunelint.git.followed import Followed
from prunelint.git.repository import Repository
from prunelint.words import listing


def choose(
    repository: Repository,
    revisions: str | None,
    *,
    base: str | None,
    staged: bool,
    environment: Mapping[str, str],
    followed: Followed,
) -> Comparison:
    """The comparison that the arguments ask for, or else the one that the environment implies."""
    given = {"a range": revisions is not None, "--base": base is not None, "--staged": staged}
    if len(named := [name for name, is_given in given.items() if is_given]) > 1:
        raise InputError(f"{listing(named)} each say what to compare.", "Give only one of them.")
    if revisions is not None:
        return _named(repository, revisions)
    if base is not None:
        _refuse_namesakes(repository, base, "HEAD")
        return uncommitted.working_tree(repository, base, short(base), _unpushed(repository, base))
    comparison = _implied(repository, staged, environment, followed)
    branches, tags, _ = followed(comparison.head.snapshot)
    if tags and not branches and not comparison.only_for and comparison.changes_a_file:
        from prunelint.git.tag_ranges import since_release

        return since_release(repository, comparison, tags)
    return comparison


def history_range(repository: Repository, revisions: str | None) -> tuple[str | None, str]:
    """The commits `(since, tip)` of a range. A single revision means all history up to it."""
    start, dots, end = _split("HEAD" if revisions is None else revisions)
    tip = repository.resolve(end)
    _refuse_namesakes(repository, start, end)
    _refuse_namesakes(repository, end, start if dots else None)
    if dots == "...":
        return merge_base(repository, start, end, short(start)), tip
    return repository.resolve(start) if dots else None, tip


def _split(revisions: str) -> tuple[str, str, str]:
    """A range's start, dots and end. As in Git, an end that is left out is HEAD."""
    if found := re.fullmatch(r"(.*?)(\.\.\.?)(.*)", revisions):
        return found[1] or "HEAD", found[2], found[3] or "HEAD"
    return "", "", revisions


def _named(repository: Repository, revisions: str) -> Comparison:
    start, dots, end = _split(revisions)
    _refuse_namesakes(repository, end, start if dots else None)
    if not dots:
        return from_first_parent(repository, repository.resolve(end))
    _refuse_namesakes(repository, start, end)
    if dots == "...":
        return from_merge_base(repository, start, end, unpushed=_unpushed(repository, start))
    base, head = repository.resolve(start), repository.resolve(end)
    comparison = between(repository, base, head)
    shared = repository.merge_base(base, head)
    if shared == base or (shared is None and repository.is_shallow):
        return comparison
    start, end = short(start), short(end)
    return comparison.noting(
        f"{start} is not an ancestor of {end}, so what only {start} has counts as removed. "
        f"To see what a merge would do, use {start}...{end}."
    )


def _refuse_namesakes(repository: Repository, name: str, other_end: str | None) -> None:
    """Raises InputError if an end of a range is a tag that hides a branch of the same name."""
    if tag := repository.find(f"refs/tags/{name}"):
        refs = [f"refs/heads/{name}", f"refs/remotes/{name}"]
        refs += [f"refs/remotes/origin/{name}"] * bool(
            other_end and tag == repository.find(other_end)
        )
        if branch := next((ref for ref in refs if repository.find(ref) not in (None, tag)), None):
            raise InputError(
                f"{name} is both a tag and a branch, at different commits.",
                f"Say which is meant: {branch} or refs/tags/{name}.",
            )


def _unpushed(repository: Repository, target: str) -> str | None:
    """For a target such as `origin/main`, the tip of `main`, if that is another commit."""
    local = repository.find(f"refs/heads/{target.partition('/')[2]}") if "/" in target else None
    tracked = local and repository.find(f"refs/remotes/{target}")
    return local if tracked and tracked != local else None


def _implied(
    repository: Repository, staged: bool, environment: Mapping[str, str], followed: Followed
) -> Comparison:
    if staged or uncommitted.in_commit_hook(environment):
        return uncommitted.staged(repository, environment, followed, alone=True)
    event = pre_commit_event(environment) or ci_event(environment)
    if isinstance(event, ResolvedRange):
        base, head = repository.resolve(event.base), repository.resolve(event.head)
        return between(repository, base, head, event.base_label)
    if isinstance(event, Proposal):
        return _proposal(repository, event)
    if isinstance(event, Push):
        from prunelint.git.pushes import of_push

        return of_push(repository, event, followed)
    if repository.staged().files != repository.snapshot(repository.find("HEAD")).files:
        return uncommitted.staged(repository, environment, followed, alone=False)
    if in_ci(environment) or environment.get("GITHUB_EVENT_NAME"):
        raise InputError(
            "This CI run is for no pull request or push that prunelint knows, so it has no range.",
            NAME_A_RANGE,
        )
    return uncommitted.since_default_branch(repository, followed)


def _proposal(repository: Repository, proposal: Proposal) -> Comparison:
    target, head = proposal.target, proposal.head
    merge = proposal.merge and repository.find(proposal.merge)
    parents = repository.parents(merge) if merge else []
    if is_trial := len(parents) == 2 and head in (parents[1], None):
        target, head = parents[0], merge
    if not target or not head:
        raise InputError("The CI event does not name the pull request's commits.", NAME_A_RANGE)
    _refuse_namesakes(repository, target, head)
    # A job that is run again gets the event, and the trial merge, of its first run.
    now = Branches(repository.git).tracking(proposal.branch) if proposal.branch else None
    if (
        now
        and repository.is_ancestor(target, now.commit)
        and now.commit != target
        and repository.merge_base(now.commit, head) not in (None, repository.resolve(head))
        and not (is_trial and repository.is_ancestor(parents[1], now.commit))
    ):
        return from_merge_base(repository, now.commit, head, now.label)
    if is_trial:
        return from_first_parent(repository, head, "target of the pull request")
    if not proposal.is_merge_base:
        return from_merge_base(repository, target, head)
    ends = repository.resolve(target), repository.resolve(head)
    comparison = between(repository, *ends, "merge base of the merge request")
    if proposal.branch and not now and comparison.changes_a_file:
        return comparison.noting(
            f"This clone lacks {proposal.branch}, so what that has changed since the merge base is "
            f"not counted. {how_to_fetch(proposal.branch, repository.is_shallow)}"
        )
    return comparison
