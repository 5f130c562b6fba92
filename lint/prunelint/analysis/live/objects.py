"""Lays the objects that were read over the base: their markers, and whether they are there."""

from __future__ import annotations

from collections.abc import Mapping

from prunelint.analysis.live.appliers import Applier, as_manifest
from prunelint.analysis.live.naming import without
from prunelint.analysis.live.reader import Seen
from prunelint.flux import releases
from prunelint.flux.inventory import Inventory
from prunelint.flux.kinds import HelmRelease, read_helm_release
from prunelint.flux.objects import HELM_RELEASE, Declared, Key, Live
from prunelint.flux.state import Owner, State

FLUX1_MARKS = ("fluxcd.io/sync-gc-mark", "flux.weave.works/sync-gc-mark")


def with_objects(
    state: State, read: Mapping[Key, Seen | None], appliers: Mapping[Key, Applier]
) -> State:
    return state.with_owners(
        owner._replace(inventory=_inventory(state, owner, read, appliers.get(owner.key)))
        if not read.keys().isdisjoint(owner.objects)
        else owner
        for owner in state.owners.values()
    )


def _inventory(
    state: State, owner: Owner, read: Mapping[Key, Seen | None], applier: Applier | None
) -> Inventory:
    inventory = without(owner.inventory, (key for key, seen in read.items() if seen is None))
    objects, by_key = dict(inventory.objects), {each.key: each for each in inventory.releases}
    entries = (applier and applier.inventory) or {}
    for key, item in inventory.objects.items():
        if seen := read.get(key):
            # An inventory keeps the group that it was applied with.
            applied_as = entries.get(seen.id) or entries.get(seen.id._replace(group=key.id.group))
            is_tracked = bool(applied_as) or _is_tracked_otherwise(seen, state, applier)
            live = Live(seen.labels, seen.annotations, is_tracked)
            objects[key] = item._replace(api_version=applied_as or item.api_version, live=live)
            if key.kind == HELM_RELEASE and not state.root.daemon:
                by_key[key] = _release(by_key.get(key), objects[key], seen)
    return inventory._replace(objects=objects, releases=tuple(by_key.values()))


def _is_tracked_otherwise(seen: Seen, state: State, applier: Applier | None) -> bool:
    if state.root.daemon:
        return any(mark in seen.labels for mark in FLUX1_MARKS)
    has_inventory = applier is not None and applier.inventory is not None
    return not has_inventory and not state.flux.has(releases.INVENTORY)


def _release(written: HelmRelease | None, item: Declared, seen: Seen) -> HelmRelease:
    live = read_helm_release(as_manifest(seen))._replace(declared=item)
    if written is None:
        return live._replace(observed=frozenset({"suspend"}))
    observed = frozenset({"suspend"} if written.suspend != live.suspend else ())
    return written._replace(declared=item, suspend=live.suspend, observed=observed)
