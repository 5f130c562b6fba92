"""Decides what to compare: from the arguments, or else from the hook, CI event or checkout."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Collection, Mapping

from prunelint.errors import InputError
from prunelint.files import Snapshot
from prunelint.git.branches import Branches
from prunelint.git.comparison import (
    Comparison,
    Side,
    between,
    from_first_parent,
    from_merge_base,
    merge_base,
    short,
    side,
    to_files,
)
from prunelint.git.events import (
    NAME_A_RANGE,
    Event,
    Proposal,
    Push,
    ResolvedRange,
    ci_event,
    in_ci,
    pre_commit_event,
)
from prunelint.git.repository import Repository
from prunelint.words import listing

__all__ = ["Comparison", "Side", "choose", "history_range"]

Followed = Callable[[Snapshot], Collection[str]]
"""Gives the branches that a revision's Flux roots follow. It is costly to call."""


def choose(
    repository: Repository,
    revisions: str | None,
    *,
    base: str | None,
    staged: bool,
    environment: Mapping[str, str],
    followed_branches: Followed,
) -> Comparison:
    """The comparison that the arguments ask for, or else the one that the environment implies."""
    given = {"a range": revisions is not None, "--base": base is not None, "--staged": staged}
    if len(named := [name for name, is_given in given.items() if is_given]) > 1:
        raise InputError(f"{listing(named)} each say what to compare.", "Give only one of them.")
    if revisions is not None:
        return _named(repository, revisions)
    if base is not None:
        return _working_tree(repository, base, short(base))
    if staged or _in_commit_hook(environment):
        return _staged(repository, environment, followed_branches)
    if event := pre_commit_event(environment) or ci_event(environment):
        return _event(repository, event, followed_branches)
    head = repository.find("HEAD")
    if repository.staged().files != repository.snapshot(head).files:
        return _staged(repository, environment, followed_branches)
    if in_ci(environment) or environment.get("GITHUB_EVENT_NAME"):
        raise InputError(
            "This CI run is for no pull request or push that prunelint knows, so it has no range.",
            NAME_A_RANGE,
        )
    return _since_default_branch(repository, head, followed_branches)


def history_range(repository: Repository, revisions: str | None) -> tuple[str | None, str]:
    """The commits `(since, tip)` of a range. A single revision means all history up to it."""
    start, dots, end = _split("HEAD" if revisions is None else revisions)
    tip = repository.resolve(end)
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
    if not dots:
        return from_first_parent(repository, repository.resolve(end))
    if dots == "...":
        return from_merge_base(repository, start, end)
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


def _working_tree(repository: Repository, target: str, name: str) -> Comparison:
    if not repository.has_checkout:
        return from_merge_base(repository, target, "HEAD", name)
    base = merge_base(repository, target, "HEAD", name)
    parents = [repository.resolve("HEAD"), *repository.merge_heads()]
    if len(parents) > 1:
        base = repository.merge_base(target, *parents) or base
    files = repository.working_tree()
    return to_files(repository, base, f"merge base with {name}", files, "the working tree", parents)


def _since_default_branch(
    repository: Repository, head: str | None, followed: Followed
) -> Comparison:
    if head is None:
        return to_files(repository, None, "", repository.working_tree(), "the working tree", [])
    branches = Branches(repository.git)
    name = branches.default or branches.followed(followed(repository.snapshot(head)), None)
    if branch := branches.find(name) or branches.tracking(branches.current):
        return _working_tree(repository, branch.commit, branch.label)
    return _working_tree(repository, head, "HEAD").noting(
        "No default branch was found, so no commit was checked. Name one with --base."
    )


def _in_commit_hook(environment: Mapping[str, str]) -> bool:
    return bool(environment.get("GIT_INDEX_FILE"))


def _staged(
    repository: Repository, environment: Mapping[str, str], followed: Followed
) -> Comparison:
    if not repository.has_checkout:
        raise InputError("Nothing can be staged here: this clone has no checkout.", NAME_A_RANGE)
    index = repository.staged()
    head = repository.find("HEAD")
    base, label, parents = head, "HEAD" if head else "", []
    if head:
        # While pre-merge-commit runs there is no MERGE_HEAD, but Git has set GITHEAD_<id>.
        merging = [name[8:].lower() for name in environment if name.startswith("GITHEAD_")]
        incoming = filter(None, map(repository.find, [*merging, *repository.merge_heads()]))
        parents = list(dict.fromkeys([head, *incoming]))
        base, label = _seen_by_flux(repository, parents, followed) or (base, label)
    return to_files(repository, base, label, index, "the staged changes", parents)._replace(
        committed=side(repository, head) if base != head else None,
        in_commit_hook=_in_commit_hook(environment),
    )


