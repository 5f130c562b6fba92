"""A cluster's desired state: its owners, and the inventory of each."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Literal, NamedTuple

from prunelint.config.settings import ClusterSettings
from prunelint.kustomize.failures import Failure
from prunelint.manifests.place import Place
from prunelint.model.helm_release import HelmRelease, ReleaseId
from prunelint.model.holders import data_lost_with
from prunelint.model.installation import Installation
from prunelint.model.inventory import Inventory
from prunelint.model.kinds import Definition, OwnerKind, OwnerSpec
from prunelint.model.objects import Declared, Key
from prunelint.model.root import Root
from prunelint.model.scopes import is_cluster_scoped
from prunelint.model.unbuilt import Unbuilt
from prunelint.model.versions import VersionRange


class LastGoodBuild(NamedTuple):
    """The inventory and commit of an owner's last build that succeeded."""

    inventory: Inventory
    commit: str | None


class StaleBuild(NamedTuple):
    """A build of the new files with inputs that the change replaces."""

    spec: OwnerSpec
    has_old_spec: bool
    ahead_of: tuple[tuple[Key, Key], ...]
    """Pairs of owners. It happens only if each first starts before the second has applied."""
    inventory: Inventory


class Omission(NamedTuple):
    """An edit that takes a manifest out of a build without removing it or its entry."""

    kind: Literal["new-file", "unread-entry", "ignore-rule"]
    place: Place


class Owner(NamedTuple):
    """Something that applies and prunes objects, such as a Kustomization, with its inventory."""

    spec: OwnerSpec
    parent: Key | None
    inventory: Inventory
    """The objects that it applies. If its build fails, those of its last good build."""
    failure: Failure | None = None
    rejected: Inventory | None = None
    """The inventory of a build that succeeds but cannot be applied."""
    built_at: str | None = None
    """The commit of the last good build."""
    charts: tuple[Unbuilt, ...] = ()
    withdrawn: frozenset[Key] = frozenset()
    """Objects of the last good build whose manifests this change removes."""
    used: frozenset[str] = frozenset()
    """The repository's files that its build took as input, up to the failure if it fails."""
    left_out: Mapping[Key, Omission] = {}
    """Objects that leave its build in this change although nobody removed them."""
    pins: frozenset[str] = frozenset([""])
    """The revisions that its files are from: "" for the one being built, none if not known."""

    @property
    def key(self) -> Key:
        return self.spec.key

    @property
    def kind(self) -> OwnerKind:
        return self.spec.kind

    @property
    def objects(self) -> Mapping[Key, Declared]:
        return self.inventory.objects

    @property
    def unbuilt(self) -> tuple[Unbuilt, ...]:
        return self.inventory.unbuilt + self.charts


class State:
    """One cluster's desired state at one revision: every owner, and indexes of their objects."""

    def __init__(
        self,
        root: Root,
        owners: Mapping[Key, Owner],
        installation: Installation,
        kubernetes: VersionRange,
        files: Mapping[str, str],
        served: Mapping[str, frozenset[str]] | None = None,
        stale: Mapping[Key, tuple[StaleBuild, ...]] | None = None,
        settings: ClusterSettings | None = None,
    ) -> None:
        self.root = root
        self.owners = owners
        """The root first, and every parent before its children."""
        self.installation = installation
        self.kubernetes = kubernetes
        self.files = files
        self.served = served or {}
        """The kinds that the cluster itself says it serves, by API version."""
        self.stale = stale or {}
        """What the previous state's owners may build before their inputs are updated."""
        self.settings = settings or ClusterSettings()

    def with_owners(self, owners: Iterable[Owner]) -> State:
        by_key = {owner.key: owner for owner in owners}
        return State(
            self.root,
            by_key,
            self.installation,
            self.kubernetes,
            self.files,
            self.served,
            self.stale,
            self.settings,
        )

    def at(self, files: Mapping[str, str], owners: Mapping[Key, Owner]) -> State:
        """This cluster at another revision, where only what these owners apply is different."""
        return State(
            self.root, owners, self.installation, self.kubernetes, files, settings=self.settings
        )

    def data_lost_with(self, item: Declared) -> str:
        """The evidence that deleting an object destroys data, or "" if nothing says so."""
        is_named = self.settings.holds_data and self.settings.says_holds_data(str(item.id))
        return data_lost_with(item) or ("`holds-data` names it." if is_named else "")

    def holds_data(self, item: Declared) -> bool:
        """Whether deleting an object destroys data. It need not be one of this state's."""
        return bool(self.data_lost_with(item))

    @property
    def flux(self) -> VersionRange:
        return self.installation.flux

    @property
    def root_owner(self) -> Owner:
        return next(iter(self.owners.values()))

    @cached_property
    def objects(self) -> Mapping[Key, Declared]:
        return _merged(owner.objects for owner in self.owners.values())

    @cached_property
    def providers(self) -> Mapping[Key, Declared]:
        """Every object by key, plus those that controllers create, mapped to what creates them."""
        made = _merged(owner.inventory.made for owner in self.owners.values())
        return {**made, **self.objects}

    @cached_property
    def owners_of(self) -> Mapping[Key, list[Owner]]:
        """The owners whose inventory lists each object."""
        holders: dict[Key, list[Owner]] = {}
        for owner in self.owners.values():
            for key in owner.objects:
                holders.setdefault(key, []).append(owner)
        return holders

    @cached_property
    def owners_of_unbuilt(self) -> Mapping[tuple[str, str], list[Owner]]:
        """The owners of each part that is not built, by the part's identity."""
        builders: dict[tuple[str, str], list[Owner]] = {}
        for owner in self.owners.values():
            for part in owner.unbuilt:
                builders.setdefault(part.identity, []).append(owner)
        return builders

    @cached_property
    def helm_releases(self) -> Mapping[Key, HelmRelease]:
        inventories = (owner.inventory for owner in self.owners.values())
        return {found.key: found for each in inventories for found in each.helm_releases}

    @cached_property
    def release_ids(self) -> frozenset[ReleaseId]:
        """The identities of the Helm releases that the HelmReleases manage."""
        return frozenset(each.release for each in self.helm_releases.values())

    @cached_property
    def generators(self) -> frozenset[Hashable]:
        """The identities of the generated ConfigMaps and Secrets, without their hashes."""
        return frozenset(filter(None, (item.generator for item in self.objects.values())))

    @cached_property
    def definitions(self) -> Mapping[tuple[str, tuple[str, str]], Definition]:
        """The CRDs, by target cluster and the kind that they define."""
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
    unusual = {
        kind: scope for kind, scope in scopes.items() if scope != is_cluster_scoped(*kind[::-1])
    }
    return [_scoped(state, unusual) if unusual else state for state in states]


def _scoped(state: State, scopes: Mapping[tuple[str, str], bool]) -> State:
    scoped = state.with_owners(
        owner if inventory is owner.inventory else owner._replace(inventory=inventory)
        for owner in state.owners.values()
        for inventory in [owner.inventory.scoped(scopes)]
    )
    scoped.stale = {
        key: tuple(each._replace(inventory=each.inventory.scoped(scopes)) for each in builds)
        for key, builds in state.stale.items()
    }
    return scoped


def _merged(mappings: Iterable[Mapping[Key, Declared]]) -> dict[Key, Declared]:
    merged: dict[Key, Declared] = {}
    for each in mappings:
        merged.update(each)
    return merged
