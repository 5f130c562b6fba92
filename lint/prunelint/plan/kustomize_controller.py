"""What kustomize-controller does with an object on prune, finalize and delete.

Implements `controllers.Controller`. In each function, the first match wins.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from prunelint.manifests.fields import text
from prunelint.model import versions
from prunelint.model.kinds import OwnerSpec, spec_of
from prunelint.model.objects import (
    DEFINITION,
    FLUX_INSTANCE,
    HELM_RELEASE,
    KUSTOMIZE_GROUP,
    NAMESPACE,
    PRUNE_MARKER,
    Declared,
    Key,
    Marker,
)
from prunelint.model.operator import is_paused
from prunelint.model.state import Owner, State
from prunelint.model.unbuilt import Unbuilt
from prunelint.model.versions import VersionRange
from prunelint.plan import blind_spots, credentials, immutable, markers
from prunelint.plan.helm_controller import chart_name
from prunelint.plan.ordering import waits_for
from prunelint.plan.reasons import marked, switch
from prunelint.plan.records import Cause, Change, Fate, Reason, Verdict
from prunelint.plan.served import unserved
from prunelint.plan.skipped import nameless_entry

_FLUX_CONTROLLERS = ("kustomize-controller", "source-controller")
_FLUX_CHARTS = ("flux-instance", "flux2")
_UNDELETABLE_NAMESPACES = ("default", "kube-system", "kube-public")


def identity(key: Key) -> Hashable:
    return key


def on_prune(before: Owner, after: Owner, change: Change, obstacle: Reason | None) -> Verdict:
    """The verdict on objects that leave the build of a Kustomization that stays."""
    flux, old, new = change.base.flux, before.spec, after.spec._replace(key=before.key)
    if old.target != new.target:
        # Two kubeconfigs may reach the same cluster.
        certain = not (old.credentials.kubeconfig and new.credentials.kubeconfig)
        at = (new if new.credentials.kubeconfig else old).at("kubeConfig")
        return _orphaned(Reason(Cause.TARGET_CHANGED, old.key, at, certain))
    if obstacle:
        return Verdict(Fate.BLOCKED, obstacle)
    if new.prune is None:
        return _undecided(new)
    if not new.prune:
        return _orphaned(switch(Cause.PRUNE_DISABLED, new if old.prune else old, "prune"))
    if flux.until <= versions.INVENTORY.since <= change.head.flux.since:
        return _orphaned(Reason(Cause.SNAPSHOT_NOT_MIGRATED, old.key, certain=False))
    if flux.until <= versions.INVENTORY.since and (
        field := blind_spots.unchecksummed(before, after, change)
    ):
        return _orphaned(Reason(Cause.CHECKSUM_UNCHANGED, old.key, new.at(field), note=field))
    is_reapplied = old.path != new.path or old.suspend
    if is_reapplied and is_v1beta1(new) and flux.has(versions.INVENTORY_LOST_THROUGH_V1BETA1):
        return _orphaned(_inventory_lost(new, certain=False))
    return Verdict(Fate.DELETED, Reason(Cause.PRUNED, old.key))


def on_finalize(owner: Owner, change: Change, by_cascade: bool) -> Verdict:
    """The verdict on the objects of a Kustomization that is deleted."""
    spec = owner.spec
    if reason := next(finalizer_blockers(spec, change.base.flux, by_cascade), None):
        is_undecided = reason.cause is Cause.PRUNE_DISABLED and spec.prune is None
        return _undecided(spec) if is_undecided else _orphaned(reason)
    return credentials.at_deletion(spec, change) or Verdict(
        Fate.DELETED, Reason(Cause.OWNER_DELETED, spec.key)
    )


def hang(owner: Owner, change: Change) -> Reason | None:
    """Why the finalizer may never finish, although it deletes the objects."""
    return nameless_entry(owner, change.base.flux)


def on_delete(item: Declared, owner: Owner, change: Change, why: Reason) -> Verdict:
    """The verdict on one object that its Kustomization tries to delete."""
    base, flux, live = change.base, change.base.flux, item.live
    skipped = markers.skip(item, flux)
    if marker := markers.guard(item, flux):
        # Git cannot tell whether the guard was applied before the object began to be skipped.
        certain = bool(live) or skipped in (None, marker)
        return _orphaned(marked(Cause.PRUNE_MARKER, item, owner.key, marker, certain))
    if label := owner.spec.overwritten_owner_label:
        at = owner.spec.at("commonMetadata", "labels", label)
        return _orphaned(Reason(Cause.OWNER_LABEL_OVERWRITTEN, owner.key, at, note=label))
    if not live and _applies_itself(item.key, owner, change):
        at = base.owners[item.key].objects[item.key].place
        return _orphaned(Reason(Cause.APPLIES_ITSELF, item.key, at).racing(Fate.DELETED))
    if live and live.owner != owner.key.id.namespaced_name and any(live.owner):
        other = owner.key.beside(owner.key.kind, live.owner[1], live.owner[0])
        return Verdict(Fate.MOVED, Reason(Cause.HANDED_OVER, owner.key, other=other, observed=True))
    if base.installation.has_operator and _belongs_to_operator(item, change):
        return Verdict(Fate.MOVED, Reason(Cause.HANDED_OVER, owner.key, certain=False))
    defect = versions.SKIPPED_OBJECTS_FORGOTTEN
    if skipped and flux.may_have(defect) and not (live and live.in_inventory):
        # The Flux Operator runs the newest release of a range such as `2.x`, its default.
        has_fix = base.installation.has_operator and defect.until < flux.until
        if live or not has_fix:
            certain = flux.has(defect) or bool(live)
            return _orphaned(marked(Cause.SKIPPED_AT_APPLY, item, owner.key, skipped, certain))
        why = why._replace(certain=False)
    if live and not (live.in_inventory and any(live.owner)):
        return _orphaned(Reason(Cause.NOT_IN_INVENTORY, owner.key, item.place, observed=True))
    defect = versions.CUSTOM_RESOURCES_NOT_LISTED
    if flux.stated and flux.may_have(defect) and not blind_spots.is_compiled_in(item.id.group):
        cause = Cause.CUSTOM_RESOURCES_NOT_LISTED
        return _orphaned(Reason(cause, owner.key, owner.spec.at("prune"), flux.has(defect)))
    if reason := blind_spots.not_served(item, change):
        return _orphaned(reason)
    if is_undeletable(item.key):
        return _refused(item, owner, flux, in_finalizer=why.cause is Cause.OWNER_DELETED)
    if blind_spots.changes_group(item, change):
        at = item.at("apiVersion")
        certain = not unserved(base, item.key.target, item.api_version, item.id.kind)
        return Verdict(Fate.RECREATED, Reason(Cause.API_GROUP_CHANGED, owner.key, at, certain))
    return Verdict(Fate.DELETED, why)


def finalizer_blockers(
    spec: OwnerSpec, flux: VersionRange, by_cascade: bool = False
) -> Iterator[Reason]:
    """A reason for each setting that makes the finalizer orphan its objects, in order of effect."""
    policy = spec.deletion_policy if flux.may_have(versions.DELETION_POLICY) else ""
    if spec.suspend:
        yield switch(Cause.DELETED_WHILE_SUSPENDED, spec, "suspend")
    if policy == "Orphan":
        yield switch(Cause.ORPHAN_POLICY, spec, "deletionPolicy")
    if policy not in ("Delete", "WaitForTermination") and not spec.prune:
        yield switch(Cause.PRUNE_DISABLED, spec, "prune")
    # A cascade deletes through the preferred version, whatever the manifest's.
    loses_inventory = versions.INVENTORY_LOST_THROUGH_V1BETA1
    if is_v1beta1(spec) and flux.may_have(loses_inventory) and not by_cascade:
        yield _inventory_lost(spec, flux.has(loses_inventory))


def is_set_to_clean_up(spec: OwnerSpec, flux: VersionRange) -> bool:
    """Whether `prune` and `deletionPolicy` may let the finalizer delete its objects."""
    causes = {reason.cause for reason in finalizer_blockers(spec, flux)}
    is_off = Cause.PRUNE_DISABLED in causes and spec.prune is False
    return not (is_off or Cause.ORPHAN_POLICY in causes)


def orphaning_switch(spec: OwnerSpec, flux: VersionRange) -> tuple[str, str]:
    """The field and value that make this Kustomization's finalizer leave its objects."""
    has_policy = flux.has(versions.DELETION_POLICY) or spec.deletion_policy
    is_v1 = spec.declared and spec.declared.api_version.endswith("/v1")
    return ("deletionPolicy", "Orphan") if has_policy and is_v1 else ("prune", "false")


