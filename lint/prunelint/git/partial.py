"""Gets the blobs that a partial clone lacks, in batches: Git would make a round trip for each."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from prunelint.errors import InputError
from prunelint.files import SUBMODULE, SYMLINK
from prunelint.git.command import Git, GitFailed

_LIKELY_READ = (".yaml", ".yml", ".env", "Kustomization", ".sourceignore", ".prunelint")
_MOST_REMEMBERED = 50_000


class Promisor:
    """Fetches missing blobs from a partial clone's promisor remotes. A full clone has none."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self.remotes = [
            key.removeprefix("remote.").removesuffix(".promisor")
            for key in git.settings
            if key.startswith("remote.") and key.endswith(".promisor") and git.is_on(key)
        ]
        if not self.remotes and (remote := git.settings.get("extensions.partialclone")):
            self.remotes = [remote]
        self._present: set[str] = set()
        self._absent: set[str] = set()
        self._expected: set[str] = set()

    def expect(self, files: Iterable[tuple[str, str | None]]) -> None:
        """Adds to the next fetch those of these files that builds usually read."""
        if self.remotes:
            self._expected.update(
                blob
                for path, blob in files
                if blob and blob not in (SYMLINK, SUBMODULE) and path.endswith(_LIKELY_READ)
            )

    def ensure(self, blobs: Collection[str]) -> None:
        """Fetches any of these blobs that the clone lacks, along with the expected ones."""
        if not self.remotes or self._present.issuperset(blobs):
            return
        if len(self._present) > _MOST_REMEMBERED:
            self._present.clear()
        self._sort(self._expected.union(blobs) - self._present - self._absent)
        self._expected.clear()
        if not self._absent.isdisjoint(blobs):
            self._fetch()

    def _sort(self, blobs: set[str]) -> None:
        """Sorts blobs into present and absent. Asking `cat-file` would fetch them."""
        options = ("--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing")
        found = self._git.run("rev-list", *options, "--stdin", stdin=_lines(blobs)).split()
        self._present.update(found)
        self._absent.update(blobs.difference(found))

    def _fetch(self) -> None:
        if self._git.is_other:
            raise InputError(
                f"{self._git.directory} is a partial clone that lacks files, and prunelint "
                "fetches nothing for another repository.",
                "Clone it without --filter, and without `sparse-checkout` in actions/checkout.",
            )
        complaint = ""
        for remote in self.remotes:
            try:
                self._git.run(
                    *("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--stdin"),
                    *("--recurse-submodules=no", "--filter=blob:none", "--", remote),
                    stdin=_lines(self._absent),
                    env=self._git.overriding({"fetch.negotiationAlgorithm": "noop"}),
                )
            except GitFailed as failure:
                complaint = failure.complaint
            else:
                self._present |= self._absent
                self._absent.clear()
                return
        raise InputError(
            f"This partial clone lacks files that Git could not fetch: {complaint}",
            f"Make the remote {self.remotes[0]} reachable, or clone without --filter.",
        )


def _lines(blobs: Iterable[str]) -> bytes:
    return "".join(f"{blob}\n" for blob in blobs).encode()
