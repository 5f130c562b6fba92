"""Reads live Flux Kustomizations, and converts live objects to the model's records."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from prunelint.cluster.reader import LiveObject
from prunelint.kustomize.resource import Resource
from prunelint.manifests.fields import dig, sequence, text
from prunelint.manifests.identity import ObjectId
from prunelint.manifests.place import Place
from prunelint.model.kinds import OwnerSpec, read_kustomization
from prunelint.model.objects import Declared, Key

NOWHERE = Place("", "")


class LiveKustomization(NamedTuple):
    """A Flux Kustomization in the cluster, with its inventory."""

    spec: OwnerSpec
    inventory: Mapping[ObjectId, str] | None
    """The API version that each object was applied with. None if it records no inventory."""
    live_object: LiveObject


def read_live_kustomization(live_object: LiveObject) -> LiveKustomization:
    spec = read_kustomization(as_manifest(live_object))._replace(declared=as_declared(live_object))
    return LiveKustomization(spec, inventory_entries(live_object), live_object)


def inventory_entries(live_object: LiveObject) -> Mapping[ObjectId, str] | None:
    """The objects in `status.inventory`, each with its API version. None if there is none."""
    inventory = dig(live_object.body, "status", "inventory")
    entries = filter(None, map(_entry, sequence(inventory, "entries")))
    return None if inventory is None else dict(entries)


def as_manifest(live_object: LiveObject) -> Declared:
    """A live object as if it were a manifest. Its file positions are fake: never show them."""
    metadata = {"name": live_object.id.name, "namespace": live_object.id.namespace}
    data = {
        **live_object.body,
        "apiVersion": live_object.api_version,
        "kind": live_object.id.kind,
        "metadata": metadata,
    }
    return as_declared(live_object)._replace(resource=Resource.of(data, NOWHERE))


def as_declared(live_object: LiveObject) -> Declared:
    """A live object's id and API version as a Declared, with no manifest."""
    return Declared(Key("", live_object.id), live_object.api_version, None)


def _entry(entry: Any) -> tuple[ObjectId, str] | None:
    """The object id and API version of an inventory entry, or None if it is malformed.

    The id is `namespace_name_group_kind`. Only an RBAC name has `_` in it; `__` there is a colon.
    """
    namespace, _, rest = text(entry, "id").partition("_")
    if rest.count("_") < 2:
        return None
    name, group, kind = rest.rsplit("_", 2)
    api_version = f"{group}/{text(entry, 'v')}".lstrip("/")
    return ObjectId(kind, group, namespace, name.replace("__", ":")), api_version