def _seen_by_flux(
    repository: Repository, parents: list[str], followed: Followed
) -> tuple[str, str] | None:
    """The newest ancestor of the next commit on the branch that Flux follows, unless it is HEAD."""
    head = parents[0]
    branches = Branches(repository.git)
    if branches.remote_tips <= {head}:
        return None
    names = followed(repository.snapshot(head))
    branch = branches.tracking(branches.followed(names, branches.current))
    if branch and (base := repository.merge_base(branch.commit, *parents)) and base != head:
        return base, f"merge base with {branch.label}"
    return None


def _event(repository: Repository, event: Event, followed: Followed) -> Comparison:
    if isinstance(event, ResolvedRange):
        base, head = repository.resolve(event.base), repository.resolve(event.head)
        return between(repository, base, head, event.base_label)
    if isinstance(event, Proposal):
        return _proposal(repository, event)
    return _push(repository, event, followed)


def _proposal(repository: Repository, proposal: Proposal) -> Comparison:
    if proposal.merge and (merge := repository.find(proposal.merge)):
        parents = repository.parents(merge)
        if len(parents) == 2 and proposal.head in (parents[1], None):
            return from_first_parent(repository, merge, "target of the pull request")
    if proposal.target is None or proposal.head is None:
        raise InputError("The CI event does not name the pull request's commits.", NAME_A_RANGE)
    return from_merge_base(repository, proposal.target, proposal.head)


def _push(repository: Repository, push: Push, followed: Followed) -> Comparison:
    name = push.ref.removeprefix("refs/heads/") or "the branch"
    if push.after is None:
        here = side(repository, repository.find("HEAD"))
        return Comparison(here, here, f"Comparing nothing: the push deletes {name}")
    after = repository.resolve(push.after)
    branches = Branches(repository.git, push.default_branch)
    if push.is_local and push.before is None and (last_seen := branches.tracking(name)):
        push = push._replace(before=last_seen.commit)  # the push replaces the whole history
    names = followed(repository.snapshot(after))
    target = branches.followed(names, name)
    if target == name and push.before is None:
        target = branches.default  # a cluster that moves to a new branch comes from somewhere
    elif target is None and not push.is_local:
        target = min(names, default=None)
    if target in (name, None):
        comparison = _before_to_after(repository, push, name, after)
    elif branch := branches.find(target):
        if repository.is_shallow or repository.merge_base(branch.commit, after):
            comparison = from_merge_base(repository, branch.commit, after, branch.label)
        else:
            comparison = between(repository, None, after, f"nothing in common with {branch.label}")
    else:
        raise InputError(
            f"A push to {name} is judged from its merge base with {target}, which is not here.",
            _fetch_branch(repository, target),
        )
    if names and target and target not in names and name not in names:
        return comparison.noting(
            f"Flux follows {listing(sorted(names))}, which this clone lacks; "
            f"{target} was taken in its place."
        )
    return comparison


def _before_to_after(repository: Repository, push: Push, name: str, after: str) -> Comparison:
    if push.before:
        label = f"{name} before the push"
        if repository.find(push.before) is None:  # a forced push leaves it on no branch
            raise InputError(
                f"This {'shallow ' * repository.is_shallow}clone lacks {short(push.before)}, "
                f"which was {label}.",
                f"Fetch it: `git fetch origin {push.before}`.",
            )
        return between(repository, repository.resolve(push.before), after, label)
    if not push.knows_before and repository.parents(after):
        raise InputError(f"This CI run does not say where {name} was before.", NAME_A_RANGE)
    return between(repository, None, after, "a first push")


def _fetch_branch(repository: Repository, name: str | None) -> str:
    refspec = shlex.quote(f"+refs/heads/{name}:refs/remotes/origin/{name}")
    return f"Fetch it: `git fetch {'--unshallow ' * repository.is_shallow}origin {refspec}`."
