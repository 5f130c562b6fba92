"""Finds the files of a source, and decides whether the change moves them.

Only this repository varies in a run, and only at the branch that the change lands on.
"""

from __future__ import annotations

from prunelint.analysis.tenancy.clones import Clones, NamedClone
from prunelint.flux.sources.origin import Checkout, Wanted
from prunelint.flux.sources.refs import Ref
from prunelint.git.landing import Landing
from prunelint.manifests.identity import has_variable


class FleetSources:
    """The sources of a repository that holds its clusters' roots."""

    def __init__(self, clones: Clones, landing: Landing) -> None:
        self._clones = clones
        self._landing = landing

    def __call__(self, wanted: Wanted) -> Checkout | None:
        clones, ref, is_home = self._clones, wanted.ref, wanted.root_branch is not None
        named = clones.own if is_home else clones.of(wanted.url)
        if named is None or named.role != "own":
            return clones.checkout(named, ref) if named else None
        if ref.kind == "semver" and is_home:
            return None  # the change may be in the next release, or not
        if ref.kind == "pin" and (revision := named.revision(ref)):
            return Checkout(named.clone.repository.snapshot(revision.commit).pinned(ref.name))
        if ref.kind != "pin" and (ref.kind != "branch" or self._lands_on(ref, wanted.root_branch)):
            return Checkout(folder=named.folder, is_own=True)
        if wanted.root_directory is not None:
            # A branch that lacks the root's folder is a tenant's. Any other may be the root's.
            revision = named.revision(ref)
            files = revision and named.clone.repository.snapshot(revision.commit)
            if not files or files.is_directory(wanted.root_directory):
                return None
        return clones.checkout(named, ref)

    def __eq__(self, other: object) -> bool:
        """Compares by value, so that two checks of a repository can share their states."""
        if not isinstance(other, FleetSources) or other._clones is not self._clones:
            return False
        return other is self or other._landing.likely_branch == self._landing.likely_branch

    def __hash__(self) -> int:
        return hash(self._clones)

    def _lands_on(self, ref: Ref, root_branch: str | None) -> bool:
        usual = root_branch or self._landing.branches.default or ref.name
        return not has_variable(ref.name) and self._landing.among({ref.name, usual}) == ref.name


class TenantSources:
    """The sources of a fleet, for a change that lands on one branch of a tenant."""

    def __init__(self, clones: Clones, fleet: NamedClone, branch: str) -> None:
        self._clones = clones
        self.fleet = fleet
        self.branch = branch
        self.asked: list[Ref] = []
        """The ref of each source that was found to be this repository."""
        self.is_in_the_fleet = fleet.is_of(clones.own)
        """Whether the tenant is a branch of the fleet's own repository."""

    def __call__(self, wanted: Wanted) -> Checkout | None:
        clones, ref = self._clones, wanted.ref
        named = clones.of(wanted.url)
        if wanted.root_branch is not None and not (named and named.role == "own"):
            named = clones.own if self.is_in_the_fleet else self.fleet
        if named and named.role == "own":
            self.asked.append(ref)
            if self.moves(ref):
                return Checkout(folder=named.folder, is_own=True)
        return clones.checkout(named, ref) if named else None

    def moves(self, ref: Ref) -> bool:
        """Whether the change reaches a source at this ref, now or with its next release."""
        if branch := self.branch_of(ref):
            return branch == self.branch
        return ref.kind == "semver" and not self.is_in_the_fleet

    def branch_of(self, ref: Ref) -> str:
        """The branch of this repository that a ref follows, or "" if it follows none."""
        if not ref.of_an_artifact:
            return ref.name if ref.kind == "branch" and not has_variable(ref.name) else ""
        own = self._clones.own
        found = own.revision(ref) or own.stand_in(ref)
        return found.ref if found and found == own.clone.branch(found.ref) else ""
