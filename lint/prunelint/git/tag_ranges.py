"""Ranges for roots that follow tags: from the release before to the new one."""

from __future__ import annotations

from collections.abc import Collection

from prunelint.errors import InputError
from prunelint.git.comparison import Comparison, between, short, side
from prunelint.git.repository import Repository
from prunelint.semver import parse_range, parse_version
from prunelint.words import listing

TAGS = "refs/tags/"
_FETCH_TAGS = "Fetch the tags: `git fetch {}--tags origin`, or name the range: `A..B`."


def is_release(selector: str, tag: str) -> bool:
    """Whether a root gets this tag. `selector` is a semver range, or `refs/tags/NAME`.

    A root that is pinned to one version is taken to move on to the next.
    """
    return selector == TAGS + tag or _highest(selector, [tag]) is not None


def to_release(repository: Repository, tag: str, commit: str, selector: str) -> Comparison:
    """Compares a new tag with the release before it."""
    names = [name for name in tag_names(repository) if name != tag]
    if version := parse_version(tag):
        older = [name for name in names if (parse_version(name) or version) < version]
        before = _highest(selector, older) or _highest("*", older)
    else:
        reached = tag_names(repository, f"--merged={commit}")
        before = next((name for name in reversed(reached) if name != tag), None)
    if before:
        base = repository.resolve(TAGS + before)
        return between(repository, base, commit, f"{before}, the release before {tag}")
    if repository.is_shallow or _leaves_out_tags(repository):
        raise InputError(
            f"{tag} is judged from the release before it, and this clone has none.",
            _FETCH_TAGS.format("--unshallow " * repository.is_shallow),
        )
    return between(repository, None, commit, "a first release").noting(
        f"This clone has no release before {tag}. If there is one, `git fetch --tags` gets it."
    )


def since_release(
    repository: Repository, comparison: Comparison, selectors: Collection[str]
) -> Comparison:
    """The same change, for a cluster that is still at the newest release in its semver range."""
    ranges = sorted(selector for selector in selectors if not selector.startswith(TAGS))
    if not ranges or not comparison.base.commit:
        return comparison
    # A release that already holds the change is not one that it could be compared with.
    names = tag_names(repository, f"--merged={comparison.base.commit}")
    tags = {tag for each in ranges if (tag := _highest(each, names))}
    if len(tags) != 1:
        return comparison.noting(
            f"Flux follows the tags {listing(ranges)}, and this clone does not show which release "
            "it has. What is merged but not released was taken to have reached the cluster."
        )
    release = repository.resolve(TAGS + (tag := tags.pop()))
    if release == comparison.base.commit:
        return comparison
    return comparison._replace(
        base=side(repository, release),
        committed=comparison.committed or comparison.base,
        description=f"{comparison.description}, for a cluster at {tag} ({short(release)})",
        once_pushed=None,
    )


def release_commits(repository: Repository, selectors: Collection[str]) -> set[str]:
    """The commits of the tags that any of these roots would get."""
    tags = (tag for tag in tag_names(repository) if any(is_release(s, tag) for s in selectors))
    return {commit for tag in tags if (commit := repository.find(TAGS + tag))}


def tag_names(repository: Repository, *filters: str) -> list[str]:
    """The clone's tags, oldest first."""
    options = ("--format=%(refname:lstrip=2)", "--sort=creatordate", *filters)
    return repository.git.run("for-each-ref", *options, TAGS).split()


def _highest(selector: str, names: Collection[str]) -> str | None:
    if selector.startswith(TAGS):
        selector = "*" if parse_version(selector.removeprefix(TAGS)) else ""
    allowed = parse_range(selector)
    return allowed.highest(names) if allowed else None


def _leaves_out_tags(repository: Repository) -> bool:
    return repository.git.settings.get("remote.origin.tagopt") == "--no-tags"
