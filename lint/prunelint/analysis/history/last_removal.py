"""Finds the commit at which an object last left Git."""

from __future__ import annotations

from collections.abc import Iterator
from posixpath import basename

from prunelint.analysis.history.replay import forgetting, past_state
from prunelint.analysis.project import Project
from prunelint.analysis.query import Query
from prunelint.errors import InputError
from prunelint.files import FileTooLarge, Snapshot
from prunelint.git.history import Commit
from prunelint.kustomize.file import NAMES
from prunelint.model.objects import KUSTOMIZE_GROUP
from prunelint.model.root import Root

_MOST_COMMITS_UNBUILT = 100


def last_removal(
    project: Project, commits: Iterator[Commit], query: Query, unwanted: set[str]
) -> Commit | None:
    """The newest commit that removes the object from a build, or None.

    `commits` come newest first. `unwanted` names roots that were not selected.
    """

    def has_it(snapshot: Snapshot) -> bool:
        roots = (root for root in project.roots(snapshot) if root.name not in unwanted)
        return any(_declares(project, snapshot, root, query) for root in roots)

    # Building every commit is slow. Those passed over are built if an older one has the object.
    passed: list[Commit] = []
    for commit in forgetting(project.repository.memory, commits):
        passed.append(commit)
        if len(passed) == _MOST_COMMITS_UNBUILT or _may_add_or_remove(commit, query):
            if has_it(commit.before):
                return next(each for each in passed if has_it(each.before))
            passed.clear()
    return next((each for each in passed if has_it(each.before)), None)


def _declares(project: Project, snapshot: Snapshot, root: Root, query: Query) -> bool:
    try:
        owners = past_state(project, snapshot, root).owners.values()
    except InputError:
        return False
    return any(query.matches(key.id) for owner in owners for key in owner.objects)


def _may_add_or_remove(commit: Commit, query: Query) -> bool:
    name = query.name.encode(errors="replace")
    for path in commit.changed:
        old, new = commit.before.blob(path), commit.after.blob(path)
        if old and (not new or basename(path) in NAMES):
            return True
        try:
            before = commit.before.read(old) if old else b""
            after = commit.after.read(new) if new and name in before else before
        except FileTooLarge:
            continue
        if before.count(name) != after.count(name) or f"{KUSTOMIZE_GROUP}/v".encode() in before:
            return True
    return False
