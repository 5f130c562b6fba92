"""An object of a desired state: its identity, its manifest, and Flux's markers on it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

from prunelint.kustomize.resource import Resource
from prunelint.manifests.fields import mapping, sequence
from prunelint.manifests.identity import ObjectId
from prunelint.manifests.place import Place

KUSTOMIZE_GROUP = "kustomize.toolkit.fluxcd.io"
HELM_GROUP = "helm.toolkit.fluxcd.io"
SOURCE_GROUP = "source.toolkit.fluxcd.io"
OPERATOR_GROUP = "fluxcd.controlplane.io"

# Kinds, as the first two fields of an ObjectId.
KUSTOMIZATION = ("Kustomization", KUSTOMIZE_GROUP)
HELM_RELEASE = ("HelmRelease", HELM_GROUP)
FLUX_INSTANCE = ("FluxInstance", OPERATOR_GROUP)
RESOURCE_SET = ("ResourceSet", OPERATOR_GROUP)
NAMESPACE = ("Namespace", "")
DEFINITION = ("CustomResourceDefinition", "apiextensions.k8s.io")
VOLUMES = (("PersistentVolumeClaim", ""), ("PersistentVolume", ""))

PRUNE_MARKER = f"{KUSTOMIZE_GROUP}/prune"
RECONCILE_MARKER = f"{KUSTOMIZE_GROUP}/reconcile"
APPLY_POLICY_MARKER = f"{KUSTOMIZE_GROUP}/ssa"
OWNER_NAME_LABEL = f"{KUSTOMIZE_GROUP}/name"
OWNER_NAMESPACE_LABEL = f"{KUSTOMIZE_GROUP}/namespace"


class Key(NamedTuple):
    """An object's identity across clusters.

    `target` is the name of a remote cluster's kubeconfig, or "" for the local cluster.
    """

    target: str
    id: ObjectId

    @property
    def kind(self) -> tuple[str, str]:
        return self.id.group_kind

    @property
    def namespace_key(self) -> Key:
        """The key of the Namespace that the object is in."""
        return Key(self.target, ObjectId(*NAMESPACE, "", self.id.namespace))

    def beside(self, kind: tuple[str, str], name: str, namespace: str = "") -> Key:
        """The key of another object on the same cluster, by default in the same namespace."""
        return Key(self.target, ObjectId(*kind, namespace or self.id.namespace, name))


class Marker(NamedTuple):
    """A label or annotation that controls Flux, such as `kustomize.toolkit.fluxcd.io/prune`."""

    name: str
    value: str
    place: Place | None
    """Where it is set. None if it is only on the live object."""


class LiveMetadata(NamedTuple):
    """An object's labels and annotations in the cluster, and whether the inventory lists it."""

    labels: Mapping[str, str]
    annotations: Mapping[str, str]
    in_inventory: bool = True

    @property
    def owner(self) -> tuple[str, str]:
        """The namespace and name of the Kustomization that applied it last."""
        return self.labels.get(OWNER_NAMESPACE_LABEL, ""), self.labels.get(OWNER_NAME_LABEL, "")


class Declared(NamedTuple):
    """An object in an inventory: its key, its built manifest, and its live metadata if read."""

    key: Key
    api_version: str
    resource: Resource | None
    """The built manifest. None for an object that is known only from the cluster."""
    live: LiveMetadata | None = None

    @property
    def id(self) -> ObjectId:
        return self.key.id

    @property
    def place(self) -> Place | None:
        return self.resource.origin if self.resource else None

    @property
    def generator(self) -> Hashable:
        """The identity of a generated ConfigMap or Secret without its hash; otherwise None."""
        name = self.generated_name
        return (self.key.target, self.key.kind, self.id.namespace, name) if name else None

    @property
    def generated_name(self) -> str | None:
        return self.resource.generated_name if self.resource else None

    @property
    def has_owner_reference(self) -> bool:
        return bool(self.resource and sequence(self.resource.data, "metadata", "ownerReferences"))

    @property
    def has_finalizer(self) -> bool:
        return bool(self.resource and sequence(self.resource.data, "metadata", "finalizers"))

    @property
    def is_part_of_flux(self) -> bool:
        labels = mapping(self.resource.data, "metadata", "labels") if self.resource else {}
        return labels.get("app.kubernetes.io/part-of") == "flux"

    def at(self, *keys: str | int) -> Place | None:
        """The file or patch that set a field."""
        return self.resource.place_of(*keys) if self.resource else None

    def written_markers(self, name: str) -> list[Marker]:
        """The annotation and the label of this name in the manifest."""
        metadata = mapping(self.resource.data, "metadata") if self.resource else {}
        return [
            Marker(name, str(mapping(metadata, section)[name]), self.at("metadata", section, name))
            for section in ("annotations", "labels")
            if name in mapping(metadata, section)
        ]

    def markers(self, name: str) -> list[Marker]:
        """The annotation and label of this name: live if that was read, else in the manifest."""
        written = self.written_markers(name)
        if self.live is None:
            return written
        places = {marker.value: marker.place for marker in written}
        values = [
            found[name] for found in (self.live.annotations, self.live.labels) if name in found
        ]
        return [Marker(name, value, places.get(value)) for value in values]


FLUX1_MARKS = ("fluxcd.io/sync-gc-mark", "flux.weave.works/sync-gc-mark")


LookUp = Callable[[Key], Declared | None]
"""Finds the object that has a key."""


def manifest_of(item: Declared | None) -> dict[str, Any] | None:
    """An object's built manifest. None if there is no object, or only the cluster shows it."""
    return item.resource.data if item and item.resource else None
