"""A Kustomization as the cluster has it."""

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
    spec: OwnerSpec
    inventory: Mapping[ObjectId, str] | None
    """The API version that each object was applied with. None if it records no inventory."""
    seen: LiveObject


def read_live_kustomization(seen: LiveObject) -> LiveKustomization:
    spec = read_kustomization(as_manifest(seen))._replace(declared=unwritten(seen))
    inventory = dig(seen.body, "status", "inventory")
    entries = filter(None, map(_entry, sequence(inventory, "entries")))
    return LiveKustomization(spec, None if inventory is None else dict(entries), seen)


def as_manifest(seen: LiveObject) -> Declared:
    """For the code that reads manifests. Its places mean nothing, and must not be shown."""
    metadata = {"name": seen.id.name, "namespace": seen.id.namespace}
    data = {**seen.body, "apiVersion": seen.api_version, "kind": seen.id.kind, "metadata": metadata}
    return unwritten(seen)._replace(resource=Resource.of(data, NOWHERE))


def unwritten(seen: LiveObject) -> Declared:
    return Declared(Key("", seen.id), seen.api_version, None)


def _entry(entry: Any) -> tuple[ObjectId, str] | None:
    """`namespace_name_group_kind`. Only an RBAC name has `_` in it, and `__` there is a colon."""
    namespace, _, rest = text(entry, "id").partition("_")
    if rest.count("_") < 2:
        return None
    name, group, kind = rest.rsplit("_", 2)
    api_version = f"{group}/{text(entry, 'v')}".lstrip("/")
    return ObjectId(kind, group, namespace, name.replace("__", ":")), api_version
