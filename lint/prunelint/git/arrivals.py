"""Groups a branch's commits into the steps by which it moved, which are all that Flux saw."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from prunelint.git.history import Commit, records, span
from prunelint.git.repository import Repository
from prunelint.names import USUAL_BRANCHES
from prunelint.urls import repository_of
from prunelint.words import count

_ONE_REBASE_SECONDS = 1
_ONE_PUSH_SECONDS = 300
_MOST_IN_ONE_PUSH = 5
_STEPS_AT_ONCE = 500
_LAYOUT = "--format=%H%x00%P%x00%at%x00%ct%x00%ce%x00%cd%x00%an%x00%s"
_MERGE = re.compile(
    r"Merge (?:remote-tracking branch 'origin/(?P<tracked>[^']+)'"
    r"|branch '(?P<branch>[^']+)'(?: of (?P<url>\S+))?)(?: into '?(?P<into>[^' ]+)'?)?"
)


class _Node(NamedTuple):
    id: str
    parents: list[str]
    authored: int
    committed: int
    committer: str
    date: str
    author: str
    subject: str


class Arrival(NamedTuple):
    """One move of a branch, from `parent` to the last of `commits`."""

    parent: str | None
    commits: tuple[_Node, ...]
    may_join: int = 0
    """How many of the arrivals before it may have been part of the same push."""

    @property
    def id(self) -> str:
        return self.commits[-1].id


def arrivals(
    repository: Repository,
    tip: str,
    since: str | None,
    branches: Collection[str] = (),
    urls: Collection[str] = (),
    releases: Collection[str] = (),
) -> list[Arrival]:
    """The moves of `since..tip`, oldest first, for a Flux that follows `branches` at `urls`.

    `releases` are the commits of the tags that Flux follows instead, if it does.
    """
    line = list(_line(repository, tip, since, branches or USUAL_BRANCHES, urls))[::-1]
    by_release = any(node.id in releases for _, node in line)
    groups: list[tuple[str | None, list[_Node]]] = []
    for parent, node in line:
        last = groups[-1][1][-1] if groups else None
        if last and (last.id not in releases if by_release else _is_one_rebase(last, node)):
            groups[-1][1].append(node)
        else:
            groups.append((parent, [node]))
    found: list[Arrival] = []
    for parent, nodes in groups:
        joins = found and not by_release and _may_be_one_push(found[-1].commits[-1], nodes[0])
        may_join = min(found[-1].may_join + 1, _MOST_IN_ONE_PUSH) if joins else 0
        found.append(Arrival(parent, tuple(nodes), may_join))
    return found


def as_commits(
    repository: Repository, moves: Sequence[Arrival], oldest_first: bool = True
) -> Iterator[Commit]:
    """Each of these consecutive moves as one commit, with the files before and after it."""
    ordered, reached = iter(moves if oldest_first else reversed(moves)), None
    while batch := list(islice(ordered, _STEPS_AT_ONCE)):
        diffs = repository.diffs([(move.parent, move.id) for move in batch])
        for move, changes in zip(batch, diffs, strict=True):
            if oldest_first:
                before = reached or repository.snapshot(move.parent)
                after = reached = before.changed({c.path: c.new for c in changes})
            else:
                after = reached or repository.snapshot(move.id)
                before = reached = after.changed({c.path: c.old for c in changes})
            *others, last = move.commits
            subject = last.subject + f" (with {count(len(others), 'earlier commit')})" * bool(
                others
            )
            changed = frozenset(c.path for c in changes if c.old != c.new)
            about = (move.id, move.parent, last.date, last.author, subject)
            yield Commit(*about, before, after, changed, move.may_join)


def _line(
    repository: Repository,
    tip: str,
    since: str | None,
    branches: Collection[str],
    urls: Collection[str],
) -> Iterator[tuple[str | None, _Node]]:
    """The commits that the branch went through, newest first, each with the one before it."""
    nodes = {}
    for fields in records(repository.git, _LAYOUT, *span(tip, since)):
        commit, parents, authored, committed, *rest = fields
        times = int(authored or 0), int(committed or 0)
        nodes[commit] = _Node(commit, parents.split(), *times, *rest)
    names = {_name_of(url) for url in (*urls, *repository.origin_urls())}
    node = nodes.get(tip)
    while node:
        if not node.parents and repository.parents(node.id):
            return  # a shallow clone ends here, and what this commit changed is not known
        parent = node.parents[_is_a_pull(node, branches, names)] if node.parents else None
        yield parent, node
        node = nodes.get(parent or "")


def _is_a_pull(node: _Node, branches: Collection[str], repositories: Collection[str]) -> bool:
    """Whether a merge caught up with the branch itself, whose tip was then its second parent."""
    found = _MERGE.fullmatch(node.subject) if len(node.parents) == 2 else None
    if not found or (found["url"] and _name_of(found["url"]) not in repositories):
        return False
    source, into = found["tracked"] or found["branch"], found["into"]
    if into is None:  # Git leaves out the name of the default branch
        is_remote = bool(found["url"] or found["tracked"])
        return is_remote and source in USUAL_BRANCHES and source in branches
    return source in branches and (into == source or into not in (*branches, *USUAL_BRANCHES))


def _name_of(url: str) -> str:
    """A repository's path without its host, which is often an SSH alias."""
    return repository_of(url).partition("/")[2]


def _is_one_rebase(earlier: _Node, later: _Node) -> bool:
    """Whether one rebase wrote both commits: at one time, and later than their authors did."""
    return (
        earlier.committer == later.committer
        and 0 <= later.committed - earlier.committed <= _ONE_REBASE_SECONDS
        and all(len(n.parents) == 1 and n.authored < n.committed for n in (earlier, later))
    )


def _may_be_one_push(earlier: _Node, later: _Node) -> bool:
    """Whether one person made both commits in a clone, within minutes."""
    return (
        earlier.committer == later.committer != "noreply@github.com"
        and later.committed - earlier.committed <= _ONE_PUSH_SECONDS
        and len(later.parents) == 1
    )
