"""The Flux Operator's kinds and markers."""

from __future__ import annotations

from prunelint.manifests.fields import dig, sequence, text
from prunelint.model.kinds import PAUSE_ANNOTATION, Credentials, OwnerKind, OwnerSpec, spec_of
from prunelint.model.objects import (
    KUSTOMIZATION,
    OPERATOR_GROUP,
    RESOURCE_SET,
    SOURCE_GROUP,
    Declared,
    Key,
)
from prunelint.model.scopes import is_cluster_scoped

INPUT_PROVIDER = ("ResourceSetInputProvider", OPERATOR_GROUP)
EXTERNAL_ARTIFACT = ("ExternalArtifact", SOURCE_GROUP)

KEEP_MARKER = f"{OPERATOR_GROUP}/prune"
COPY_ANNOTATION = f"{OPERATOR_GROUP}/copyFrom"
SET_NAME_LABEL = f"resourceset.{OPERATOR_GROUP}/name"
SET_NAMESPACE_LABEL = f"resourceset.{OPERATOR_GROUP}/namespace"


def read_resource_set(declared: Declared) -> OwnerSpec:
    """A ResourceSet as an owner. It is its own source, and always prunes."""
    entries = sequence(spec_of(declared), "dependsOn")
    return OwnerSpec(
        declared.key,
        "",
        declared.key,
        True,
        declared,
        suspend=is_paused(declared),
        depends_on=tuple(
            key
            for key, entry in zip(dependencies(declared), entries, strict=True)
            if key.kind in (KUSTOMIZATION, RESOURCE_SET)
            if dig(entry, "ready") is True and not text(entry, "readyExpr")
        ),
        credentials=Credentials(text(spec_of(declared), "serviceAccountName")),
        kind=OwnerKind.RESOURCE_SET,
    )


def dependencies(resource_set: Declared) -> list[Key]:
    """The objects in `dependsOn`, of any kind. They must exist; only some must be ready too."""
    keys = []
    for entry in sequence(spec_of(resource_set), "dependsOn"):
        kind, group = text(entry, "kind"), text(entry, "apiVersion").rpartition("/")[0]
        key = resource_set.key.beside((kind, group), text(entry, "name"))
        namespace = "" if is_cluster_scoped(group, kind) else text(entry, "namespace")
        keys.append(key._replace(id=key.id._replace(namespace=namespace)))
    return keys


def is_paused(item: Declared) -> bool:
    """Whether the operator leaves an object of its own alone. It reads only the annotation."""
    live = item.live and item.live.annotations.get(PAUSE_ANNOTATION, "")
    return (_annotation(item, PAUSE_ANNOTATION) if live is None else live).lower() == "disabled"


def copied_from(item: Declared) -> Key | None:
    """The ConfigMap or Secret whose data the operator copies into this one."""
    if item.api_version != "v1" or item.id.kind not in ("ConfigMap", "Secret"):
        return None
    namespace, _, name = _annotation(item, COPY_ANNOTATION).partition("/")
    return item.key.beside(item.key.kind, name, namespace) if name else None


def _annotation(item: Declared, name: str) -> str:
    return text(item.resource.data, "metadata", "annotations", name) if item.resource else ""
