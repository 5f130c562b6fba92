"""Reads fields of Kubernetes objects, without the product's help."""

from collections.abc import Iterator
from typing import Any

import yaml

Object = dict[str, Any]
Files = dict[str, bytes]

OWNER_LABELS = (
    "kustomize.toolkit.fluxcd.io",
    "helm.toolkit.fluxcd.io",
    "resourceset.fluxcd.controlplane.io",
)


def documents(files: Files) -> Iterator[Object]:
    """The YAML mappings in the files, with every scalar as text. Broken files are passed over."""
    for path, text in files.items():
        if path.endswith((".yaml", ".yml")):
            try:
                found = list(yaml.load_all(text, yaml.CBaseLoader))
            except yaml.YAMLError:
                continue
            yield from (item for item in found if isinstance(item, dict))


def dig(item: Any, *keys: str) -> Any:
    """The value under nested keys, or None."""
    for key in keys:
        item = item.get(key) if isinstance(item, dict) else None
    return item


def object_id(kind: str, group: str, namespace: str | None, name: str) -> str:
    """An id as prunelint writes it: `Kind[.group]/[namespace/]name`."""
    return "/".join(filter(None, [f"{kind}.{group}" if group else kind, namespace, name]))


def identity(item: Object) -> str:
    """An object's id."""
    group, metadata = item["apiVersion"].rpartition("/")[0], item["metadata"]
    return object_id(item["kind"], group, metadata.get("namespace"), metadata["name"])


def condition(item: Object, name: str = "Ready") -> Object:
    """A status condition, which is empty if the object has none of that type."""
    conditions = dig(item, "status", "conditions") or []
    return next((each for each in conditions if each["type"] == name), {})


def is_suspended(item: Object) -> bool:
    """Whether Flux, or the Flux Operator, has been told to leave the object alone."""
    switch = dig(item, "metadata", "annotations", "fluxcd.controlplane.io/reconcile")
    return bool(dig(item, "spec", "suspend")) or switch == "disabled"


def is_terminating(item: Object) -> bool:
    """Whether the object was deleted, and still waits for a finalizer."""
    return "deletionTimestamp" in item["metadata"]


def owner(item: Object) -> tuple[str, ...] | None:
    """The controller, namespace and name in the object's owner labels."""
    labels = item["metadata"].get("labels", {})
    for prefix in OWNER_LABELS:
        if f"{prefix}/name" in labels:
            return prefix, labels.get(f"{prefix}/namespace", ""), labels[f"{prefix}/name"]
    return None
