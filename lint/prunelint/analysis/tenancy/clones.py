"""The clones that a run may read, and the revision of one that each source stands for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from prunelint.errors import InputError
from prunelint.files import Snapshot
from prunelint.flux.sources.origin import Checkout
from prunelint.flux.sources.refs import Ref
from prunelint.git.clones import Clone, Revision, no_clone, open_clone
from prunelint.git.repository import Repository
from prunelint.git.tag_ranges import TAGS
from prunelint.manifests.identity import has_variable
from prunelint.model.elsewhere import Elsewhere, Role
from prunelint.records.check import RepositoryRecord
from prunelint.semver import parse_version
from prunelint.urls import repository_of, without_credentials
from prunelint.words import listing

_NAMED = 10


class NamedClone(NamedTuple):
    """A clone, or a folder of it, with the URLs that stand for it."""

    clone: Clone
    role: Role
    urls: tuple[str, ...]
    folder: str = ""

    @property
    def name(self) -> str:
        """Its repository as `host/path` or, without an `origin`, as it was named."""
        urls = self.clone.repository.origin_urls()[::-1] or self.urls
        if urls:
            return repository_of(without_credentials(urls[0])).strip("/")
        return "this repository" if self.role == "own" else self.clone.repository.top.name

    def is_of(self, other: NamedClone) -> bool:
        """Whether both are clones of one repository."""
        known = set(map(repository_of, other.urls))
        is_same = self.clone.repository is other.clone.repository
        return is_same or not known.isdisjoint(map(repository_of, self.urls))

    def revision(self, ref: Ref) -> Revision | None:
        """The commit that a source at this ref has, if the clone shows it."""
        clone = self.clone
        if has_variable(ref.name) or ref.kind == "digest":
            return None
        if ref.kind != "tag":
            finders = {"branch": clone.branch, "pin": clone.pinned, "semver": clone.highest}
            return finders[ref.kind](ref.name)
        # An artifact is mostly tagged as its commit or its branch is.
        tagged = clone.pinned(TAGS + ref.name) or clone.pinned(f"{TAGS}v{ref.name}")
        return tagged or clone.branch(ref.name) or clone.pinned(ref.name)

    def stand_in(self, ref: Ref) -> Revision | None:
        """The default branch, for an artifact whose tag is not one of Git's.

        Where Git has tags for releases, or may have, a release that is not among them is unknown.
        """
        is_a_release = ref.kind != "tag" or parse_version(ref.name)
        if not ref.of_an_artifact or has_variable(ref.name):
            return None
        return None if is_a_release and self.clone.may_tag_releases() else self.clone.default()


class Clones:
    """The clones by URL, this one included, with the commits that were read from them."""

    def __init__(self, repository: Repository, named: Sequence[str]) -> None:
        """`named` has the values of `--clone`."""
        self._repository = repository
        self.own = NamedClone(Clone(repository), "own", repository.origin_urls())
        self.given = [self._open(value) for value in named]
        # A second clone of this repository would hide the change.
        self._by_url = {repository_of(url): self.own for url in self.own.urls}
        for each in self.given:
            for url in each.urls:
                other = self._by_url.setdefault(repository_of(url), each)
                if other is not self.own and _folder(other) != _folder(each):
                    cause = f"--clone names two folders for {without_credentials(url)}."
                    raise InputError(cause, "Give one of them.")
        self.read: dict[RepositoryRecord, Snapshot] = {}
        self._asked: set[str] = set()
        self.lacking: set[str] = set()
        self._guessed: set[str] = set()
        self._checkouts: dict[tuple[NamedClone, Ref], Checkout] = {}

    def of(self, url: str) -> NamedClone | None:
        self._asked.add(name := repository_of(url))
        return self._by_url.get(name)

    def checkout(self, named: NamedClone, ref: Ref) -> Checkout:
        """A clone's files at a ref. They are the same at both ends of a change."""
        if (named, ref) not in self._checkouts:
            found = self._checkout(named, ref)._replace(is_own=named.role == "own")
            self._checkouts[named, ref] = found
        return self._checkouts[named, ref]

    def files(self, named: NamedClone, revision: Revision) -> Snapshot:
        """A commit's files, which count as read."""
        ref = revision.ref[:12] if revision.commit.startswith(revision.ref) else revision.ref
        about = named.role, named.name, ref, revision.commit, named.clone.date(revision.commit)
        pin = Elsewhere.of(*about)
        files = self._repository.borrow(named.clone.repository, revision.commit, pin)
        return self.read.setdefault(RepositoryRecord(str(pin), *about), files)

    def fleet(self, directory: str) -> NamedClone:
        """The clone that `--fleet` names."""
        repository, folder = open_clone(self._repository, "--fleet", directory)
        if folder:
            raise no_clone("--fleet", directory)
        return NamedClone(Clone(repository), "fleet", repository.origin_urls())

    def notices(self) -> Iterator[str]:
        """Notices of refs that were not found, and of clones that no source names."""
        if self.lacking:
            yield f"Not built: {listing(sorted(self.lacking), _NAMED)}."
        if self._guessed:
            yield (
                f"The default branch stands for the artifact of {listing(sorted(self._guessed))}, "
                "whose version is no tag in Git."
            )
        for named in self.given:
            if self._asked.isdisjoint(map(repository_of, named.urls)):
                url = without_credentials(named.urls[0])
                yield f"No Kustomization builds from {url}, so its clone was not read."

    def _checkout(self, named: NamedClone, ref: Ref) -> Checkout:
        if revision := named.revision(ref):
            return Checkout(self.files(named, revision), named.folder)
        if revision := named.stand_in(ref):
            self._guessed.add(named.name)
            return Checkout(self.files(named, revision), named.folder)
        if named.role == "own":
            return Checkout(lacks=f"this repository at {ref.label}, which this clone lacks")
        lacks = f"{named.name} at {ref.label}, which its clone lacks"
        if named.role == "clone":  # another branch of the fleet is another tenant
            self.lacking.add(lacks)
        return Checkout(lacks=lacks)

    def _open(self, value: str) -> NamedClone:
        url, equals, directory = value.partition("=")
        if not equals or Path(value).is_dir():
            url, directory = "", value
        if not directory:
            raise InputError("--clone needs a folder.", "Write `--clone DIR` or `--clone URL=DIR`.")
        if "://" in directory:
            raise no_clone("--clone", without_credentials(directory))
        repository, folder = open_clone(self._repository, "--clone", directory)
        # Only an artifact is made from a folder. Any other is more likely a checkout that failed.
        if folder and not url.startswith("oci://"):
            raise no_clone("--clone", directory)
        urls = (url,) if url else repository.origin_urls()
        if not urls:
            raise InputError(
                f"--clone: {directory} has no `origin` to say which repository it is.",
                f"Give the source's URL too: `--clone URL={directory}`.",
            )
        is_own = repository is self._repository
        clone = self.own.clone if is_own else Clone(repository)
        if folder and not Path(directory).is_dir():
            default = clone.default()
            if not (default and repository.snapshot(default.commit).is_directory(folder)):
                raise no_clone("--clone", directory)
        return NamedClone(clone, "own" if is_own else "clone", urls, folder)


def _folder(named: NamedClone) -> Path:
    return named.clone.repository.top / named.folder
