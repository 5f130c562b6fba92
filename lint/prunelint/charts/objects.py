"""The objects of a rendered release, each with its role and its claims."""

from __future__ import annotations

from typing import NamedTuple

from prunelint import limits
from prunelint.charts.manifests import Manifest, Output
from prunelint.flux.helm.inputs import ReleaseInputs
from prunelint.flux.helm.unknown import Unavailable
from prunelint.kustomize.resource import Resource
from prunelint.manifests.fields import text
from prunelint.manifests.identity import ObjectId
from prunelint.manifests.place import Place
from prunelint.model.helm_release import HelmRelease
from prunelint.model.objects import DEFINITION, Declared, Key
from prunelint.model.release_objects import STATEFUL_SET, Role, read_stateful_set
from prunelint.model.scopes import is_cluster_scoped

_CONTENTS = ("data", "stringData", "binaryData")


class ChartObject(NamedTuple):
    """One object of a release. Each of its fields has the HelmRelease as its place."""

    declared: Declared
    """A Secret or ConfigMap comes without its data."""
    role: Role
    claims: tuple[Key, ...] = ()
    """The claims that a StatefulSet makes for its replicas."""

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
    found = {}
    room = limits.OBJECTS_PER_CLUSTER
    for manifest, role in every:
        resource = placed(_without_contents(manifest), inputs.release)
        kind = (resource.kind, resource.group)
        is_global = scopes.get(kind, is_cluster_scoped(resource.group, resource.kind))
        namespace = "" if is_global else resource.namespace or inputs.namespace
        key = Key(inputs.release.release.cluster, ObjectId(*kind, namespace, resource.name))
        declared = Declared(key, resource.api_version, resource)
        claims = _claims(declared, room) if kind == STATEFUL_SET else ()
        found[key], room = ChartObject(declared, role, claims), room - len(claims)
    return tuple(found.values())


def placed(manifest: Manifest, release: HelmRelease) -> Resource:
    """A manifest whose every field is located at the HelmRelease, the only place to edit it."""
    place = release.declared.at("metadata", "name") or Place("", "")
    return Resource.of(manifest, place, edits=(lambda keys: place,))


def _without_contents(manifest: Manifest) -> Manifest:
    if manifest["kind"] not in ("Secret", "ConfigMap"):
        return manifest
    return {key: value for key, value in manifest.items() if key not in _CONTENTS}


def _claims(declared: Declared, room: int) -> tuple[Key, ...]:
    stateful_set = read_stateful_set(declared)
    if len(stateful_set.ordinals) * len(stateful_set.templates) > room:
        raise Unavailable("limit", f"it makes over {limits.OBJECTS_PER_CLUSTER:,} claims")
    return tuple(stateful_set.claims)
