"""Decides which repository holds the roots, and says what else a run has read."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from prunelint.analysis.tenancy.clones import Clones, NamedClone
from prunelint.analysis.tenancy.fleet import FleetRoot, fleet_roots, tenant_branches
from prunelint.analysis.tenancy.sources import FleetSources
from prunelint.config.load import load_facts
from prunelint.config.settings import ClusterSettings, Settings
from prunelint.errors import InputError
from prunelint.files import Snapshot, T, clean
from prunelint.flux.roots.find import find_roots
from prunelint.flux.sources.origin import Origin
from prunelint.git.followed import Refs
from prunelint.git.landing import Landing
from prunelint.git.repository import Repository
from prunelint.model.root import Root
from prunelint.records.check import RepositoryRecord
from prunelint.words import count, listing

if TYPE_CHECKING:
    from prunelint.analysis.releases.charts import Charts
    from prunelint.analysis.tenancy.privacy import Privacy
    from prunelint.analysis.tenancy.team import Tenancy
    from prunelint.model.state import State

_NAMED = 10


class Selection(NamedTuple):
    """The clusters and clones chosen on the command line, and the settings that it overrides."""

    paths: tuple[str, ...] = ()
    overrides: ClusterSettings = ClusterSettings()
    charts: Charts | None = None
    """What renders Helm releases, with `--charts`."""
    clones: Sequence[str] = ()
    """The values of `--clone`."""
    fleet: str | None = None


class Repositories:
    """This repository, and the others that the user names."""

    def __init__(
        self, repository: Repository, selection: Selection, landing: Landing | None = None
    ) -> None:
        self._repository = repository
        self._selection = selection
        self._landing = landing or Landing(repository)
        self._clones = repository.memory.get(
            (Clones, repository, *selection.clones), lambda: Clones(repository, selection.clones)
        )
        self._own = self._clones.own
        self._fleet = self._clones.fleet(selection.fleet) if selection.fleet else None
        self._origin = Origin(self._own.urls, FleetSources(self._clones, self._landing))

    @cached_property
    def tenancy(self) -> Tenancy | None:
        """This repository as a tenant. None if the roots are in the compared revisions."""
        fleet = self._fleet or self._own._replace(role="fleet")
        if fleet.is_of(self._own):
            return self._on_a_tenant_branch(fleet)
        found = self._find_tenancy(fleet)
        if not found.roots:
            raise self._no_tenant(fleet, found.hidden)
        return found

    @property
    def is_private(self) -> bool:
        """Whether the report is a team's, and so must keep the rest of the fleet to itself."""
        return bool(self._fleet and self.tenancy)

    @property
    def reads_others(self) -> bool:
        """Whether files that this repository never names may reach a build."""
        return bool(self._clones.given or self.tenancy)

    def origin(self, root: Root) -> Origin:
        """What the builds of a root may read."""
        if not self.tenancy:
            return self._origin
        fleet = self.tenancy.roots[root.directory].fleet
        return Origin(self._own.urls, self.tenancy.sources, fleet)

    def followed(self, snapshot: Snapshot) -> Refs:
        """The branches and tags of this repository that Flux follows."""
        if not self.tenancy:
            roots = find_roots(snapshot, self._own.urls)
            return Refs({root.branch for root in roots} - {""}, {r.tags for r in roots} - {""})
        sources, refs = self.tenancy.sources, self.tenancy.refs
        moved = [ref for ref in refs if sources.moves(ref)]
        branches = set(map(sources.branch_of, moved)) - {""}
        ranges = {ref.name for ref in moved if not sources.branch_of(ref)}
        return Refs(branches, ranges, sources.branch if sources.is_in_the_fleet else None)

    def records(self) -> tuple[RepositoryRecord, ...]:
        """The commits that were read beside the change's own."""
        moving = ("own", self.tenancy.sources.branch) if self.tenancy else None
        return tuple(sorted(each for each in self._clones.read if (each.role, each.ref) != moving))

    def notices(self, over_history: bool = False) -> Iterator[str]:
        """Notices of what was read, and of what was not."""
        if read := [f"{each.id[:-1]}, {each.date})" for each in self.records()]:
            then = " That stands for older commits too, when it may have differed." * over_history
            yield f"Also read, as last fetched: {listing(read, _NAMED)}.{then}"
        yield from self._clones.notices()
        if tenancy := self.tenancy:
            still = sorted({ref.label for ref in tenancy.refs if not tenancy.sources.moves(ref)})
            if still and not tenancy.sources.is_in_the_fleet:
                yield f"The fleet follows {listing(still)}, which a change here does not move."

    def shown(self, report: T, states: Collection[State]) -> T:
        """A command's report, less what a team's must not show of these states."""
        privacy = self.privacy(states)
        return privacy.applied_to(report) if privacy else report

    def privacy(self, states: Collection[State]) -> Privacy | None:
        """What a team's report leaves out of these states. None for any other report."""
        if not (self.is_private and self.tenancy):
            return None
        from prunelint.analysis.tenancy.privacy import Privacy

        is_apart = not self.tenancy.sources.is_in_the_fleet

        def is_ours(url: str) -> bool:
            return is_apart and (self._clones.of(url) or self._fleet or self._own).role == "own"

        return Privacy(states, is_ours, self._clones)

    def _on_a_tenant_branch(self, fleet: NamedClone) -> Tenancy | None:
        """The tenancy, if the change lands on a branch of the fleet's that no root follows."""
        start, urls, landing = self._landing.files(), self._own.urls, self._landing
        if roots := [root for root in find_roots(start, urls) if root.is_declared]:
            tenants = tenant_branches(start, [*urls, *(root.url for root in roots)])
        elif roots := self._roots_on_the_default_branch(fleet, start):
            tenants = landing.branches.names  # a patch or a variable may name any
        else:
            return None
        followed = {root.branch for root in roots}
        # `--cluster` may name a folder of the tenant's own, as a root.
        is_elsewhere = set(map(clean, self._selection.paths)) - {root.directory for root in roots}
        if tenants <= followed or is_elsewhere:
            return None
        # The default branch is where the roots are edited, whichever branch they follow.
        followed = {*followed, landing.branches.default or ""} - {""}
        if landing.among(tenants | followed) in followed:
            return None
        found = self._find_tenancy(fleet, followed)
        return found if found.roots and found.sources.branch not in followed else None

    def _roots_on_the_default_branch(self, fleet: NamedClone, start: Snapshot) -> list[Root]:
        """The default branch's roots, if `start` has none and a source is this repository."""
        default, urls = fleet.clone.default(), self._own.urls
        files = default and self._repository.borrow(fleet.clone.repository, default.commit)
        if not (files and tenant_branches(files, urls)):
            return []
        roots = find_roots(files, urls, _facts(files).declared_roots(files))
        is_here = any(
            start.blob(root.place.path) if root.place else start.is_directory(root.directory)
            for root in roots
        )
        return [] if is_here else roots

    def _find_tenancy(self, fleet: NamedClone, others: Collection[str] = ()) -> Tenancy:
        from prunelint.analysis.tenancy.team import find_tenancy

        roots = fleet_roots(self._clones, fleet, self._selection.paths)
        return find_tenancy(self._clones, fleet, roots, self._settings, self._landing, others)

    def _settings(self, each: FleetRoot, files: Snapshot) -> ClusterSettings:
        own = _facts(files).for_cluster(each.root.name)
        return self._selection.overrides.over(each.facts).over(own)

    def _no_tenant(self, fleet: NamedClone, hidden: int) -> InputError:
        which = f"is {self._own.name}" if self._own.urls else "is this clone, which has no `origin`"
        doubt = f" {count(hidden, 'Kustomization')} there cannot be built, and may hide it."
        return InputError(
            f"--fleet: no source that {fleet.name} builds from {which}.{doubt * bool(hidden)}",
            "Fetch that clone. If the source has another URL, such as a mirror's or an OCI "
            "artifact's, say so: `--clone URL=.`",
        )


def _facts(files: Snapshot) -> Settings:
    with suppress(InputError):  # the command reports that, if the file is the newest
        return load_facts(files)
    return Settings()
