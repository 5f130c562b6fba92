"""A cluster's desired state: from a recent one if possible, or else walked from its root."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from prunelint.files import Snapshot
from prunelint.flux.reuse import Basis, RecentStates, WalkInputs, updated
from prunelint.flux.walk.builder import Builder
from prunelint.flux.walk.cluster import Cluster
from prunelint.flux.walk.lookups import Lookups
from prunelint.flux.walk.passes import settings_for, walk_until_settled
from prunelint.model.objects import Key
from prunelint.model.state import LastGoodBuild, Owner, State

__all__ = ["Cluster", "basis_of", "desired_state"]


def desired_state(
    snapshot: Snapshot,
    cluster: Cluster,
    held: Mapping[Key, LastGoodBuild] | None = None,
    before: State | None = None,
) -> State:
    """Builds every owner that the cluster's root leads to, at one revision.

    `held` has the last good builds, which replace builds that fail. `before` is the state before
    the change.
    """
    recent = RecentStates(snapshot, cluster, cluster.root.directory)
    if basis := recent.basis_for(before):
        rebuild = partial(_rebuilt, basis, snapshot, cluster, held or {}, before)
        if basis := updated(basis, snapshot, rebuild):
            return recent.add(basis)
    state, inputs = _walked(snapshot, cluster, held, before)
    return recent.add(Basis(state, snapshot, inputs)) if inputs else state


def basis_of(state: State, snapshot: Snapshot, cluster: Cluster) -> Basis | None:
    """What a recent result of `desired_state` read, if later states can start from it."""
    return RecentStates(snapshot, cluster, cluster.root.directory).basis_for(state)


def _rebuilt(
    basis: Basis,
    snapshot: Snapshot,
    cluster: Cluster,
    held: Mapping[Key, LastGoodBuild],
    before: State | None,
    owners: list[Owner],
) -> tuple[list[Owner], WalkInputs]:
    """Some owners of an earlier state, built at this revision."""
    state = basis.state
    known = {key: each for key, each in basis.inputs.answers.items() if each}
    cluster, settings = cluster._replace(root=state.root), settings_for(cluster, state.installation)
    lookups = Lookups(known, before, cluster.live_objects)
    builder = Builder(snapshot, cluster, settings, held, lookups, before)
    builder.owners.update(state.owners)
    rebuilt, reads = snapshot.record(
        lambda: [builder.with_charts(builder.build(each.spec, each.parent)) for each in owners]
    )
    return rebuilt, builder.inputs(reads)


def _walked(
    snapshot: Snapshot,
    cluster: Cluster,
    held: Mapping[Key, LastGoodBuild] | None,
    before: State | None,
) -> tuple[State, WalkInputs | None]:
    """The state, built from its root, and its inputs if it can be the basis of another."""
    (state, builder), reads = snapshot.record(
        lambda: walk_until_settled(snapshot, cluster, held, before)
    )
    if builder and not before and builder.is_reusable():
        return state, builder.inputs(reads)
    return state, None
