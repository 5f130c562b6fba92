"""What kustomize-controller does with an object. In each function, the first match wins."""

from __future__ import annotations

from posixpath import basename

from prunelint.files import is_under
from prunelint.flux import releases
from prunelint.flux.apis import is_built_in
from prunelint.flux.kinds import Kustomization, changed_fields
from prunelint.flux.objects import NAMESPACE, Declared, Key, Marker
from prunelint.flux.state import Owner
from prunelint.flux.unbuilt import Unbuilt
from prunelint.kustomize.file import NAMES
from prunelint.plan import credentials, markers
from prunelint.plan.records import Cause, Change, Fate, Reason, Verdict
from prunelint.plan.served import unserved

_UNDELETABLE_NAMESPACES = ("default", "kube-system", "kube-public")
_NOT_IN_THE_CHECKSUM = ("targetNamespace", "patches", "patchesJson6902", "patchesStrategicMerge")


def pruning(before: Owner, after: Owner, change: Change, obstacle: Reason | None) -> Verdict:
    """For objects that leave the build of a Kustomization that stays."""
    flux, old, new = change.base.flux, before.spec, after.spec
    if old.target != new.target:
        # Two kubeconfigs may reach the same cluster.
        certain = not (old.credentials.kubeconfig and new.credentials.kubeconfig)
        at = (new if new.credentials.kubeconfig else old).at("kubeConfig")
        return _orphaned(Reason(Cause.TARGET_CHANGED, old.key, at, certain))
    if obstacle:
        return Verdict(Fate.BLOCKED, obstacle)
    spec, certain = _spec_in_force(before, after, change)
    if spec.prune is None:
        return _undecided(spec)
    if not spec.prune:
        return _orphaned(switch(Cause.PRUNE_DISABLED, spec, "prune", certain))
    if flux.until <= releases.INVENTORY.since <= change.head.flux.since:
        return _orphaned(Reason(Cause.SNAPSHOT_NOT_MIGRATED, old.key, certain=False))
    if flux.until <= releases.INVENTORY.since and (field := _unchecksummed(before, after, change)):
        return _orphaned(Reason(Cause.CHECKSUM_UNCHANGED, old.key, new.at(field), note=field))
    is_reapplied = old.path != new.path or old.suspend
    if is_reapplied and is_v1beta1(new) and flux.has(releases.INVENTORY_LOST_THROUGH_V1BETA1):
        return _orphaned(_inventory_lost(new, certain=False))
    return Verdict(Fate.DELETED, Reason(Cause.PRUNED, old.key, certain=certain))


def finalizing(owner: Owner, change: Change, by_cascade: bool) -> Verdict:
    """For the objects of a Kustomization that is deleted."""
    flux, spec = change.base.flux, owner.spec
    policy = spec.deletion_policy if flux.may_have(releases.DELETION_POLICY) else ""
    if spec.suspend:
        return _orphaned(switch(Cause.DELETED_WHILE_SUSPENDED, spec, "suspend"))
    if policy == "Orphan":
        return _orphaned(switch(Cause.ORPHAN_POLICY, spec, "deletionPolicy"))
    if policy not in ("Delete", "WaitForTermination"):
        if spec.prune is None:
            return _undecided(spec)
        if not spec.prune:
            return _orphaned(switch(Cause.PRUNE_DISABLED, spec, "prune"))
    # A cascade deletes through the preferred version, whatever the manifest's.
    loses_inventory = releases.INVENTORY_LOST_THROUGH_V1BETA1
    if is_v1beta1(spec) and flux.may_have(loses_inventory) and not by_cascade:
        return _orphaned(_inventory_lost(spec, flux.has(loses_inventory)))
    return credentials.at_deletion(spec, change) or Verdict(
        Fate.DELETED, Reason(Cause.OWNER_DELETED, spec.key)
    )


def deleting(item: Declared, owner: Owner, change: Change, why: Reason) -> Verdict:
    """For an object that its Kustomization sets out to delete."""
    base, flux, live = change.base, change.base.flux, item.live
    skipped = markers.skip(item, flux)
    if marker := markers.guard(item, flux):
        # Git cannot tell whether the guard was applied before the object began to be skipped.
        certain = bool(live) or skipped in (None, marker)
        return _orphaned(marked(Cause.PRUNE_MARKER, item, owner.key, marker, certain))
    if label := owner.spec.overwritten_owner_label:
        at = owner.spec.at("commonMetadata", "labels", label)
        return _orphaned(Reason(Cause.OWNER_LABEL_OVERWRITTEN, owner.key, at, note=label))
    if live and live.owner != owner.key.id[2:] and any(live.owner):
        other = owner.key.beside(owner.key.kind, live.owner[1], live.owner[0])
        return Verdict(Fate.MOVED, Reason(Cause.HANDED_OVER, owner.key, other=other, observed=True))
    if base.installation.has_operator and _belongs_to_operator(item, change):
        return Verdict(Fate.MOVED, Reason(Cause.HANDED_OVER, owner.key, certain=False))
    defect = releases.SKIPPED_OBJECTS_FORGOTTEN
    if skipped and flux.may_have(defect) and not (live and live.in_inventory):
        # The Flux Operator runs the newest release of a range such as `2.x`, its default.
        has_fix = base.installation.has_operator and defect.until < flux.until
        if live or not has_fix:
            certain = flux.has(defect) or bool(live)
            return _orphaned(marked(Cause.SKIPPED_AT_APPLY, item, owner.key, skipped, certain))
        why = why._replace(certain=False)
    if live and not (live.in_inventory and any(live.owner)):
        return _orphaned(Reason(Cause.NOT_IN_INVENTORY, owner.key, item.place, observed=True))
    defect = releases.CUSTOM_RESOURCES_NOT_LISTED
    if flux.stated and flux.may_have(defect) and not is_built_in(item.id.group):
        cause = Cause.CUSTOM_RESOURCES_NOT_LISTED
        return _orphaned(Reason(cause, owner.key, owner.spec.at("prune"), flux.has(defect)))
    if reason := _not_served(item, change):
        return _orphaned(reason)
    if item.key.kind == NAMESPACE and item.id.name in _UNDELETABLE_NAMESPACES:
        return _refused(item, owner, flux, in_finalizer=why.cause is Cause.OWNER_DELETED)
    return Verdict(Fate.DELETED, why)


