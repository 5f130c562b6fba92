"""Who answers for an object in the cluster, from its labels and the inventories."""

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
    def __init__(self, cache: CachedReader) -> None:
        """Raises Unreadable."""
        self.kustomizations = cache.kustomizations
        self._holders: dict[ObjectId, list[LiveKustomization]] = {}
        for kustomization in self.kustomizations.values():
            for entry in kustomization.inventory or ():
                self._holders.setdefault(cache.located(entry), []).append(kustomization)

    @property
    def ids(self) -> list[ObjectId]:
        return list(self._holders)

    def holders(self, seen: LiveObject) -> list[LiveKustomization]:
        """The one that labelled it first. One with a kubeconfig counts only if it is that one."""
        named, found = labelled_owner(seen), self._holders.get(seen.id, ())
        own = [each for each in found if each.spec.key == named]
        return own + [each for each in found if each.spec.key != named and not each.spec.target]

    def tracking(self, seen: LiveObject) -> Tracking:
        owner = labelled_owner(seen)
        kustomization = self.kustomizations.get(owner) if owner else None
        return tracking_of(
            is_in_inventory=bool(self.holders(seen)),
            has_other_maker=other_maker(seen) is not None,
            is_labelled=owner is not None,
            has_flux1_mark=any(mark in seen.labels for mark in FLUX1_MARKS),
            only_inherits=_only_inherits(seen),
            owner_keeps_no_inventory=kustomization is not None and kustomization.inventory is None,
        )


def labelled_owner(seen: LiveObject) -> Key | None:
    return _named_by(seen, KUSTOMIZE_GROUP, KUSTOMIZATION)


def other_maker(seen: LiveObject) -> Key | None:
    makers = (_named_by(seen, prefix, kind) for prefix, kind in _OTHER_MAKERS.items())
    return next(filter(None, makers), None)


def _named_by(seen: LiveObject, prefix: str, kind: tuple[str, str]) -> Key | None:
    namespace, name = (seen.labels.get(f"{prefix}/{part}") for part in ("namespace", "name"))
    return Key("", ObjectId(*kind, namespace, name)) if namespace and name else None


def _only_inherits(seen: LiveObject) -> bool:
    """The managed fields say who set the label, unless a restore or a person has set it again."""
    if "kustomize-controller" in seen.labelled_by:
        return False
    by_a_controller = any(map(_A_CONTROLLER.search, seen.labelled_by))
    return by_a_controller or seen.has_owner_reference or seen.id.group_kind == _ENDPOINTS
