"""Which owners and releases that were not built may have adopted an object that left Git."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from prunelint.manifests.fields import text
from prunelint.model.kinds import OwnerKind, spec_of
from prunelint.model.objects import Key
from prunelint.model.state import State


class Adopter(NamedTuple):
    """An owner or HelmRelease that applies objects which Git does not show."""

    key: Key
    target: str
    namespace: str
    """The namespace that it applies to, or "" if Git does not say."""
    content: str
    """What stands for its objects. If that changes, it may apply others."""
    release_name: str = ""


def adopters(state: State) -> frozenset[Adopter]:
    """Everything in a desired state whose objects are not all known."""
    found = {
        Adopter(
            owner.key,
            owner.spec.target,
            text(spec_of(owner.spec.declared), "targetNamespace"),
            f"{part.subject} {owner.spec.path}",
        )
        for owner in state.owners.values()
        if owner.kind is not OwnerKind.HELM_RELEASE
        for part in owner.unbuilt
        if part.kind not in ("helm-chart", "unknown-variable")
    }
    for each in state.helm_releases.values():
        if each.key in state.owners and not state.owners[each.key].unbuilt:
            continue  # it was rendered
        cluster, _, namespace, _ = each.release
        found.add(Adopter(each.key, cluster, namespace, each.chart, each.key.id.name))
    return frozenset(found)


def adopter_of(key: Key, before: Collection[Adopter], now: Collection[Adopter]) -> Key | None:
    """What may have adopted an object that left Git when the adopters were `before`.

    A new one counts unless it applies elsewhere, and an old one only if it is pointed at the
    object's namespace. A chart counts only if it is new and named like the object.
    """
    likely = (each for each in now if _may_adopt(each, key, each not in before))
    return min((each.key for each in likely), default=None)


def _may_adopt(adopter: Adopter, key: Key, is_new: bool) -> bool:
    if adopter.target != key.target:
        return False
    namespace, name = key.id.namespaced_name
    is_in_reach = not namespace or adopter.namespace in ("", namespace)
    if adopter.release_name:
        is_alike = adopter.release_name in name or name in adopter.release_name
        return is_new and is_in_reach and is_alike and "fluxcd" not in key.id.group
    return is_in_reach if is_new else bool(namespace) and adopter.namespace == namespace