def prunes_an_empty_path(flux: VersionRange) -> bool:
    """Whether a directory without manifests builds, and so prunes everything."""
    return not any(map(flux.has, versions.EMPTY_DIRECTORY_FAILS))


def forgets_on_resume(spec: OwnerSpec) -> bool:
    """Whether resuming it drops from the inventory what was removed meanwhile."""
    return spec.prune is False


def yields_to(item: Declared, owner: Owner, heir: Owner, change: Change) -> bool:
    """Whether `heir` has certainly labelled the object as its own before `owner` prunes."""
    has_taken_over = change.base.owners[owner.key].spec.suspend and any(
        each.key == heir.key and not each.spec.suspend for each in change.base.owners_of[item.key]
    )
    # An object that is skipped at apply never gets its new owner's labels.
    is_relabelled = not markers.skip(item, change.base.flux)
    # A build with old inputs makes the heir Ready at the new revision too.
    is_in_time = item.key in change.early.get(heir.key, heir).objects
    return is_relabelled and (has_taken_over or (is_in_time and waits_for(owner, heir.key, change)))


def may_start_before(owner: Owner, other: Key, change: Change) -> bool:
    """True unless `dependsOn` prevents it: a new revision starts all Kustomizations together."""
    return not waits_for(owner, other, change)


