"""Brings a desired state to another revision by rebuilding only the owners that read a change.

That works while a change stays inside those owners. If one gains or loses an object, or edits
something that another build looked up, the cluster is walked again from its root.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import copy
from typing import NamedTuple

from prunelint.files import Snapshot
from prunelint.model.objects import Declared, Key
from prunelint.model.state import Owner, State
from prunelint.reads import Reads

_BASES_KEPT = 4

Answers = Mapping[Key, Declared | None]
"""The objects that builds looked up, such as sources and variables. None for a missing one."""


class WalkInputs(NamedTuple):
    """What a walk over a cluster read."""

    shared: Reads
    """The reads that any owner may depend on, such as those of the root and of ignore files."""
    own: Mapping[Key, Reads]
    """The reads of each owner that can be rebuilt alone."""
    answers: Answers


class Basis(NamedTuple):
    """A desired state, with its revision and the inputs that decided it."""

    state: State
    snapshot: Snapshot
    inputs: WalkInputs


class RecentStates:
    """The bases of the latest states of a cluster, which are kept in a snapshot's memory."""

    def __init__(self, snapshot: Snapshot, cluster: object, name: str) -> None:
        """`cluster` holds every input of the state but the files, and is compared by equality."""
        self._cluster = cluster
        self._kept: list[tuple[object, Basis]] = snapshot.memory.get(
            (RecentStates, snapshot.identity, name), list
        )

    def basis_for(self, before: State | None) -> Basis | None:
        """The basis of `before`, if it has one. Without a `before`, the latest."""
        for cluster, basis in self._kept:
            if cluster == self._cluster and (before is None or _is_same(basis.state, before)):
                return basis
        return None

    def add(self, basis: Basis) -> State:
        """Keeps a basis, and returns a copy of its state, which the caller may alter."""
        self._kept[:] = [(self._cluster, basis), *self._kept[: _BASES_KEPT - 1]]
        return copy(basis.state)


Rebuild = Callable[[list[Owner]], tuple[list[Owner], WalkInputs]]
"""Builds owners of a basis again at the new revision, with the answers of the basis."""


def updated(basis: Basis, snapshot: Snapshot, rebuild: Rebuild) -> Basis | None:
    """The basis at another revision, or None if that takes a walk from the root."""
    state, inputs = basis.state, basis.inputs
    is_changed = snapshot.changes_since(basis.snapshot).touch
    if is_changed(inputs.shared):
        return None
    # What a failing owner holds comes from history, not from these files.
    outdated = [
        owner
        for key, reads in inputs.own.items()
        if (owner := state.owners[key]).failure or is_changed(reads)
    ]
    if not outdated:
        return Basis(state.at(snapshot.files, state.owners), snapshot, inputs)
    rebuilt, read = rebuild(outdated)
    if not read.answers.keys() <= inputs.answers.keys():
        return None
    for old, new in zip(outdated, rebuilt, strict=True):
        if _outward(old, inputs.answers) != _outward(new, inputs.answers):
            return None
    owners = {**state.owners, **{owner.key: owner for owner in rebuilt}}
    inputs = WalkInputs(inputs.shared.plus(read.shared), {**inputs.own, **read.own}, inputs.answers)
    return Basis(state.at(snapshot.files, owners), snapshot, inputs)


def _is_same(one: State, other: State) -> bool:
    return one.owners is other.owners and one.installation is other.installation


def _outward(owner: Owner, answers: Answers) -> object:
    """The parts of an owner that the rest of the walk can depend on."""
    inventory = owner.inventory
    objects, made = inventory.objects, inventory.made
    return (
        (bool(owner.failure), bool(inventory.unbuilt), inventory.is_unreliable),
        (objects.keys(), made.keys()),
        {
            key: (objects.get(key), made.get(key))
            for key in answers
            if key in objects or key in made
        },
        # Any other field counts, so that a new one is safe until it is listed here.
        inventory._replace(objects={}, made={}, helm_releases=(), definitions=(), unbuilt=()),
    )
