"""This repository as a tenant: which of the fleet's clusters follow it, and at which refs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from prunelint.analysis.tenancy.clones import Clones, NamedClone
from prunelint.analysis.tenancy.fleet import FleetRoot
from prunelint.analysis.tenancy.sources import TenantSources
from prunelint.config.settings import ClusterSettings
from prunelint.files import Snapshot
from prunelint.flux.desired_state import Cluster, desired_state
from prunelint.flux.sources.origin import Origin
from prunelint.flux.sources.refs import Ref
from prunelint.git.landing import Landing
from prunelint.model.kinds import OwnerKind
from prunelint.model.state import Owner, State


class Tenancy(NamedTuple):
    """The fleet's roots that lead to this repository, and what they follow of it."""

    sources: TenantSources
    roots: Mapping[str, FleetRoot]
    refs: frozenset[Ref]
    hidden: int
    """How many Kustomizations of the fleet's own do not build, and so may hide a tenant."""


def find_tenancy(
    clones: Clones,
    fleet: NamedClone,
    roots: Iterable[FleetRoot],
    settings_of: Callable[[FleetRoot, Snapshot], ClusterSettings],
    landing: Landing,
    others: Collection[str] = (),
) -> Tenancy:
    """Builds each root to see whether it asks for this repository, and at which refs.

    `others` are branches that the change may land on, although no tenant follows them.
    """
    # With the likely branch, these builds are the ones that the check itself goes on to need.
    sources, files = TenantSources(clones, fleet, landing.likely_branch), landing.files()
    leading, hidden = {}, 0
    for each in roots:
        origin, earlier = Origin(clones.own.urls, sources, each.fleet), len(sources.asked)
        state = desired_state(files, Cluster(each.root, settings_of(each, files), origin))
        if len(sources.asked) > earlier or any(map(builds_from_here, state.owners.values())):
            leading[each.root.directory] = each
        hidden += _not_built(state)
    refs = frozenset(sources.asked)
    branches = {*map(sources.branch_of, refs), *others} - {""}
    if branches and (branch := landing.among(branches)) != sources.branch:
        sources = TenantSources(clones, fleet, branch)
    return Tenancy(sources, leading, refs, hidden)


def builds_from_here(owner: Owner) -> bool:
    """Whether a Kustomization's files are, or may be, from the revisions that are compared."""
    return owner.kind is OwnerKind.KUSTOMIZATION and "" in owner.pins


def _not_built(state: State) -> int:
    return sum(
        bool(owner.failure or owner.inventory.unbuilt)
        for owner in state.owners.values()
        if owner.pins
    )
