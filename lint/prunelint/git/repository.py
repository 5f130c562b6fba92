"""A Git repository: its commits, its index and its working tree, each as a Snapshot."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

from prunelint.errors import InputError
from prunelint.files import Memory, Snapshot
from prunelint.git.changes import RAW_WITH_SUBMODULES, FileChange, parse_changes, parse_listing
from prunelint.git.command import Git, GitFailed
from prunelint.git.history import Commit, LogEntry, Message, diffs, first_parent_log, log, span
from prunelint.git.index import object_id, staged_changes
from prunelint.git.objects import Objects
from prunelint.git.worktree import unstaged

DEEPEN = (
    "Run `git fetch --unshallow`, or clone with all history "
    "(`fetch-depth: 0` for actions/checkout, `GIT_DEPTH: 0` on GitLab)."
)
LEAST_GIT = "2.31"
# It came with that release. An older rev-parse prints it back, which saves asking for the version.
_NEW_OPTION = "--path-format=relative"
_SNAPSHOTS_KEPT = 6
_COMMITS_PER_FETCH = 500


class Repository:
    """A clone, opened for reading. Use it in a `with` block, which ends its Git processes."""

    def __init__(self, git: Git, memory: Memory) -> None:
        """Use `Repository.open`."""
        questions = ("--is-shallow-repository", "--is-inside-work-tree", "--show-object-format")
        paths = ("--git-path", "index", "--git-path", "MERGE_HEAD", "--show-cdup")
        answers = git.run("rev-parse", *questions, *paths, _NEW_OPTION).split("\n")
        if _NEW_OPTION in answers:
            raise InputError(
                f"Git {LEAST_GIT} or later is needed, and this is {git.ask('version')}.",
                "Install a newer Git, and put it first on PATH.",
            )
        shallow, in_work_tree, self.algorithm, index, merge_head, up, *_ = answers
        self.git = git
        self.memory = memory
        self.is_shallow = shallow == "true"
        self.has_checkout = in_work_tree == "true" and (
            (git.directory / index).exists()
            or not git.ask("rev-parse", "--quiet", "--verify", "HEAD")
        )
        """False in a bare clone, and in one made with --no-checkout."""
        self.top = (git.directory / up).resolve()
        self._merge_head = git.directory / merge_head
        self._objects = Objects(git)
        self._empty = Snapshot(self._objects, memory)
        self._snapshots: dict[str, Snapshot] = {}
        self._others: dict[Path, Repository] = {}

    @classmethod
    def open(
        cls, directory: Path, memory: Memory | None = None, isolated: bool = False
    ) -> Repository:
        """Opens the clone at a directory. `isolated` ignores GIT_* variables and user settings."""
        try:
            return cls(Git(directory, isolated), memory or Memory())
        except GitFailed as failure:
            if "not a git repository" not in failure.complaint:
                raise
            raise InputError(
                f"{directory.absolute()} is not in a Git repository.",
                "Run prunelint in a clone of the repository that Flux follows.",
            ) from None

    def __enter__(self) -> Repository:
        return self

    def __exit__(self, *_: object) -> None:
        for other in self._others.values():
            other.__exit__()
        self._objects.close()
        self.git.close()

    def checkout(self, needed_by: str) -> Path:
        """The top of the working tree. Raises InputError if there is none."""
        if not self.has_checkout:
            raise InputError(
                f"`{needed_by}` writes to the working tree, and this clone has none.",
                "Run it in a clone that has the files checked out.",
            )
        return self.top

    def find(self, revision: str) -> str | None:
        """The id of the commit that a revision names, if this clone has it."""
        is_search = revision.startswith(":/")  # which would take the suffix for more text
        found = self._objects.look_up(revision if is_search else f"{revision}^{{commit}}")
        if found is None and revision == "HEAD" and not self._has_no_commits():
            raise InputError(
                "HEAD cannot be read: the repository is damaged.",
                "Run `git fsck` to see what is damaged, or clone it again.",
            )
        return found.id if found else None

    def resolve(self, revision: str) -> str:
        """The id of the commit that a revision names. Raises InputError if there is none."""
        if commit := self.find(revision):
            return commit
        start = re.split(r"[~^]", revision)[0]
        is_id = re.fullmatch(r"[0-9a-f]{7,64}", start)
        if start == "HEAD" and not self.find("HEAD"):
            raise InputError(
                "This branch has no commits yet.",
                "Make the first one, or check what is staged with `prunelint check --staged`.",
            )
        if self.is_shallow and (is_id or (start != revision and self.find(start))):
            raise InputError(f"This shallow clone lacks the commit {revision}.", DEEPEN)
        if self.find(f"refs/remotes/origin/{revision}"):
            next_step = f"Did you mean origin/{revision}?"
        elif is_id:
            next_step = f"Check the id, or fetch the commit: `git fetch origin {start}`."
        elif self.is_shallow:
            next_step = f"Check its spelling. This clone is shallow, and may lack it. {DEEPEN}"
        else:
            next_step = "Check its spelling, or fetch it with `git fetch`."
        raise InputError(f"Unknown revision {revision!r}: it names no commit here.", next_step)

    def header(self, commit: str) -> bytes:
        """A commit's object, without its message."""
        found = self._objects.look_up(self.resolve(commit))
        return ((found and found.content) or b"").partition(b"\n\n")[0]

    def parents(self, commit: str) -> list[str]:
        """The ids of a commit's parents. A shallow clone may lack those commits."""
        return [
            line.removeprefix(b"parent ").decode()
            for line in self.header(commit).split(b"\n")
            if line.startswith(b"parent ")
        ]

    def is_ancestor(self, ancestor: str, descendant: str) -> bool:
        return self.merge_base(ancestor, descendant) == self.resolve(ancestor)

    def merge_base(self, one: str, other: str, *merged_with_other: str) -> str | None:
        first, *rest = map(self.resolve, (one, other, *merged_with_other))
        if first in rest or first in self.parents(rest[0]):
            return first
        return self.git.ask("merge-base", first, *rest)

    def merge_heads(self) -> list[str]:
        """The commits that an unfinished merge brings in."""
        try:
            return self._merge_head.read_text("ascii", "replace").split()
        except OSError:
            return []

    def origin_urls(self) -> tuple[str, ...]:
        """The URL of `origin`, as written and as the user's `insteadOf` settings expand it."""
        settings = self.git.settings
        urls = [settings[key] for key in ("remote.origin.url",) if key in settings]
        urls += [
            key.removeprefix("url.").removesuffix(".insteadof") + url.removeprefix(short)
            for url in urls
            for key, short in settings.items()
            if key.startswith("url.") and key.endswith(".insteadof") and url.startswith(short)
        ]
        return tuple(urls)

    def snapshot(self, commit: str | None) -> Snapshot:
        """A commit's files. None is the empty tree."""
        if commit is None:
            return self._empty
        if commit not in self._snapshots:
            commit = self.resolve(commit)
        known = self._snapshots
        known[commit] = known.pop(commit) if commit in known else self._list(commit)
        if len(known) > _SNAPSHOTS_KEPT:
            del known[next(iter(known))]
        return known[commit]

    def open_other(self, directory: Path) -> Repository:
        """The clone at a directory, which is closed with this one. It may be this one."""
        other = Repository(Git(directory, is_other=True), self.memory)
        return self if other.top == self.top else self._others.setdefault(other.top, other)

    def borrow(self, other: Repository, commit: str, pin: str = "") -> Snapshot:
        """A commit's files in another clone, which every snapshot of this one can then read."""
        files = other.snapshot(commit).pinned(pin) if pin else other.snapshot(commit)
        if other is not self:
            self._objects.borrowed.update(dict.fromkeys(files.files.values(), other._objects))
            files.blobs = self._objects
        return files

    def keep(self, content: bytes) -> str:
        """The id of a new blob that snapshots can read. It is kept in memory only."""
        blob = object_id(self.algorithm, b"blob", content)
        self._objects.on_disk[blob] = lambda: content
        return blob

    def staged(self) -> Snapshot:
        """What a commit made now would hold. With no checkout, that is HEAD."""
        return self._index

    def working_tree(self) -> Snapshot:
        """What a commit would hold after `git add --all`. With no checkout, that is HEAD."""
        index = self.staged()
        if not self.has_checkout:
            return index
        return index.changed(unstaged(self.git, self.top, index, self._objects, self.algorithm))

    def history(
        self,
        tip: str,
        since: str | None = None,
        limit: int | None = None,
        oldest_first: bool = True,
    ) -> Iterator[Commit]:
        """The first-parent commits of `since..tip`, or the newest `limit` of them.

        The oldest commit of a shallow clone is left out, since what it changed is not known.
        """
        options = ["--reverse"] if oldest_first else []
        options += [] if limit is None else [f"--max-count={limit}"]
        reached = None
        for entry in self._expecting(first_parent_log(self.git, *options, *self._span(tip, since))):
            parent = entry.parents[0] if entry.parents else None
            if parent is None and self.parents(entry.id):
                continue
            if oldest_first:
                before = reached or self.snapshot(parent)
                after = reached = before.changed({c.path: c.new for c in entry.changes})
            else:
                after = reached or self.snapshot(entry.id)
                before = reached = after.changed({c.path: c.old for c in entry.changes})
            changed = frozenset(c.path for c in entry.changes if c.old != c.new)
            about = (entry.date, entry.author, entry.subject)
            yield Commit(entry.id, parent, *about, before, after, changed)

    def diffs(self, pairs: Sequence[tuple[str | None, str]]) -> list[list[FileChange]]:
        """The changes from each commit to its partner. A partial clone fetches them together."""
        found = diffs(self.git, pairs)
        self._objects.promisor.expect(
            (c.path, blob) for changes in found for c in changes for blob in (c.old, c.new)
        )
        return found

    def shallow_boundary(self, tip: str, since: str | None = None) -> str | None:
        """The commit at which `history` ends early because the clone is shallow."""
        if not self.is_shallow:
            return None
        options = ("--first-parent", "--max-parents=0")
        oldest = self.git.run("rev-list", *options, *self._span(tip, since)).strip()
        return oldest if oldest and self.parents(oldest) else None

    def messages(self, base: str | None, head: str) -> list[Message]:
        """The message of every commit in `base..head`, newest first."""
        if base == head:
            return []
        entries = log(self.git, *self._span(head, base))
        return [Message(entry.id, entry.parents, entry.message) for entry in entries]

    def lacks_commits(self, base: str, head: str) -> bool:
        """Whether the clone may be too shallow to hold all of `base..head`."""
        if base == head or not self.is_shallow:
            return False
        ends = self.git.run("rev-list", "--max-parents=0", *self._span(head, base)).split()
        return any(not self.find(parent) for end in ends for parent in self.parents(end))

    def _has_no_commits(self) -> bool:
        """Whether HEAD is a branch that does not exist yet, as opposed to one that is broken."""
        if self.git.ask("rev-parse", "--quiet", "--verify", "HEAD"):
            return False
        return bool(self.git.run("symbolic-ref", "--quiet", "HEAD", also=(1, 128)))

    @cached_property
    def _index(self) -> Snapshot:
        head = self.find("HEAD")
        if not self.has_checkout:
            return self.snapshot(head)
        return self.snapshot(head).changed(staged_changes(self.git, head, self.algorithm))

    def _list(self, commit: str) -> Snapshot:
        files: Mapping[str, str | None]
        if self._snapshots:
            other, start = next(reversed(self._snapshots.items()))
            fields = self.git.fields("diff-tree", "-r", *RAW_WITH_SUBMODULES, other, commit, "--")
            files = {change.path: change.new for change in parse_changes(fields)}
        else:
            start = self._empty
            files = parse_listing(self.git.fields("ls-tree", "-r", "-z", "--full-tree", commit))
        self._objects.promisor.expect(files.items())
        return start.changed(files)

    def _expecting(self, entries: Iterator[LogEntry]) -> Iterator[LogEntry]:
        """The entries, read ahead in a partial clone so that one fetch serves many commits."""
        promisor = self._objects.promisor
        while batch := list(islice(entries, _COMMITS_PER_FETCH if promisor.remotes else 1)):
            promisor.expect(
                (change.path, blob)
                for entry in batch
                for change in entry.changes
                for blob in (change.old, change.new)
            )
            yield from batch

    def _span(self, tip: str, since: str | None) -> list[str]:
        return span(self.resolve(tip), since and self.resolve(since))
