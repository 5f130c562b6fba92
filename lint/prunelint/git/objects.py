"""Reads objects through one `git cat-file --batch`."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from prunelint import limits
from prunelint.errors import InputError
from prunelint.files import SUBMODULE, SYMLINK, FileTooLarge
from prunelint.git.command import OFFLINE, Git, GitFailed, Stream, encode
from prunelint.git.partial import Promisor

# So many requests fit the smallest pipe, so writing them never waits for answers to be read.
_REQUESTS_AT_ONCE = 60
_BYTES_AHEAD = 8 * 2**20


class GitObject(NamedTuple):
    """An object in Git's database: its id and its content."""

    id: str
    content: bytes | None
    """None if it is over the size limit."""


class Objects:
    """Reads a repository's blobs. It keeps the latest of those prefetched, up to a bound."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._stream: Stream | None = None
        self._ahead: OrderedDict[str, bytes] = OrderedDict()
        self._bytes_ahead = 0
        self.on_disk: dict[str, Callable[[], bytes]] = {}
        """How to read the blobs that only the working tree or a merge in memory has."""
        self.borrowed: dict[str, Objects] = {}
        """The blobs of other clones, each with its store. An id is the same content in any."""

    @cached_property
    def promisor(self) -> Promisor:
        return Promisor(self._git)

    def look_up(self, name: str) -> GitObject | None:
        """The object that a revision names. It is never fetched."""
        if any(character < " " for character in name):
            return None
        try:
            return self._request([name])[0]
        except GitFailed as failure:
            # Git gives up on some names, such as `@{upstream}` where there is none.
            if failure.complaint and ("@{" in name or ":" in name):
                return None
            raise

    def read(self, blob: str) -> bytes:
        if blob in self._ahead:
            return self._ahead[blob]  # kept, since what is searched first is often parsed later
        if blob in self.on_disk:
            return self.on_disk[blob]()
        if blob in self.borrowed:
            return self.borrowed[blob].read(blob)
        self.promisor.ensure([blob])
        found = self._request([blob])[0]
        if found is None:
            raise InputError(
                f"The repository lacks the blob {blob}.",
                "Run `git fsck` to see what is damaged, or clone it again.",
            )
        if found.content is None:
            raise FileTooLarge(blob)
        return found.content

    def prefetch(self, blobs: Iterable[str]) -> None:
        wanted = [
            blob
            for blob in dict.fromkeys(blobs)
            if not (blob in self._ahead or blob in self.on_disk or blob in (SYMLINK, SUBMODULE))
        ]
        for lender in {self.borrowed[blob] for blob in wanted if blob in self.borrowed}:
            lender.prefetch([blob for blob in wanted if self.borrowed.get(blob) is lender])
        wanted = [blob for blob in wanted if blob not in self.borrowed]
        self.promisor.ensure(wanted)
        room = _BYTES_AHEAD
        for start in range(0, len(wanted), _REQUESTS_AT_ONCE):
            answers = self._request(wanted[start : start + _REQUESTS_AT_ONCE], room)
            for found in answers:
                if found and found.content is not None:
                    self._ahead[found.id] = found.content
                    self._bytes_ahead += len(found.content)
                    room -= len(found.content)
            if answers[-1] and answers[-1].content is None:
                break  # the rest is read when it is asked for
        while self._bytes_ahead > _BYTES_AHEAD:
            self._bytes_ahead -= len(self._ahead.popitem(last=False)[1])

    def close(self) -> None:
        if self._stream:
            self._git.stop(self._stream)
        self._stream = None

    def _request(self, names: Sequence[str], room: int | None = None) -> list[GitObject | None]:
        """The answers, in order. They end with the first object that there is no room for."""
        room = limits.FILE_BYTES if room is None else min(room, limits.FILE_BYTES)
        stream = self._stream = self._stream or self._git.start("cat-file", "--batch", env=OFFLINE)
        answers: list[GitObject | None] = []
        try:
            stream.stdin.write(encode("\n".join(names) + "\n"))
            stream.stdin.flush()
            for _ in names:
                header = stream.stdout.readline()
                if header.endswith((b" missing\n", b" ambiguous\n", b" submodule\n")):
                    answers.append(None)
                    continue
                name, _, digits = header.decode().split()
                size = int(digits)
                if size > room:
                    self.close()  # quicker than reading past it
                    return [*answers, GitObject(name, None)]
                room -= size
                answers.append(GitObject(name, stream.stdout.read(size)))
                if stream.stdout.read(1) != b"\n":
                    raise EOFError
        except (OSError, ValueError, EOFError):
            self.close()
            raise stream.failure() from None
        return answers
