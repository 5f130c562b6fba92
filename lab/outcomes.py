"""Says what became of each object, from a cluster's contents before and after a change."""

import re
from collections.abc import Iterator

from lab.objects import (
    OWNER_LABELS,
    Object,
    condition,
    dig,
    is_suspended,
    is_terminating,
    object_id,
    owner,
)

_ROOT = "Kustomization.kustomize.toolkit.fluxcd.io/flux-system/flux-system"
_LOCAL_DETAIL = re.compile(r"/\S*/kustomization-\d+/?|: dial .*", re.DOTALL)


def outcomes(before: dict[str, Object], after: dict[str, Object]) -> dict[str, str]:
    """The outcome of each object that Flux had applied. docs/lab.md has their meanings."""
    was_tracked, is_tracked = _tracked(before), _tracked(after)

    def outcome(name: str) -> str:
        old, new = before[name], after.get(name)
        if new is None:
            return "gone"
        if is_terminating(new):
            return "terminating"
        if old["metadata"]["uid"] != new["metadata"]["uid"]:
            return "recreated"
        if name not in is_tracked:
            return "untracked" if name in was_tracked else "stays"
        return "kept" if owner(old) == owner(new) else "moved"

    applied = {name for name, item in before.items() if _was_applied(item)}
    return {name: outcome(name) for name in sorted(applied | _beside_releases(before))}


def failures(objects: dict[str, Object]) -> dict[str, str]:
    """The message of each Kustomization and ResourceSet that is not ready."""
    return {
        name: _LOCAL_DETAIL.sub("", condition(item).get("message", "never reconciled"))[:300]
        for name, item in objects.items()
        if item["kind"] in ("Kustomization", "ResourceSet")
        and not is_suspended(item)
        and condition(item).get("status") != "True"
    }


def _was_applied(item: Object) -> bool:
    is_generated_chart = item["kind"] == "HelmChart" and (owner(item) or [""])[0] != OWNER_LABELS[0]
    return owner(item) is not None and not is_generated_chart


def _beside_releases(objects: dict[str, Object]) -> set[str]:
    """Helm's hooks and the claims of its StatefulSets, which have no owner's labels."""
    starts = tuple(
        "PersistentVolumeClaim/{namespace}/{0}-{name}-".format(
            claim["metadata"]["name"], **item["metadata"]
        )
        for item in objects.values()
        if dig(item, "metadata", "annotations", "meta.helm.sh/release-name")
        for claim in dig(item, "spec", "volumeClaimTemplates") or ()
    )
    return {
        name
        for name, item in objects.items()
        if name.startswith(starts) or dig(item, "metadata", "annotations", "helm.sh/hook")
    }


def _tracked(objects: dict[str, Object]) -> set[str]:
    """The objects that inventories lead to from the root. Flux before 0.18 keeps none."""
    if not any(dig(item, "status", "inventory") for item in objects.values()):
        return set(objects)
    found, waiting = set(), [_ROOT]
    while waiting:
        name = waiting.pop()
        if name not in found and name in objects:
            found.add(name)
            waiting += _inventory(objects[name])
    return found


def _inventory(item: Object) -> Iterator[str]:
    secret = dig(item, "spec", "kubeConfig", "secretRef", "name")
    for entry in dig(item, "status", "inventory", "entries") or ():
        start, group, kind = entry["id"].rsplit("_", 2)
        namespace, _, name = start.partition("_")
        name = object_id(kind, group, namespace, name.replace("__", ":"))
        yield f"{secret} {name}" if secret else name
