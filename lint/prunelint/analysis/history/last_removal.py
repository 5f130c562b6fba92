"""Finds the commit at which an object last left Git."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from posixpath import basename

from prunelint.analysis.history.continuing import past_state
from prunelint.analysis.history.replay import with_bounded_memory
from prunelint.analysis.project import Project
from prunelint.analysis.query import Query
from prunelint.errors import InputError
from prunelint.files import FileTooLarge, Snapshot
from prunelint.git.history import Commit
from prunelint.manifests.identity import ObjectId
from prunelint.model.objects import KUSTOMIZE_GROUP
from prunelint.model.root import Root
from prunelint.names import KUSTOMIZATION_FILES

_MOST_COMMITS_UNBUILT = 100


def last_removal(
    project: Project,
    commits: Iterator[Commit],
    query: Query,
    unwanted: set[str],
    hides: Callable[[ObjectId], bool],
) -> Commit | None:
    """The newest commit that removes the object from a build, or None.

    `commits` come newest first. `unwanted` names roots that were not selected. An object that
    a team's report `hides` does not count.
    """

    def has_it(snapshot: Snapshot) -> bool:
        roots = (root for root in project.roots(snapshot) if root.name not in unwanted)
        found = (each for root in roots for each in _declared(project, snapshot, root, query))
        return not all(map(hides, found))

    # Building every commit is slow. Those passed over are built if an older one has the object.
    passed: list[Commit] = []
    for commit in with_bounded_memory(project.repository.memory, commits):
        passed.append(commit)
        if len(passed) == _MOST_COMMITS_UNBUILT or _may_add_or_remove(commit, query):
            if has_it(commit.before):
                return next(each for each in passed if has_it(each.before))
            passed.clear()
    return next((each for each in passed if has_it(each.before)), None)


def _declared(project: Project, snapshot: Snapshot, root: Root, query: Query) -> list[ObjectId]:
    try:
        owners = past_state(project, snapshot, root).owners.values()
    except InputError:
        return []
    return [key.id for owner in owners for key in owner.objects if query.matches(key.id)]


def _may_add_or_remove(commit: Commit, query: Query) -> bool:
    name = query.name.encode(errors="replace")
    for path in commit.changed:
        old, new = commit.before.blob(path), commit.after.blob(path)
        if old and (not new or basename(path) in KUSTOMIZATION_FILES):
            return True
        try:
            before = commit.before.read(old) if old else b""
            after = commit.after.read(new) if new and name in before else before
        except FileTooLarge:
            continue
        if before.count(name) != after.count(name) or f"{KUSTOMIZE_GROUP}/v".encode() in before:
            return True
    return False
