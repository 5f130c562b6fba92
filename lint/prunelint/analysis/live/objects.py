"""Applies live objects to the base state: their labels, annotations and existence."""

from __future__ import annotations

from collections.abc import Mapping

from prunelint.analysis.live.inventories import without
from prunelint.cluster.kustomizations import LiveKustomization, as_manifest
from prunelint.cluster.reader import LiveObject
from prunelint.model import versions
from prunelint.model.helm_release import HelmRelease, read_helm_release
from prunelint.model.inventory import Inventory
from prunelint.model.kinds import OwnerKind
from prunelint.model.objects import FLUX1_MARKS, HELM_RELEASE, Declared, Key, LiveMetadata
from prunelint.model.state import Owner, State


def with_objects(
    state: State,
    read: Mapping[Key, LiveObject | None],
    kustomizations: Mapping[Key, LiveKustomization],
) -> State:
    """The state with the live metadata of the objects in `read`, and without the absent ones."""
    return state.with_owners(
        owner._replace(inventory=_inventory(state, owner, read, kustomizations.get(owner.key)))
        if not read.keys().isdisjoint(owner.objects)
        else owner
        for owner in state.owners.values()
    )


def _inventory(
    state: State,
    owner: Owner,
    read: Mapping[Key, LiveObject | None],
    kustomization: LiveKustomization | None,
) -> Inventory:
    inventory = without(
        owner.inventory, (key for key, live_object in read.items() if live_object is None)
    )
    objects, by_key = dict(inventory.objects), {each.key: each for each in inventory.helm_releases}
    entries = (kustomization and kustomization.inventory) or {}
    for key, item in inventory.objects.items():
        if live_object := read.get(key):
            # An inventory keeps the group that it was applied with.
            applied_as = entries.get(live_object.id) or entries.get(
                live_object.id._replace(group=key.id.group)
            )
            is_tracked = bool(applied_as) or _is_tracked_otherwise(
                live_object, state, kustomization
            )
            live = LiveMetadata(live_object.labels, live_object.annotations, is_tracked)
            objects[key] = item._replace(api_version=applied_as or item.api_version, live=live)
            if key.kind == HELM_RELEASE and owner.kind is not OwnerKind.FLUX1:
                by_key[key] = _release(by_key.get(key), objects[key], live_object)
    return inventory._replace(objects=objects, helm_releases=tuple(by_key.values()))


def _is_tracked_otherwise(
    live_object: LiveObject, state: State, kustomization: LiveKustomization | None
) -> bool:
    if state.root.owner_kind is OwnerKind.FLUX1:
        return any(mark in live_object.labels for mark in FLUX1_MARKS)
    has_inventory = kustomization is not None and kustomization.inventory is not None
    return not has_inventory and not state.flux.has(versions.INVENTORY)


def _release(written: HelmRelease | None, item: Declared, live_object: LiveObject) -> HelmRelease:
    live = read_helm_release(as_manifest(live_object))._replace(declared=item)
    if written is None:
        return live._replace(observed=frozenset({"suspend"}))
    observed = frozenset({"suspend"} if written.suspend != live.suspend else ())
    return written._replace(declared=item, suspend=live.suspend, observed=observed)
