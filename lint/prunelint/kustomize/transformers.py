"""The transformers that set a namespace, a prefix or a suffix, labels, annotations and replicas."""

from __future__ import annotations

from functools import cache

from prunelint.kustomize.accumulator import Accumulator, Facet, ensure_distinct, names
from prunelint.kustomize.entry import Entry
from prunelint.kustomize.failures import fails
from prunelint.kustomize.fieldspecs import FieldSpec
from prunelint.kustomize.resource import CLUSTER, Keys, Resource, Trace, put
from prunelint.manifests.fields import dig, mapping, sequence, text
from prunelint.manifests.place import Place
from prunelint.manifests.scalars import spell
from prunelint.quoting import shown

_BINDINGS = ("RoleBinding", "ClusterRoleBinding")
_NAMESPACE = ("metadata", "namespace")


def set_namespace(
    accumulator: Accumulator,
    namespace: str,
    place: Place | None,
    specs: list[FieldSpec],
    *,
    subjects: str = "defaultOnly",
    unset_only: bool = False,
) -> None:
    specs = [spec for spec in specs if spec.path != "metadata/namespace"]
    kinds = {spec.type.kind for spec in specs}.union(_BINDINGS)

    def change(resource: Resource) -> Resource:
        past = resource.past_with_name()
        if resource.scope == CLUSTER or (unset_only and resource.namespace):
            resource = resource._replace(past=past)
        else:
            resource = resource.setting(_NAMESPACE, namespace, place, past)
        if resource.kind in kinds or "" in kinds:
            for keys in _namespace_fields(resource, specs, subjects):
                if not (unset_only and dig(resource.data, *keys)):
                    resource = resource.setting(keys, namespace, place)
        return resource

    accumulator.change_all(change)
    ensure_distinct(accumulator.slots.values())


def _namespace_fields(resource: Resource, specs: list[FieldSpec], subjects: str) -> list[Keys]:
    found = [
        keys
        for spec in specs
        if spec.path != "metadata/name" or resource.api_version == "v1"
        if spec.path != "subjects/namespace" or spec.type.kind not in _BINDINGS
        for keys, _ in spec.find(resource)
    ]
    if resource.kind in _BINDINGS and subjects != "none":
        is_all = subjects == "allServiceAccounts"
        field, wanted = ("kind", "ServiceAccount") if is_all else ("name", "default")
        for index, subject in enumerate(sequence(resource.data, "subjects")):
            if text(subject, field) == wanted:
                found.append(("subjects", index, "namespace"))
    return found


def add_affix(
    accumulator: Accumulator,
    affix: str,
    place: Place | None,
    specs: list[FieldSpec],
    *,
    is_prefix: bool,
) -> None:
    """Adds a name prefix or suffix. CRDs, Namespaces and APIServices keep their names."""

    def change(resource: Resource) -> Resource:
        kind = resource.names[0].kind
        if kind in ("CustomResourceDefinition", "Namespace") or (
            (kind, resource.group) == ("APIService", "apiregistration.k8s.io")
        ):
            return resource
        for spec in specs:
            for keys, value in spec.find(resource):
                past = resource.past
                if spec.path == "metadata/name":
                    past = resource.past_with_name()
                    if is_prefix:
                        past = past._replace(prefixes=(*past.prefixes, affix))
                    else:
                        past = past._replace(suffixes=(*past.suffixes, affix))
                value = affix + spell(value) if is_prefix else spell(value) + affix
                accumulator.allow_copy(value, len(keys), place or resource.origin)
                resource = resource.setting(keys, value, place, past)
        return resource

    if affix:
        accumulator.change_all(change)


def add_pairs(accumulator: Accumulator, entry: Entry, specs: list[FieldSpec]) -> None:
    """Adds labels or annotations to the fields that the specs name."""
    pairs = entry.pairs()

    @cache
    def specs_of(kind: str) -> list[FieldSpec]:
        return [spec for spec in specs if spec.type.kind in ("", kind)]

    def change(resource: Resource) -> Resource:
        for spec in specs_of(resource.kind):
            for keys, old in spec.find(resource):
                data = put(resource.data, keys, {**mapping(old), **pairs})
                resource = resource.edited(data, Trace(trace_pairs, keys, entry))
        return resource

    if pairs:
        accumulator.allow_work(entry, len(accumulator.slots))
        accumulator.change_all(change)


def trace_pairs(written: Keys, pairs: Entry, keys: Keys) -> Place | Keys:
    """The Edit that traces an added label or annotation to the entry that sets it."""
    if keys[:-1] == written and keys[-1] in mapping(pairs.value):
        return pairs.place.at(keys[-1])
    return keys


def set_replicas(accumulator: Accumulator, entry: Entry, specs: list[FieldSpec]) -> None:
    name, count = entry.text("name"), entry.at("count")
    found = [
        (slot, resource)
        for slot, resource in accumulator.candidates([(Facet(names), name)])
        if name in names(resource) and any(spec.type.covers(resource) for spec in specs)
    ]
    if not found and not accumulator.is_partial:
        cause = f"`replicas` names no workload: {shown(name)}"
        raise fails("patch-target-missing", cause, entry.place)
    for slot, resource in found:
        for spec in specs:
            for keys, _ in spec.find(resource):
                resource = resource.setting(keys, count.value or 0, count.place)
        accumulator.set(slot, resource)
