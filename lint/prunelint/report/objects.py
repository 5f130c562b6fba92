"""What the table and the tree both say of an object: its name, its data and its parent."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from prunelint.manifests.identity import ObjectId
from prunelint.records.check import ObjectRecord

_DEEPEST = 100
_URGENCY = ("orphaned", "blocked", "recreated", "unknown", "deleted", "moved")
_DATA_KINDS = (
    *("Namespace/", "PersistentVolumeClaim/", "PersistentVolume/"),
    "CustomResourceDefinition.apiextensions.k8s.io/",
)


def label(item: ObjectRecord) -> str:
    """The object as `Deployment web/web`, with what a variable in its name probably is."""
    object_id = ObjectId.parse(item.id)
    if item.probable_id is None:
        return object_id.label
    probable = ObjectId.parse(item.probable_id)
    name = probable.name if probable.namespace == object_id.namespace else probable.qualified_name
    return f"{object_id.label} (probably {name})"


def is_of_a_data_kind(item: ObjectRecord) -> bool:
    """Whether it is a Namespace, a CRD or a volume, which every reader knows to hold data."""
    return item.id.startswith(_DATA_KINDS)


def holds_data(item: ObjectRecord) -> bool:
    """What the record says, or for a report saved without that, what the kind suggests."""
    return is_of_a_data_kind(item) if item.holds_data is None else item.holds_data


def urgency(fate: str) -> tuple[int, str]:
    """A fate's sort key. An unrecognised fate, from a later version's report, comes first."""
    return _URGENCY.index(fate) if fate in _URGENCY else -1, fate


def by_cluster(objects: Iterable[ObjectRecord]) -> dict[str, list[ObjectRecord]]:
    """Each cluster's objects, without the fields that are not shown, so that they compare equal."""
    found: dict[str, list[ObjectRecord]] = {}
    for item in objects:
        shown = item._replace(cluster="", cause="", path=None, line=None, revision="base")
        found.setdefault(item.cluster, []).append(shown)
    return found


def parents(objects: Sequence[ObjectRecord]) -> dict[ObjectRecord, ObjectRecord | None]:
    """Each object's parent in the tree: the object that its `via` names.

    Cycles are cut, and so are chains so long that only a forged report has them.
    """
    by_id = {(item.target, item.id): item for item in objects}
    # A Kustomization's objects may be on another cluster than it is.
    found = {
        item: by_id.get((item.target, item.via or "")) or by_id.get((None, item.via or ""))
        for item in objects
    }

    def ancestors(item: ObjectRecord) -> list[ObjectRecord]:
        chain: list[ObjectRecord] = []
        while len(chain) < _DEEPEST and (parent := found[item]):
            chain.append(item := parent)
        return chain

    for item in reversed(objects):
        if item in ancestors(item):
            found[item] = None
    return {item: found[item] if len(ancestors(item)) < _DEEPEST else None for item in found}
