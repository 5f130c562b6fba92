"""The range of a push, from a pre-push hook or a CI event."""

from __future__ import annotations

import shlex

from prunelint.errors import InputError
from prunelint.git.branches import Branches, how_to_fetch
from prunelint.git.command import GitFailed
from prunelint.git.comparison import Comparison, between, from_merge_base, merge_base, short, side
from prunelint.git.events import NAME_A_RANGE, Push
from prunelint.git.followed import Followed
from prunelint.git.repository import Repository
from prunelint.git.tag_ranges import TAGS, is_release, to_release
from prunelint.words import listing

# The user has just been asked for what the push needs, and is not asked twice.
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS": "false",
    "SSH_ASKPASS_REQUIRE": "force",
}


def of_push(repository: Repository, push: Push, followed: Followed) -> Comparison:
    """From the old tip or release if Flux follows the ref, and else as a merge into its branch."""
    name = push.ref.removeprefix("refs/heads/") or "the branch"
    if push.after is None:
        here = side(repository, repository.find("HEAD"))
        return Comparison(here, here, f"Comparing nothing: the push deletes {name}")
    after = repository.resolve(push.after)
    names, selectors, default = followed(repository.snapshot(after))
    tag = push.ref.removeprefix(TAGS)
    if tag != push.ref and (takers := sorted(s for s in selectors if is_release(s, tag))):
        if push.before and push.before != after and not push.is_local:
            comparison = _before_to_after(repository, push, tag, after)
        else:
            # For a new tag, pre-commit's start is only the last commit that the remote has.
            moved = push.remote and _on_the_remote(repository, push)
            comparison = (
                _before_to_after(repository, push._replace(before=moved), tag, after)
                if moved
                else to_release(repository, tag, after, takers[0])
            )
        return comparison._replace(only_for=tuple(takers))

    branches = Branches(repository.git, default or push.default_branch)
    if push.is_local and push.before is None and (last_seen := branches.tracking(name)):
        push = push._replace(before=last_seen.commit)  # the push replaces the whole history
    target = branches.followed(names, name)
    is_followed = target == name
    if is_followed and push.before is None:
        target = branches.default  # a cluster that moves to a new branch comes from somewhere
    elif target is None and not push.is_local:
        target = min(names, default=None)
    if target in (name, None):
        comparison = _to_the_followed_branch(repository, push, name, after)
    elif not (branch := branches.find(target)):
        raise InputError(
            f"A push to {name} is judged from its merge base with {target}, which is not here.",
            how_to_fetch(str(target), repository.is_shallow),
        )
    elif not (repository.is_shallow or repository.merge_base(branch.commit, after)):
        comparison = between(repository, None, after, f"nothing in common with {branch.label}")
    elif is_followed:
        fork = merge_base(repository, branch.commit, after, branch.label)
        comparison = between(repository, fork, after, f"merge base with {branch.label}")
    else:
        unpushed = branches.unpushed(branch) if push.is_local else None
        comparison = from_merge_base(repository, branch.commit, after, branch.label, unpushed)
    if not names or not target or target in names or name in names:
        return comparison
    lacks = f"Flux follows {listing(sorted(names))}, which this clone lacks"
    if comparison.base.commit == after:
        raise InputError(
            f"{lacks}, so there is only {short(after)} to compare with itself.",
            how_to_fetch(min(names), repository.is_shallow),
        )
    return comparison.noting(f"{lacks}; {target} was taken in its place.")


def _to_the_followed_branch(
    repository: Repository, push: Push, name: str, after: str
) -> Comparison:
    """pre-commit passes over an old tip that the clone lacks, so the remote is asked for it."""
    tip = _on_the_remote(repository, push) if push.remote else ""
    comparison = _before_to_after(repository, push._replace(before=tip or push.before), name, after)
    if tip is None:
        return comparison.noting(
            f"The remote could not be asked where {name} is. If this push is forced, commits that "
            "were not fetched are dropped unchecked."
        )
    return comparison


def _on_the_remote(repository: Repository, push: Push) -> str | None:
    """What the pushed ref names on the remote: "" if it is new, None if the remote does not say."""
    try:
        lines = repository.git.run("ls-remote", "--", push.remote, push.ref, env=_NO_PROMPTS)
    except GitFailed:
        return None
    found = (line.partition("\t") for line in lines.split("\n"))
    return next((commit for commit, _, ref in found if ref == push.ref), "")


def _before_to_after(repository: Repository, push: Push, name: str, after: str) -> Comparison:
    if push.before:
        label = f"{name} before the push"
        if repository.find(push.before) is None:  # a forced push leaves it on no branch
            raise InputError(
                f"This {'shallow ' * repository.is_shallow}clone lacks {short(push.before)}, "
                f"which was {label}.",
                f"Fetch it: `git fetch origin {shlex.quote(push.before)}`.",
            )
        return between(repository, repository.resolve(push.before), after, label)
    if not push.knows_before and repository.parents(after):
        raise InputError(f"This CI run does not say where {name} was before.", NAME_A_RANGE)
    return between(repository, None, after, "a first push")
