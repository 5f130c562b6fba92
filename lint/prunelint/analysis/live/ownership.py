"""Who answers for an object in the cluster, from its labels and the inventories."""

from __future__ import annotations

import re
from enum import Enum, auto

from prunelint.analysis.live.appliers import Applier
from prunelint.analysis.live.objects import FLUX1_MARKS
from prunelint.analysis.live.observer import Observer
from prunelint.analysis.live.reader import Seen
from prunelint.flux.objects import (
    FLUX_INSTANCE,
    HELM_GROUP,
    HELM_RELEASE,
    KUSTOMIZATION,
    KUSTOMIZE_GROUP,
    OPERATOR_GROUP,
    RESOURCE_SET,
    Key,
)
from prunelint.manifests.identity import ObjectId

# The prefix of the `name` and `namespace` labels that each of these puts on what it makes.
_OTHER_MAKERS = {
    HELM_GROUP: HELM_RELEASE,
    f"resourceset.{OPERATOR_GROUP}": RESOURCE_SET,
    OPERATOR_GROUP: FLUX_INSTANCE,
}
# Kubernetes copies a Service's labels to its Endpoints, and sets no ownerReference.
_ENDPOINTS = ("Endpoints", "")
_A_CONTROLLER = re.compile("controller|operator|manager|external-secrets|reflector|replicator")


class Standing(Enum):
    IN_INVENTORY = auto()
    OTHER_MAKER = auto()
    INHERITED_LABELS = auto()
    NO_INVENTORY = auto()
    """It is labelled by a Kustomization that records none."""
    FORGOTTEN = auto()
    FLUX1_MARK = auto()
    UNLABELLED = auto()


class Ownership:
    def __init__(self, observer: Observer) -> None:
        """Raises Unreadable."""
        self.appliers = observer.appliers
        self._holders: dict[ObjectId, list[Applier]] = {}
        for applier in self.appliers.values():
            for entry in applier.inventory or ():
                self._holders.setdefault(observer.located(entry), []).append(applier)

    @property
    def ids(self) -> list[ObjectId]:
        return list(self._holders)

    def holders(self, seen: Seen) -> list[Applier]:
        """The one that labelled it first. One with a kubeconfig counts only if it is that one."""
        named, found = labelled_owner(seen), self._holders.get(seen.id, ())
        own = [each for each in found if each.spec.key == named]
        return own + [each for each in found if each.spec.key != named and not each.spec.target]

    def standing(self, seen: Seen) -> Standing:
        if self.holders(seen):
            return Standing.IN_INVENTORY
        if other_maker(seen):
            return Standing.OTHER_MAKER
        if (owner := labelled_owner(seen)) is None:
            is_marked = any(mark in seen.labels for mark in FLUX1_MARKS)
            return Standing.FLUX1_MARK if is_marked else Standing.UNLABELLED
        if _only_inherits(seen):
            return Standing.INHERITED_LABELS
        if owner in self.appliers and self.appliers[owner].inventory is None:
            return Standing.NO_INVENTORY
        return Standing.FORGOTTEN


def labelled_owner(seen: Seen) -> Key | None:
    return _named_by(seen, KUSTOMIZE_GROUP, KUSTOMIZATION)


def other_maker(seen: Seen) -> Key | None:
    makers = (_named_by(seen, prefix, kind) for prefix, kind in _OTHER_MAKERS.items())
    return next(filter(None, makers), None)


def _named_by(seen: Seen, prefix: str, kind: tuple[str, str]) -> Key | None:
    namespace, name = (seen.labels.get(f"{prefix}/{part}") for part in ("namespace", "name"))
    return Key("", ObjectId(*kind, namespace, name)) if namespace and name else None


def _only_inherits(seen: Seen) -> bool:
    """The managed fields say who set the label, unless a restore or a person has set it again."""
    if "kustomize-controller" in seen.labelled_by:
        return False
    by_a_controller = any(map(_A_CONTROLLER.search, seen.labelled_by))
    return by_a_controller or seen.has_owner_reference or seen.id[:2] == _ENDPOINTS
