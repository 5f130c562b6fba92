"""A local clone that the user names, and the commits that its refs stand for."""

from __future__ import annotations

import re
from datetime import datetime, timezone
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from prunelint.errors import InputError
from prunelint.git.branches import Branches
from prunelint.git.command import GitFailed
from prunelint.git.repository import Repository
from prunelint.git.tag_ranges import TAGS, tag_names
from prunelint.semver import parse_range, parse_version


class Revision(NamedTuple):
    """A commit, and the short name of the ref that led to it."""

    ref: str
    commit: str


class Clone:
    """A clone's refs as source-controller would resolve them. Its working tree is never read."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository

    @cached_property
    def _branches(self) -> Branches:
        return Branches(self.repository.git)

    def default(self) -> Revision | None:
        """The default branch or, if the clone does not show it, what is checked out."""
        names = filter(None, (self._branches.default, self._branches.current))
        return next(filter(None, map(self.branch, names)), None) or self.pinned("HEAD")

    def branch(self, name: str) -> Revision | None:
        """A branch as it was last fetched. A local branch counts only where none was."""
        found = self._branches.find(name)
        return Revision(name, found.commit) if found else None

    def pinned(self, name: str) -> Revision | None:
        """A commit id, or a ref by its full name."""
        is_plain = re.fullmatch(r"HEAD|[0-9a-fA-F]{7,64}|refs/[^\s~^:{}]+", name)
        commit = self.repository.find(name) if is_plain else None
        return Revision(name.removeprefix(TAGS), commit) if commit else None

    def highest(self, versions: str) -> Revision | None:
        """The highest tag in a semver range."""
        allowed = parse_range(versions)
        tag = allowed.highest(tag_names(self.repository)) if allowed else None
        return self.pinned(TAGS + tag) if tag else None

    def may_tag_releases(self) -> bool:
        """Whether the clone has a tag that is a version, or is too shallow to tell."""
        return self.repository.is_shallow or any(map(parse_version, tag_names(self.repository)))

    def date(self, commit: str) -> str:
        """The day of a commit, in UTC."""
        found = re.search(rb"(?m)^committer .* (\d{1,11}) \S+$", self.repository.header(commit))
        return str(datetime.fromtimestamp(int(found[1]) if found else 0, timezone.utc).date())


def open_clone(repository: Repository, flag: str, directory: str) -> tuple[Repository, str]:
    """The clone that holds a directory, and the directory's path in it.

    It is `repository` itself if that holds it. The directory need not be checked out.
    """
    path = Path(directory).expanduser().resolve()
    existing = next(each for each in (path, *path.parents) if each.is_dir())
    try:
        other = repository.open_other(existing)
    except GitFailed as failure:
        if "not a git repository" not in failure.complaint:
            raise
        raise no_clone(flag, directory) from None
    folder = path.relative_to(other.top).as_posix() if path.is_relative_to(other.top) else "."
    return other, "" if folder == "." else folder


def no_clone(flag: str, directory: str) -> InputError:
    exists = Path(directory).expanduser().is_dir()
    return InputError(
        f"{flag}: {directory} {'is not the top of a Git clone' if exists else 'is no directory'}.",
        "Clone that repository, and give its folder: prunelint fetches nothing.",
    )
