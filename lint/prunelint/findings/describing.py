"""Makes the report records that describe a desired state: clusters, owners and objects."""

from __future__ import annotations

from prunelint.findings.locating import Ends
from prunelint.model import versions
from prunelint.model.kinds import OwnerKind
from prunelint.model.objects import (
    APPLY_POLICY_MARKER,
    OWNER_NAME_LABEL,
    OWNER_NAMESPACE_LABEL,
    PRUNE_MARKER,
    RECONCILE_MARKER,
    Declared,
)
from prunelint.model.operator import KEEP_MARKER, SET_NAME_LABEL
from prunelint.model.release_objects import HOOK, POLICY
from prunelint.model.state import Owner, State
from prunelint.quoting import shown
from prunelint.records.check import ClusterRecord
from prunelint.records.tree import DeclaredRecord, OwnerRecord

_MARKERS = (
    *(PRUNE_MARKER, RECONCILE_MARKER, APPLY_POLICY_MARKER),
    *(KEEP_MARKER, POLICY, HOOK, "fluxcd.io/ignore"),
)
_BUILDS_WITHOUT_A_PATH = {
    OwnerKind.RESOURCE_SET: "templates",
    OwnerKind.FLUX_INSTANCE: "templates",
    OwnerKind.HELM_RELEASE: "chart",
}


def owner_record(owner: Owner, ends: Ends, with_objects: bool = False) -> OwnerRecord:
    spec = owner.spec
    location = ends.locate(spec.declared.place if spec.declared else spec.declared_by)
    suspended = {each.key for each in owner.inventory.helm_releases if each.suspend}
    return OwnerRecord(
        id=str(owner.key.id),
        parent=str(owner.parent.id) if owner.parent else None,
        path=location.path,
        line=location.line,
        builds=(shown(spec.path) if owner.failure or owner.unbuilt else spec.path)
        or _BUILDS_WITHOUT_A_PATH.get(owner.kind, "."),
        source=str(spec.source.id),
        prune=spec.prune,
        suspend=spec.suspend,
        deletion_policy=spec.deletion_policy or None,
        service_account=spec.credentials.service_account or None,
        target=spec.target or None,
        depends_on=tuple(str(key.id) for key in spec.depends_on),
        object_count=len(owner.objects),
        failure=owner.failure.message if owner.failure else None,
        not_built=tuple(part.message for part in owner.unbuilt),
        objects=tuple(
            _declared_record(owner.objects[key], key in suspended, ends)
            for key in sorted(owner.objects)
        )
        if with_objects
        else None,
        repository=location.repository,
    )


def tracking(owner: Owner, state: State) -> str:
    """Prose that says how this cluster's Flux records that an object belongs to this owner."""
    flux, name = state.flux, owner.key.id
    if owner.kind is OwnerKind.FLUX1:
        return (
            "Flux v1 labels it `fluxcd.io/sync-gc-mark`, a hash of the Git URL, branch, paths and "
            "its id. Garbage collection deletes what has a matching mark and is no longer in Git."
        )
    if owner.kind is OwnerKind.FLUX_INSTANCE:
        return f"The Flux Operator lists it in the inventory of {name.label}."
    if owner.kind is OwnerKind.HELM_RELEASE:
        return (
            f"It comes from the chart of {name.label}. Helm deletes only what the release's "
            "stored manifest lists, which leaves out hooks, `crds/` and a StatefulSet's claims."
        )
    if owner.kind is OwnerKind.RESOURCE_SET:
        return (
            f"The Flux Operator lists it in the inventory of {name.label}, and labels it "
            f"`{SET_NAME_LABEL}={name.name}`."
        )
    labels = f"`{OWNER_NAME_LABEL}={name.name}` and `{OWNER_NAMESPACE_LABEL}={name.namespace}`"
    if flux.may_have(versions.INVENTORY):
        which = f"Flux {flux.stated}" if flux.stated else "Flux (0.18 or later)"
        return f"{which} lists it in the inventory of {name.label}, and labels it {labels}."
    stamp = "label" if flux.has(versions.CHECKSUM_LABEL) else "annotation"
    how = f"stamps a checksum {stamp} on it, and prunes what has an old one"
    if not owner.spec.prune and flux.has(versions.PRUNE_OFF_SKIPS_CHECKSUM):
        how = f"with prune off stamps no checksum {stamp}, by which it would prune"
    return f"Flux before 0.18 has no inventory. It labels it {labels}, and {how}."


def _declared_record(item: Declared, is_suspended: bool, ends: Ends) -> DeclaredRecord:
    location = ends.locate(item.place)
    markers = [f"{each.name}: {each.value}" for name in _MARKERS for each in item.markers(name)]
    markers += ["suspend: true"] * is_suspended
    return DeclaredRecord(
        str(item.id),
        item.key.target or None,
        location.path,
        location.line,
        tuple(markers),
        location.repository,
    )


def cluster_record(name: str, state: State) -> ClusterRecord:
    return ClusterRecord(name, state.flux.stated, state.kubernetes.stated)
