"""Makes a removed Helm release an owner, from the `status.inventory` of its HelmRelease."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from prunelint.analysis.live.inventories import with_extras
from prunelint.cluster.cache import CachedReader
from prunelint.cluster.kustomizations import as_declared, inventory_entries
from prunelint.cluster.reader import LiveObject, Unreadable
from prunelint.kustomize.resource import Resource
from prunelint.manifests.fields import mapping, sequence, text
from prunelint.manifests.identity import ObjectId
from prunelint.manifests.place import Place
from prunelint.model.helm_release import HelmRelease
from prunelint.model.inventory import Inventory
from prunelint.model.objects import DEFINITION, Declared, Key
from prunelint.model.release_objects import (
    STATEFUL_SET,
    ReleaseContents,
    as_owner,
    read_stateful_set,
)
from prunelint.model.state import Owner
from prunelint.plan.records import Fate, Plan

# Helm puts it on every object of a manifest, and so not on those under `crds/`.
_IN_A_MANIFEST = "meta.helm.sh/release-name"
_NAMING_CLAIMS = ("replicas", "ordinals", "persistentVolumeClaimRetentionPolicy")


def removed_releases(
    plan: Plan, read: Mapping[Key, LiveObject | None], cache: CachedReader
) -> Iterator[Owner]:
    """An owner for each deleted HelmRelease that has an inventory, and is not yet an owner.

    One for another cluster is left out, as only its objects could show which of them stay.
    """
    for key, outcome in plan.outcomes.items():
        release, live_object = plan.base.helm_releases.get(key), read.get(key)
        if outcome.fate is not Fate.DELETED or key in plan.base.owners:
            continue
        entries = inventory_entries(live_object) if release and live_object else None
        if release and entries is not None and not release.release.cluster:
            yield Owner(as_owner(release), outcome.owner, _inventory(release, entries, cache))


def _inventory(
    release: HelmRelease, entries: Mapping[ObjectId, str], cache: CachedReader
) -> Inventory:
    objects: list[Declared] = []
    crds, claims, doubts = set[Key](), dict[Key, Key](), list[str]()
    answers = cache.get_all(entries, [STATEFUL_SET])
    for (object_id, api_version), answer in zip(entries.items(), answers, strict=True):
        item = Declared(Key("", object_id), api_version, None)
        if isinstance(answer, Unreadable) and item.key.kind in (DEFINITION, STATEFUL_SET):
            doubts.append(f"{cache.resource(answer.kind)} could not be read")
        elif isinstance(answer, LiveObject) and item.key.kind == STATEFUL_SET:
            item = _stateful_set(answer, release)
            for claim in _claims(item, entries, cache):
                objects.append(claim)
                claims[claim.key] = item.key
        elif isinstance(answer, LiveObject) and item.key.kind == DEFINITION:
            crds.update([item.key] if _IN_A_MANIFEST not in answer.annotations else [])
        if answer is not None:
            objects.append(item)
    contents = ReleaseContents(frozenset(crds), claims, tuple(dict.fromkeys(doubts)))
    return with_extras(Inventory(release=contents), objects, cache)


def _stateful_set(live_object: LiveObject, release: HelmRelease) -> Declared:
    """A live StatefulSet with only the fields that decide its claims, placed at its HelmRelease."""
    live, (kind, _, namespace, name) = mapping(live_object.body, "spec"), live_object.id
    spec = {field: live[field] for field in _NAMING_CLAIMS if field in live}
    spec["volumeClaimTemplates"] = [
        {"metadata": {"name": text(each, "metadata", "name")}}
        for each in sequence(live, "volumeClaimTemplates")
    ]
    metadata = {"name": name, "namespace": namespace, "annotations": dict(live_object.annotations)}
    data = {"apiVersion": live_object.api_version, "kind": kind, "metadata": metadata, "spec": spec}
    place = release.declared.at("metadata", "name") or Place("", "")
    resource = Resource.of(data, place, edits=(lambda keys: place,))
    return as_declared(live_object)._replace(resource=resource)


def _claims(
    item: Declared, entries: Mapping[ObjectId, str], cache: CachedReader
) -> Iterator[Declared]:
    """The claims of a StatefulSet that may exist, and that the chart does not make itself."""
    ids = [key.id for key in read_stateful_set(item).claims if key.id not in entries]
    for object_id, answer in zip(ids, cache.get_all(ids), strict=True):
        if answer is not None:
            yield Declared(Key("", object_id), "v1", None)
