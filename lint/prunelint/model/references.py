"""The other objects that a manifest names."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

from prunelint.manifests.fields import dig, sequence, text
from prunelint.manifests.place import FieldKey
from prunelint.model.apis import is_built_in
from prunelint.model.helm_release import read_helm_release
from prunelint.model.kinds import spec_of
from prunelint.model.objects import DEFINITION, HELM_RELEASE, OPERATOR_GROUP, Declared, Key

Keys = tuple[FieldKey, ...]

# These name what a controller writes, or what the object only acts on while it exists.
_NOT_NEEDED = ("write", "privatekeysecret", "publishconnection", "target", "scaletarget", "claim")
# What is under these is another object's manifest, or is not read as a reference.
_OPAQUE = ("manifest", "patches", "postRenderers", "resources", "pipeline")


class Use(Enum):
    """What an object needs another for."""

    RECONCILING = auto()
    """A HelmRelease's chart source, values or dependency."""
    MOUNT = auto()
    STORAGE_CLASS = auto()
    OTHER = auto()


class Reference(NamedTuple):
    """A field that names another object."""

    use: Use
    keys: Keys
    name: str
    namespace: str
    kind: str = ""
    """Empty where only the field's name suggests it."""
    group: str | None = None
    """None where the field does not say."""

    def names(self, key: Key, user: Key) -> bool:
        """Whether this field of `user` names the object."""
        kind, group, namespace, name = key.id
        if name != self.name or namespace not in ("", self.namespace):
            return False
        if self.kind:
            return kind == self.kind and self.group in (None, group)
        is_related = not group or _domain(group) == _domain(user.id.group)
        return is_related and _stem(self.keys).endswith(kind.lower())


def references(item: Declared) -> Iterator[Reference]:
    """The references in a manifest, without those that it marks as optional."""
    if item.resource is None or item.id.group == OPERATOR_GROUP or item.key.kind == DEFINITION:
        return
    namespace, is_release = item.id.namespace, item.key.kind == HELM_RELEASE
    pods = read_helm_release(item).release.target_namespace if is_release else namespace
    if is_release:
        yield from _of_release(item)
    has_refs = not (is_built_in(item.id.group) or is_release)
    for keys, value in fields(spec_of(item), ("spec",)):
        field = keys[-1]
        if field in ("claimName", "existingClaim") and isinstance(value, str):
            yield Reference(Use.MOUNT, keys, value, pods, "PersistentVolumeClaim", "")
        elif field in ("storageClassName", "storageClass") and isinstance(value, str):
            if item.key.kind != ("PersistentVolume", ""):  # there it is only a label to bind by
                yield Reference(Use.STORAGE_CLASS, keys, value, "", "StorageClass")
        elif has_refs and isinstance(value, dict) and keys[1] != "values":
            stem = _stem(keys)
            if stem and text(value, "name") and not stem.startswith(_NOT_NEEDED):
                yield from _reference(Use.OTHER, keys, value, namespace)
    if item.id.kind == "Terraform":
        for index, entry in enumerate(sequence(spec_of(item), "varsFrom")):
            yield from _reference(Use.OTHER, ("spec", "varsFrom", index), entry, namespace)


def fields(data: Any, start: Keys) -> Iterator[tuple[Keys, Any]]:
    """Every value under `data` with its keys, except in parts that are turned off or opaque."""
    pending, seen = [(start, data)], set()
    while pending:
        keys, node = pending.pop()
        if id(node) in seen or (isinstance(node, dict) and node.get("enabled") is False):
            continue
        seen.add(id(node))  # an alias may repeat it many times
        for key, value in node.items() if isinstance(node, dict) else enumerate(node):
            yield (*keys, key), value
            if isinstance(value, (dict, list)) and key not in _OPAQUE:
                pending.append(((*keys, key), value))


def _of_release(item: Declared) -> Iterator[Reference]:
    spec, namespace = spec_of(item), item.id.namespace
    places: list[Keys] = [("chartRef",), ("chart", "spec", "sourceRef")]
    places += (("valuesFrom", index) for index, _ in enumerate(sequence(spec, "valuesFrom")))
    for keys in places:
        yield from _reference(Use.RECONCILING, ("spec", *keys), dig(spec, *keys), namespace)
    for index, entry in enumerate(sequence(spec, "dependsOn")):
        for found in _reference(Use.RECONCILING, ("spec", "dependsOn", index), entry, namespace):
            yield found._replace(kind=HELM_RELEASE[0], group=HELM_RELEASE[1])


def _reference(use: Use, keys: Keys, to: Any, namespace: str) -> Iterator[Reference]:
    if text(to, "name") and dig(to, "optional") is not True:
        group = (
            text(to, "group") or text(to, "apiGroup") or text(to, "apiVersion").rpartition("/")[0]
        )
        namespace = text(to, "namespace") or namespace
        yield Reference(use, keys, text(to, "name"), namespace, text(to, "kind"), group or None)


def _stem(keys: Keys) -> str:
    """What a `...Ref` field or an item of `...Refs` is named after: `secret` in `secretKeyRef`."""
    field, ending = (keys[-2], "Refs") if isinstance(keys[-1], int) else (keys[-1], "Ref")
    if not str(field).endswith(ending):
        return ""
    stem = str(field).removesuffix(ending).lower().removesuffix("key")
    return {"backend": "service", "parent": "gateway"}.get(stem, stem)


def _domain(group: str) -> list[str]:
    return group.split(".")[-2:]
