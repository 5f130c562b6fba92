"""A cluster's desired state: its Kustomizations, and what each one holds."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from prunelint.flux.installation import Installation
from prunelint.flux.inventory import Inventory
from prunelint.flux.kinds import Definition, HelmRelease, Kustomization, Release
from prunelint.flux.objects import Declared, Key
from prunelint.flux.releases import Releases
from prunelint.flux.root import Root
from prunelint.flux.unbuilt import Unbuilt
from prunelint.kustomize.result import Failure


class Held(NamedTuple):
    """The inventory of an earlier, good build."""

    inventory: Inventory
    commit: str | None


class Owner(NamedTuple):
    spec: Kustomization
    parent: Key | None
    inventory: Inventory
    """What it holds. If its build fails, that is its last good build."""
    failure: Failure | None = None
    rejected: Inventory | None = None
    """A build that the API server refuses."""
    built_at: str | None = None
    """The commit of the last good build."""
    charts: tuple[Unbuilt, ...] = ()
    at_former_path: Inventory | None = None
    """What its former path now builds, which it may apply before it learns of the new one."""
    withdrawn: frozenset[Key] = frozenset()
    """Of what it holds while its build fails, that which the change takes out of the files."""

    @property
    def key(self) -> Key:
        return self.spec.key

    @property
    def objects(self) -> Mapping[Key, Declared]:
        return self.inventory.objects

    @property
    def unbuilt(self) -> tuple[Unbuilt, ...]:
        return self.inventory.unbuilt + self.charts


class State:
    def __init__(
        self,
        root: Root,
        owners: Mapping[Key, Owner],
        installation: Installation,
        kubernetes: Releases,
        files: Mapping[str, str],
        served: Mapping[str, frozenset[str]] | None = None,
    ) -> None:
        self.root = root
        self.owners = owners
        """The root first, and every parent before its children."""
        self.installation = installation
        self.kubernetes = kubernetes
        self.files = files
        self.served = served or {}
        """The kinds that the cluster itself says it serves, by API version."""

    def with_owners(self, owners: Iterable[Owner]) -> State:
        by_key = {owner.key: owner for owner in owners}
        return State(self.root, by_key, self.installation, self.kubernetes, self.files, self.served)

    @property
    def flux(self) -> Releases:
        return self.installation.flux

    @property
    def top(self) -> Owner:
        return next(iter(self.owners.values()))

    @cached_property
    def objects(self) -> Mapping[Key, Declared]:
        return _merged(owner.objects for owner in self.owners.values())

    @cached_property
    def providers(self) -> Mapping[Key, Declared]:
        """Each object, and each that a controller makes, with what declares it."""
        made = _merged(owner.inventory.made for owner in self.owners.values())
        return {**made, **self.objects}

    @cached_property
    def holders(self) -> Mapping[Key, list[Owner]]:
        holders: dict[Key, list[Owner]] = {}
        for owner in self.owners.values():
            for key in owner.objects:
                holders.setdefault(key, []).append(owner)
        return holders

    @cached_property
    def builders(self) -> Mapping[tuple[str, str], list[Owner]]:
        """Who has each part that is not built, by its kind and subject."""
        builders: dict[tuple[str, str], list[Owner]] = {}
        for owner in self.owners.values():
            for part in owner.unbuilt:
                builders.setdefault(part[:2], []).append(owner)
        return builders

    @cached_property
    def releases(self) -> Mapping[Key, HelmRelease]:
        inventories = (owner.inventory for owner in self.owners.values())
        return {found.key: found for each in inventories for found in each.releases}

    @cached_property
    def helm_releases(self) -> frozenset[Release]:
        """As Helm knows them."""
        return frozenset(each.release for each in self.releases.values())

    @cached_property
    def generators(self) -> frozenset[Hashable]:
        return frozenset(filter(None, (item.generator for item in self.objects.values())))

    @cached_property
    def definitions(self) -> Mapping[tuple[str, tuple[str, str]], Definition]:
        """By target and the kind that they define."""
        return {
            (found.declared.key.target, found.kind): found
            for owner in self.owners.values()
            for found in owner.inventory.definitions
        }

    def lineage(self, owner: Owner) -> Iterator[Owner]:
        """An owner, its parent, and so on up to the root."""
        yield owner
        while owner.parent is not None:
            owner = self.owners[owner.parent]
            yield owner


def with_common_scopes(*states: State) -> list[State]:
    """The states, with each custom kind scoped as a CRD in any of them says."""
    scopes = {
        kind: definition.is_cluster_scoped
        for state in reversed(states)
        for (_, kind), definition in state.definitions.items()
    }
    return [
        state.with_owners(
            owner if inventory is owner.inventory else owner._replace(inventory=inventory)
            for owner in state.owners.values()
            for inventory in [owner.inventory.scoped(scopes)]
        )
        if scopes
        else state
        for state in states
    ]


def _merged(mappings: Iterable[Mapping[Key, Declared]]) -> dict[Key, Declared]:
    merged: dict[Key, Declared] = {}
    for each in mappings:
        merged.update(each)
    return merged
