"""The objects of a rendered release, with the switches that decide whether Helm deletes them."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from prunelint import limits
from prunelint.charts.manifests import HOOK, Manifest, Output
from prunelint.flux.helm.inputs import ReleaseInputs
from prunelint.flux.helm.unknown import Unavailable
from prunelint.kustomize.resource import Resource
from prunelint.manifests.fields import dig, mapping, sequence, text
from prunelint.manifests.identity import ObjectId
from prunelint.manifests.place import Place
from prunelint.model.objects import DEFINITION, Declared, Key
from prunelint.model.scopes import is_cluster_scoped

POLICY = "helm.sh/resource-policy"
_CONTENTS = ("data", "stringData", "binaryData")


class Role(Enum):
    """How Helm treats an object."""

    TEMPLATE = auto()
    """It is in the release's manifest, so an uninstall or an upgrade can delete it."""
    HOOK = auto()
    CRD_FOLDER = auto()
    """It is under `crds/`, and Helm never deletes it."""


class ChartObject(NamedTuple):
    """One object of a release. Each of its fields has the HelmRelease as its place."""

    declared: Declared
    """A Secret or ConfigMap comes without its data."""
    role: Role
    policy: str | None = None
    """The annotation `helm.sh/resource-policy`, as written."""
    hook_events: tuple[str, ...] = ()
    hook_delete_policies: tuple[str, ...] = ()
    claims: tuple[Key, ...] = ()
    """The claims that a StatefulSet makes for its replicas."""
    deletes_claims: bool = False
    """Whether the claims are deleted with the StatefulSet."""
    deletes_scaled_claims: bool = False
    """Whether a claim is deleted when its replica is scaled away."""

    @property
    def key(self) -> Key:
        return self.declared.key


def objects_of(output: Output, inputs: ReleaseInputs) -> tuple[ChartObject, ...]:
    """The objects, each once, in the namespaces that they would have. Raises Unavailable."""
    every = [
        *((each, Role.CRD_FOLDER) for each in output.crds if inputs.installs_crds),
        *((each, Role.HOOK) for each in output.hooks),
        *((each, Role.TEMPLATE) for each in output.templates),
    ]
    scopes = {
        (text(each, "spec", "names", "kind"), text(each, "spec", "group")): (
            text(each, "spec", "scope") == "Cluster"
        )
        for each in (*output.crds, *output.templates)
        if each["kind"] == DEFINITION[0]
    }
    place = inputs.release.declared.place or Place("", "")
    found = {}
    room = limits.OBJECTS_PER_CLUSTER
    for manifest, role in every:
        resource = Resource.of(_without_contents(manifest), place, edits=(lambda keys: place,))
        kind = (resource.kind, resource.group)
        is_global = scopes.get(kind, is_cluster_scoped(resource.group, resource.kind))
        namespace = "" if is_global else resource.namespace or inputs.namespace
        key = Key(inputs.release.release.cluster, ObjectId(*kind, namespace, resource.name))
        each = found[key] = _object(Declared(key, resource.api_version, resource), resource, role)
        if kind == ("StatefulSet", "apps"):
            each = found[key] = _with_claims(each, manifest, room)
            room -= len(each.claims)
    return tuple(found.values())


def _without_contents(manifest: Manifest) -> Manifest:
    if manifest["kind"] not in ("Secret", "ConfigMap"):
        return manifest
    return {key: value for key, value in manifest.items() if key not in _CONTENTS}


def _object(declared: Declared, resource: Resource, role: Role) -> ChartObject:
    annotations = mapping(resource.data, "metadata", "annotations")

    def words(name: str) -> tuple[str, ...]:
        written = text(annotations, name) if role is Role.HOOK else ""
        return tuple(written.lower().replace(",", " ").split())

    policy = annotations.get(POLICY)
    return ChartObject(declared, role, policy, words(HOOK), words(f"{HOOK}-delete-policy"))


def _with_claims(stateful_set: ChartObject, manifest: Manifest, room: int) -> ChartObject:
    retention = mapping(manifest, "spec", "persistentVolumeClaimRetentionPolicy")
    return stateful_set._replace(
        claims=tuple(_claims(stateful_set.key, manifest, room)),
        deletes_claims=retention.get("whenDeleted") == "Delete",
        deletes_scaled_claims=retention.get("whenScaled") == "Delete",
    )


def _claims(key: Key, manifest: Manifest, room: int) -> Iterator[Key]:
    templates = sequence(manifest, "spec", "volumeClaimTemplates")
    replicas = _number(dig(manifest, "spec", "replicas"), 1)
    first = _number(dig(manifest, "spec", "ordinals", "start"), 0)
    if replicas * len(templates) > room:
        raise Unavailable("limit", f"it makes over {limits.OBJECTS_PER_CLUSTER:,} claims")
    for template in templates:
        for ordinal in range(first, first + replicas):
            name = f"{text(template, 'metadata', 'name')}-{key.id.name}-{ordinal}"
            yield key.beside(("PersistentVolumeClaim", ""), name)


def _number(value: object, default: int) -> int:
    return int(value) if isinstance(value, int | float) else default