def guard(flux: VersionRange) -> str | None:
    """The annotation that exempts an object from pruning, if this Flux version has one."""
    return f"{PRUNE_MARKER}: disabled" if flux.may_have(versions.PRUNE_MARKER) else None


def guard_on(item: Declared, flux: VersionRange) -> Marker | None:
    """The marker that keeps this object from being deleted."""
    return markers.guard(item, flux)


def is_undeletable(key: Key) -> bool:
    """Whether it is a Namespace that the API server refuses to delete."""
    return key.kind == NAMESPACE and key.id.name in _UNDELETABLE_NAMESPACES


def failed_guard(item: Declared, flux: VersionRange) -> Marker | None:
    """A marker that looks as if it prevents deletion, but is misspelt or never applied."""
    written = item.written_markers(PRUNE_MARKER)
    misspelt = (each for each in written if each.value.lower() not in ("enabled", "true"))
    return markers.never_applied(item, flux) or next(misspelt, None)


def collects_later(cause: Cause, state: State) -> bool:
    """Always false: Flux never prunes an object that has left the inventory."""
    return False


def is_vital(key: Key, change: Change) -> bool:
    """Whether Flux needs the object to run: its controllers, CRD, root, source or namespace."""
    base = change.base
    if key.kind == HELM_RELEASE and key in base.helm_releases:
        return chart_name(base.helm_releases[key], base) in _FLUX_CHARTS
    if key in base.owners and _installs_flux(base.owners[key], base):
        return True
    if key.kind == DEFINITION:
        return key.id.name == f"kustomizations.{KUSTOMIZE_GROUP}"
    if key.kind == ("Deployment", "apps"):
        return key.id.name in _FLUX_CONTROLLERS and key.id.namespace == base.root.key.id.namespace
    is_needed = key in (base.root.key, change.head.root.source, base.root.key.namespace_key)
    return is_needed or (key.kind == FLUX_INSTANCE and not is_paused(base.objects[key]))