def waits_for(owner: Owner, other: Owner, change: Change) -> bool:
    """Whether a Kustomization starts on a revision only after another has applied it."""
    return (
        other.key in owner.spec.depends_on
        and other.spec.source == owner.spec.source
        and change.base.flux.has(releases.DEPENDENCY_WAITS_FOR_REVISION)
    )


def starts_with_new_spec(before: Owner, change: Change) -> bool:
    """A new revision starts parent and child together, so the child mostly has its old spec."""
    parent = change.base.owners[before.parent] if before.parent else None
    return before.spec.suspend or bool(parent and waits_for(before, parent, change))


def switch(cause: Cause, spec: Kustomization, field: str, certain: bool = True) -> Reason:
    if field not in spec.observed:
        return Reason(cause, spec.key, spec.at(field), certain)
    # The field's own line would show a value that is not the one in force.
    at = spec.declared.at("metadata", "name") if spec.declared else spec.declared_by
    return Reason(cause, spec.key, at, certain, observed=True)


def marked(cause: Cause, item: Declared, owner: Key, marker: Marker, certain: bool) -> Reason:
    """The culprit is the object, or its owner where a patch marks many at once."""
    is_own = not marker.place or not item.place or marker.place[:3] == item.place[:3]
    at, note = marker.place or item.place, f"{marker.name}: {marker.value}"
    culprit = item.key if is_own else owner
    return Reason(cause, culprit, at, certain, observed=marker.place is None, note=note)


def _spec_in_force(before: Owner, after: Owner, change: Change) -> tuple[Kustomization, bool]:
    old, new = before.spec, after.spec
    if old.suspend:
        return new, True
    if old.prune == new.prune and not new.suspend:
        return old, True
    if before.parent is None or "prune" in old.observed:
        return old, True
    return (new, True) if starts_with_new_spec(before, change) else (old, False)


def _unchecksummed(before: Owner, after: Owner, change: Change) -> str:
    """The field that changes the build, if nothing that is in its checksum changes too."""
    path, old, new = before.spec.path, change.base.files, change.head.files
    fields = changed_fields(before.spec, after.spec)
    outside = sorted(fields.intersection(_NOT_IN_THE_CHECKSUM))
    if not outside or fields & {"path", "postBuild", "sourceRef"}:
        return ""
    used = {item.place.path for item in before.objects.values() if item.place}
    changed = (each for each in {*old, *new} if old.get(each) != new.get(each))
    if any(each in used or is_under(each, path) or basename(each) in NAMES for each in changed):
        return ""
    return outside[-1]


def _not_served(item: Declared, change: Change) -> Reason | None:
    api = (item.key.target, item.api_version, item.id.kind)
    missing = unserved(change.base, *api)
    if missing is None and (withdrawn := unserved(change.head, *api)) and withdrawn.certain:
        missing = withdrawn._replace(certain=False)  # it races with the upgrade
    if missing is None:
        return None
    # Two groups served one stored object, and Git declares it in the newer.
    group = (missing.replacement or "").rpartition("/")[0]
    twin = item.key._replace(id=item.id._replace(group=group))
    if group != item.id.group and twin in change.head.objects:
        return None
    at, note = item.at("apiVersion"), missing.replacement or ""
    return Reason(Cause.API_NOT_SERVED, item.key, at, missing.certain, None, missing.observed, note)


def _refused(item: Declared, owner: Owner, flux: releases.Releases, in_finalizer: bool) -> Verdict:
    reason = Reason(
        Cause.UNDELETABLE_NAMESPACE, item.key, item.at("metadata", "name"), other=owner.key
    )
    if in_finalizer or flux.has(releases.FAILED_PRUNE_IS_RETRIED):
        return Verdict(Fate.BLOCKED, reason)
    return _orphaned(reason._replace(certain=not flux.may_have(releases.FAILED_PRUNE_IS_RETRIED)))


def _belongs_to_operator(item: Declared, change: Change) -> bool:
    """The Flux Operator takes over what `flux bootstrap` installed, and guards it."""
    root = change.base.root
    is_root = change.head.root.kind == "flux-instance" and item.key in (root.key, root.source)
    return is_root or (item.is_part_of_flux and not item.key.target)


def is_v1beta1(spec: Kustomization) -> bool:
    return spec.declared is not None and spec.declared.api_version.endswith("/v1beta1")


def _inventory_lost(spec: Kustomization, certain: bool) -> Reason:
    at = spec.declared.at("apiVersion") if spec.declared else None
    return Reason(Cause.INVENTORY_LOST, spec.key, at, certain)


def _undecided(spec: Kustomization) -> Verdict:
    message = "`prune` is set by a variable that only the cluster knows"
    part = Unbuilt("unknown-variable", "prune", message, spec.at("prune"))
    return Verdict(Fate.UNKNOWN, Reason(Cause.NOT_BUILT, spec.key, part.place, False, part=part))


def _orphaned(reason: Reason) -> Verdict:
    return Verdict(Fate.ORPHANED, reason)
