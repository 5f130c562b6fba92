"""What manages an object in the cluster, from its labels and the inventories."""

from __future__ import annotations

import re

from prunelint.cluster.cache import CachedReader
from prunelint.cluster.kustomizations import LiveKustomization
from prunelint.cluster.reader import LiveObject
from prunelint.manifests.identity import ObjectId
from prunelint.model.objects import (
    FLUX1_MARKS,
    FLUX_INSTANCE,
    HELM_GROUP,
    HELM_RELEASE,
    KUSTOMIZATION,
    KUSTOMIZE_GROUP,
    OPERATOR_GROUP,
    RESOURCE_SET,
    Key,
)
from prunelint.plan.tracking import Tracking, tracking_of

# The prefix of the `name` and `namespace` labels that each of these puts on what it makes.
_OTHER_MAKERS = {
    HELM_GROUP: HELM_RELEASE,
    f"resourceset.{OPERATOR_GROUP}": RESOURCE_SET,
    OPERATOR_GROUP: FLUX_INSTANCE,
}
# Kubernetes copies a Service's labels to its Endpoints, and sets no ownerReference.
_ENDPOINTS = ("Endpoints", "")
_A_CONTROLLER = re.compile("controller|operator|manager|external-secrets|reflector|replicator")


class Ownership:
    """An index of the cluster's inventories, which says how Flux tracks an object."""

    def __init__(self, cache: CachedReader) -> None:
        """Raises Unreadable if the Kustomizations cannot be listed."""
        self.kustomizations = cache.kustomizations
        self._holders: dict[ObjectId, list[LiveKustomization]] = {}
        for kustomization in self.kustomizations.values():
            for entry in kustomization.inventory or ():
                self._holders.setdefault(cache.located(entry), []).append(kustomization)

    @property
    def ids(self) -> list[ObjectId]:
        """The id of every object in an inventory."""
        return list(self._holders)

    def holders(self, live_object: LiveObject) -> list[LiveKustomization]:
        """The Kustomizations whose inventory lists the object, the one in its labels first.

        One with `spec.kubeConfig` counts only if the labels name it.
        """
        named, found = labelled_owner(live_object), self._holders.get(live_object.id, ())
        own = [each for each in found if each.spec.key == named]
        return own + [each for each in found if each.spec.key != named and not each.spec.target]

    def tracking(self, live_object: LiveObject) -> Tracking:
        owner = labelled_owner(live_object)
        kustomization = self.kustomizations.get(owner) if owner else None
        return tracking_of(
            is_in_inventory=bool(self.holders(live_object)),
            has_other_maker=other_maker(live_object) is not None,
            is_labelled=owner is not None,
            has_flux1_mark=any(mark in live_object.labels for mark in FLUX1_MARKS),
            only_inherits=_only_inherits(live_object),
            owner_keeps_no_inventory=kustomization is not None and kustomization.inventory is None,
        )


def labelled_owner(live_object: LiveObject) -> Key | None:
    """The Kustomization that the object's labels name."""
    return _named_by(live_object, KUSTOMIZE_GROUP, KUSTOMIZATION)


def other_maker(live_object: LiveObject) -> Key | None:
    """The HelmRelease, ResourceSet or FluxInstance that the object's labels name."""
    makers = (_named_by(live_object, prefix, kind) for prefix, kind in _OTHER_MAKERS.items())
    return next(filter(None, makers), None)


def _named_by(live_object: LiveObject, prefix: str, kind: tuple[str, str]) -> Key | None:
    namespace, name = (live_object.labels.get(f"{prefix}/{part}") for part in ("namespace", "name"))
    return Key("", ObjectId(*kind, namespace, name)) if namespace and name else None


def _only_inherits(live_object: LiveObject) -> bool:
    """Whether a controller copied the Kustomization's labels from another object.

    The managed fields say who set the label, unless a restore or a person has set it again.
    """
    if "kustomize-controller" in live_object.labelled_by:
        return False
    by_a_controller = any(map(_A_CONTROLLER.search, live_object.labelled_by))
    return (
        by_a_controller
        or live_object.has_owner_reference
        or live_object.id.group_kind == _ENDPOINTS
    )
