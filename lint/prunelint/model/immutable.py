"""The fields that the API server refuses to change.

Only a change that it certainly refuses counts. A field that one side leaves to a default of the
cluster, or to a variable, does not.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from prunelint.manifests.fields import dig, mapping, sequence, text
from prunelint.manifests.identity import has_variable
from prunelint.model.objects import Declared

Differs = Callable[[Any, Any], bool]
"""Whether the API server refuses to go from one value of a field to another."""

_RBAC = "rbac.authorization.k8s.io"
_UNITS = {
    **{unit: 1000**power for power, unit in enumerate(("", "k", "M", "G", "T", "P"))},
    **{f"{unit}i": 1024**power for power, unit in enumerate("KMGTP", 1)},
}


def _as(read: Callable[[Any], object]) -> Differs:
    """Compares what `read` makes of the values, if it makes something of both."""
    return lambda old, new: bool(read(old) and read(new)) and read(old) != read(new)


def _or_default(default: str) -> Differs:
    return _as(lambda value: text(value) or default)


def _selector(value: Any) -> object:
    labels = {name: text(each) for name, each in mapping(value, "matchLabels").items()}
    return value and (labels, sequence(value, "matchExpressions"))


def _named(value: Any) -> object:
    return value and tuple(text(value, field) for field in ("apiGroup", "kind", "name"))


def _role(value: Any) -> object:
    return value and (text(value, "kind"), text(value, "name"))


def _modes(value: Any) -> object:
    return sorted(map(text, sequence(value)))


def _bytes(value: Any) -> float:
    found = re.fullmatch(r"(\d{1,20}(?:\.\d{1,9})?)([a-zA-Z]*)", text(value))
    return float(found[1]) * _UNITS.get(found[2], 0) if found else 0


def _templates_differ(old: Any, new: Any) -> bool:
    def written(templates: Any) -> list[object]:
        return [
            (
                text(each, "metadata", "name"),
                dig(each, "spec", "storageClassName"),
                _modes(dig(each, "spec", "accessModes")),
            )
            for each in sequence(templates)
        ]

    size = ("spec", "resources", "requests", "storage")
    return written(old) != written(new) or any(
        _as(_bytes)(dig(one, *size), dig(other, *size))
        for one, other in zip(sequence(old), sequence(new), strict=True)
    )


_SELECTOR = {"spec.selector": _as(_selector)}
_FIELDS: Mapping[tuple[str, str], Mapping[str, Differs]] = {
    ("PersistentVolumeClaim", ""): {
        "spec.storageClassName": _as(lambda name: isinstance(name, str) and [name]),
        "spec.dataSourceRef": _as(_named),
        "spec.dataSource": _as(_named),
        "spec.accessModes": _as(_modes),
        "spec.volumeName": _as(text),
        "spec.volumeMode": _or_default("Filesystem"),
    },
    ("Deployment", "apps"): _SELECTOR,
    ("DaemonSet", "apps"): _SELECTOR,
    ("ReplicaSet", "apps"): _SELECTOR,
    ("StatefulSet", "apps"): {
        **_SELECTOR,
        "spec.volumeClaimTemplates": _templates_differ,
        "spec.serviceName": _as(text),
        "spec.podManagementPolicy": _or_default("OrderedReady"),
    },
    ("RoleBinding", _RBAC): {"roleRef": _as(_role)},
    ("ClusterRoleBinding", _RBAC): {"roleRef": _as(_role)},
    ("StorageClass", "storage.k8s.io"): {
        "provisioner": _as(text),
        "parameters": lambda old, new: mapping(old) != mapping(new),
        "reclaimPolicy": _or_default("Delete"),
        "volumeBindingMode": _or_default("Immediate"),
    },
}


def _is_invalid(data: Any) -> bool:
    """Whether the API server would never have created the object, so that a change mends it."""
    if text(data, "kind") == "ClusterRoleBinding":
        return text(data, "roleRef", "kind") != "ClusterRole"
    if text(data, "kind") == "RoleBinding":
        return text(data, "roleRef", "kind") not in ("Role", "ClusterRole")
    labels = mapping(data, "spec", "template", "metadata", "labels")
    wanted = mapping(data, "spec", "selector", "matchLabels") if labels else {}
    return any(labels.get(name) != value for name, value in wanted.items())


def has_immutable_fields(item: Declared) -> bool:
    return item.key.kind in _FIELDS


def refused_change(old: Declared, new: Declared) -> str:
    """The first immutable field that differs between two manifests, such as `spec.selector`."""
    # The beta versions of workloads let a selector change.
    if not (old.resource and new.resource and new.resource.version == "v1"):
        return ""
    if _is_invalid(old.resource.data):
        return ""
    for field, differs in _FIELDS.get(new.key.kind, {}).items():
        was, now = (dig(each.data, *field.split(".")) for each in (old.resource, new.resource))
        if was != now and not has_variable(str((was, now))) and differs(was, now):
            return field
    return ""
