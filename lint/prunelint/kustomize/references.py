"""Updates name references to objects that the build renamed or moved to another namespace."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from prunelint.kustomize.accumulator import Accumulator
from prunelint.kustomize.defaults import specs_for
from prunelint.kustomize.failures import fails
from prunelint.kustomize.fieldspecs import FieldSpec, Type
from prunelint.kustomize.resource import CLUSTER, Keys, Resource
from prunelint.manifests.fields import mapping, sequence, text
from prunelint.manifests.scalars import spell

# The kinds whose built-in references hold a namespace as well as a name.
_REFERRED_TO_IN_FULL = ("subjects", "webhooks/clientConfig/service")
# Where a field can name either, the earlier kind wins.
_PRECEDENCE = {"ConfigMap": -2, "Secret": -1}


class _Referents:
    """The objects that were renamed or moved, indexed by their earlier names."""

    def __init__(self, resources: list[Resource]) -> None:
        self.by_name: dict[tuple[str, ...], list[Resource]] = defaultdict(list)
        self.scopes_by_first: dict[str, set[str]] = defaultdict(set)
        for resource in resources:
            first = resource.names[0].scope
            self.scopes_by_first[first].add(resource.scope)
            for name in {name.name for name in resource.past.names}:
                self.by_name[name,].append(resource)
                self.by_name[name, "now", resource.scope].append(resource)
                self.by_name[name, "first", first].append(resource)

    def named(self, name: str, scopes: set[str] | None) -> list[Resource]:
        if scopes is None:
            return self.by_name.get((name,), [])
        return [r for scope in sorted(scopes) for r in self.by_name.get((name, "now", scope), ())]

    def named_in(self, name: str, namespace: str, scopes: set[str] | None) -> list[Resource]:
        """The objects once called `name`, for a reference that also gives a namespace.

        That means an object's original namespace if any visible object started there, and otherwise
        its present one.
        """
        now = self.scopes_by_first.get(namespace, set())
        when = "first" if (now if scopes is None else now & scopes) else "now"
        found = self.by_name.get((name, when, namespace), ())
        return [resource for resource in found if scopes is None or resource.scope in scopes]


def follow_references(accumulator: Accumulator) -> None:
    """Points each reference at the final name and namespace of the object that it names."""
    resources = list(accumulator.slots.values())
    moved = {name.kind for resource in resources for name in resource.past.names}
    if not moved:
        return
    renamed = {n.kind for r in resources for n in r.past.names if n.name != r.name}
    if (
        not renamed
        and not accumulator.field_specs
        and moved.isdisjoint(("ServiceAccount", "Service"))
    ):
        return
    specs: dict[str, list[FieldSpec]] = defaultdict(list)
    for spec in specs_for(accumulator, "nameReference"):
        kinds = moved if spec.purpose or spec.path in _REFERRED_TO_IN_FULL else renamed
        if spec.refers_to.kind in kinds or not spec.refers_to.kind:
            specs[spec.type.kind].append(spec)
    referents = None
    for slot, resource in list(accumulator.slots.items()):
        own = [*specs.get(resource.kind, ()), *specs.get("", ())]
        for spec in sorted(own, key=lambda spec: _PRECEDENCE.get(spec.refers_to.kind, 0)):
            for keys, value in spec.find(resource):
                referents = referents or _Referents(resources)
                items = list(enumerate(value)) if isinstance(value, list) else []
                for at, item in [((*keys, i), item) for i, item in items] or [(keys, value)]:
                    resource = _follow(referents, resource, spec, at, item)
        accumulator.set(slot, resource)


def _follow(
    referents: _Referents, referrer: Resource, spec: FieldSpec, keys: Keys, value: Any
) -> Resource:
    is_full = isinstance(value, dict)
    name = text(value, "name") if is_full else spell(value)
    if (name,) not in referents.by_name:
        return referrer
    scopes = _scopes_in_sight(referrer)
    if is_full and "namespace" in value:
        found = referents.named_in(name, text(value, "namespace"), scopes)
    else:
        found = referents.named(name, scopes)
    found = _narrow(found, referrer, spec)
    if len({(resource.name, is_full and resource.namespace) for resource in found}) > 1:
        cause = f"{referrer.label} refers to a name that several objects have had"
        raise fails("ambiguous-reference", cause, referrer.place_of(*keys))
    if not found:
        return referrer
    new: Any = found[0].name
    if is_full:
        new = {**value, "name": new}
        if found[0].namespace:
            new["namespace"] = found[0].namespace
    return referrer if new == value else referrer.setting(keys, new, None)


def _scopes_in_sight(referrer: Resource) -> set[str] | None:
    """The namespaces in which the object's references may resolve, or None for all."""
    if referrer.scope == CLUSTER:
        return None
    subjects = sequence(referrer.data, "subjects") if referrer.kind == "RoleBinding" else []
    accounts = [subject for subject in subjects if text(subject, "kind") == "ServiceAccount"]
    return {CLUSTER, referrer.scope, *[text(account, "namespace") for account in accounts]}


def _narrow(found: list[Resource], referrer: Resource, spec: FieldSpec) -> list[Resource]:
    types = [spec.refers_to]
    if spec.path.endswith("roleRef/name"):
        role = mapping(referrer.data, "roleRef")
        if "apiGroup" in role and "kind" in role:
            types.append(Type(text(role, "kind"), text(role, "apiGroup")))
    found = [
        resource
        for resource in found
        if all(any(t.covers(resource, name.kind) for name in resource.past.names) for t in types)
        if resource.kind == "ServiceAccount"
        or referrer.scope in (CLUSTER, resource.scope)
        or resource.scope == CLUSTER
    ]
    for may_lack in (True, False):
        if len(found) > 1:
            found = [other for other in found if _share_affixes(other, referrer, may_lack)]
    return found


def _share_affixes(one: Resource, other: Resource, may_lack: bool) -> bool:
    """Whether the outermost prefixes and suffixes are the same."""
    for ours, theirs in (
        (one.past.prefixes, other.past.prefixes),
        (one.past.suffixes, other.past.suffixes),
    ):
        shared = min(len(ours), len(theirs))
        if ours[-shared:] != theirs[-shared:] and (shared or not may_lack):
            return False
    return True