def _installs_flux(owner: Owner, state: State) -> bool:
    """Whether a Kustomization applies Flux's OCI manifests here, and deletes them when it goes."""
    url = text(spec_of(state.objects.get(owner.spec.source)), "url")
    if not url.rstrip("/").endswith("/flux-manifests") or owner.spec.target:
        return False
    # The Flux Operator takes the controllers over.
    is_spared = state.installation.has_operator or any(finalizer_blockers(owner.spec, state.flux))
    return not is_spared


def _applies_itself(key: Key, owner: Owner, change: Change) -> bool:
    """Whether a child of `owner` goes on applying its own manifest, and so holds its labels."""
    child = change.base.owners.get(key)
    if child is None or child.parent != owner.key or key not in child.objects:
        return False
    builds = change.head.stale.get(key, ())
    return key not in change.head.owners and all(key in each.inventory.objects for each in builds)


def _refused(item: Declared, owner: Owner, flux: VersionRange, in_finalizer: bool) -> Verdict:
    """The verdict on a Namespace that the API server refuses to delete."""
    reason = Reason(
        Cause.UNDELETABLE_NAMESPACE, item.key, item.at("metadata", "name"), other=owner.key
    )
    if in_finalizer or flux.has(versions.FAILED_PRUNE_IS_RETRIED):
        return Verdict(Fate.BLOCKED, reason)
    return _orphaned(reason._replace(certain=not flux.may_have(versions.FAILED_PRUNE_IS_RETRIED)))


def _belongs_to_operator(item: Declared, change: Change) -> bool:
    """Whether the Flux Operator takes the object over, as it does what `flux bootstrap` made."""
    root = change.base.root
    is_root = change.head.root.kind == "flux-instance" and item.key in (root.key, root.source)
    return is_root or (item.is_part_of_flux and not item.key.target)


def is_v1beta1(spec: OwnerSpec) -> bool:
    return spec.declared is not None and spec.declared.api_version.endswith("/v1beta1")


def _inventory_lost(spec: OwnerSpec, certain: bool) -> Reason:
    at = spec.declared.at("apiVersion") if spec.declared else None
    return Reason(Cause.INVENTORY_LOST, spec.key, at, certain)


def _undecided(spec: OwnerSpec) -> Verdict:
    message = "`prune` is set by a variable that only the cluster knows"
    part = Unbuilt("unknown-variable", "prune", message, spec.at("prune"))
    return Verdict(Fate.UNKNOWN, Reason(Cause.NOT_BUILT, spec.key, part.place, False, part=part))


def _orphaned(reason: Reason) -> Verdict:
    return Verdict(Fate.ORPHANED, reason)


def obstacles(owner: Owner, change: Change) -> Iterator[Reason]:
    """A reason for each object that the API server refuses. One fails the whole apply."""
    yield from immutable.refusals(owner, change)
    target = owner.spec.target
    for api in sorted(owner.inventory.apis):
        missing = unserved(change.head, target, *api)
        if missing is None or not missing.certain:
            continue
        for item in owner.objects.values():
            if (item.api_version, item.id.kind) == api and not markers.never_applied(
                item, change.head.flux
            ):
                # An upgrade in the same change may come after the prune.
                certain = item.key not in change.base.objects or bool(
                    unserved(change.base, target, *api)
                )
                at, note = item.at("apiVersion"), missing.replacement or ""
                yield Reason(
                    Cause.API_STOPS_APPLY, item.key, at, certain, owner.key, missing.observed, note
                )
