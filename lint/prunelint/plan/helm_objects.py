"""What helm-controller and Helm do with the objects of a release.

Implements `controllers.Controller`. In each function, the first match wins.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from prunelint.manifests.fields import text
from prunelint.model.kinds import OwnerKind, is_suspended, spec_of
from prunelint.model.objects import PRUNE_MARKER, Declared, Key, Marker
from prunelint.model.release_objects import POLICY, Role, annotation, hook_words, read_stateful_set
from prunelint.model.state import Owner, State
from prunelint.model.versions import VersionRange
from prunelint.plan import helm_controller
from prunelint.plan.reasons import switch
from prunelint.plan.records import Cause, Change, Fate, Reason, Verdict

_SURE_TO_RUN = {"pre-install", "post-install", "pre-delete", "post-delete"}


def identity(key: Key) -> Hashable:
    return key


def obstacles(owner: Owner, change: Change) -> Iterator[Reason]:
    """A reason for each changed source or values object that is, or whose owner is, suspended."""
    base, head = change.base, change.head
    release = head.helm_releases.get(owner.key)
    for key in release.inputs if release else ():
        old, new = base.objects.get(key), head.objects.get(key)
        if not (old and old.resource and new and new.resource):
            continue
        if old.resource.data == new.resource.data:
            continue
        if is_suspended(old) and is_suspended(new):
            yield Reason(Cause.OWNER_SUSPENDED, key, new.at("spec", "suspend"))
        for holder in head.owners_of[key]:
            if holder.spec.suspend:
                yield switch(Cause.OWNER_SUSPENDED, holder.spec, "suspend")


def on_prune(before: Owner, after: Owner, change: Change, obstacle: Reason | None) -> Verdict:
    """The verdict on the objects that an upgrade drops."""
    if reason := helm_controller.abandonment(before.key, change):
        return Verdict(Fate.ORPHANED, reason)
    if obstacle:
        return Verdict(Fate.BLOCKED, obstacle)
    return Verdict(Fate.DELETED, Reason(Cause.PRUNED, before.key, certain=_is_sure(before, after)))


def on_finalize(owner: Owner, change: Change, by_cascade: bool) -> Verdict:
    """The verdict on the objects of a release whose HelmRelease is deleted, or reinstalls it."""
    release = change.base.helm_releases.get(owner.key)
    if heir := _upgrading_heir(owner, change):
        reason = Reason(Cause.PRUNED, owner.key, certain=_is_sure(owner, heir))
        return Verdict(Fate.DELETED, reason)
    if release and (verdict := helm_controller.without_uninstall(release, change)):
        return verdict
    return Verdict(Fate.DELETED, Reason(Cause.OWNER_DELETED, owner.key, certain=_is_sure(owner)))


def hang(owner: Owner, change: Change) -> Reason | None:
    """Always None: Git does not show whether a hook will finish."""
    return None


def on_delete(item: Declared, owner: Owner, change: Change, why: Reason) -> Verdict:
    """The verdict on one object in an upgrade or an uninstall. Helm ignores who applied it last."""
    role, is_upgrade = owner.inventory.release.role(item), why.cause is Cause.PRUNED

    def stays(cause: Cause, certain: bool = True) -> Verdict:
        at = owner.spec.declared.at("kind") if owner.spec.declared else None
        return Verdict(Fate.ORPHANED, Reason(cause, owner.key, at, certain and why.certain))

    if role is Role.CRD_FOLDER:
        return stays(Cause.CRD_FOLDER)
    if role is Role.HOOK:
        return stays(Cause.HOOK_LEFT, bool(item.live or hook_words(item) & _SURE_TO_RUN))
    if role is Role.CLAIM and not _goes_with_its_set(item, owner, change, why):
        return stays(Cause.CLAIM_RETAINED)
    if role is Role.TEMPLATE and (_is_kept_live(item) if is_upgrade else annotation(item, POLICY)):
        # An uninstall reads the stored manifest, which the live object only suggests.
        return stays(Cause.RESOURCE_POLICY, item.resource is not None)
    if not is_upgrade and _may_lose_its_record(item, owner, change):
        return Verdict(Fate.DELETED, why.racing(Fate.ORPHANED))
    return Verdict(Fate.DELETED, why)


def yields_to(item: Declared, owner: Owner, heir: Owner, change: Change) -> bool:
    """Whether `heir` takes over the release itself. Helm yields to no other owner."""
    successor = _upgrading_heir(owner, change)
    return successor is not None and successor.key == heir.key


def may_start_before(owner: Owner, other: Key, change: Change) -> bool:
    """Always false: a new revision does not start it, and it acts on a whole spec."""
    return False


def guard(flux: VersionRange) -> str | None:
    """The annotation that keeps Helm from deleting an object."""
    return f"{POLICY}: keep"


def guard_on(item: Declared, flux: VersionRange) -> Marker | None:
    """The marker that keeps this object from being deleted."""
    return next((each for each in item.markers(POLICY) if each.value == "keep"), None)


def failed_guard(item: Declared, flux: VersionRange) -> Marker | None:
    """A policy that is misspelt or a label, or kustomize-controller's marker."""
    written = item.written_markers(POLICY) + item.written_markers(PRUNE_MARKER)
    return next((each for each in written if each.value.lower() in ("keep", "disabled")), None)


def collects_later(cause: Cause, state: State) -> bool:
    """Always false: Helm forgets an object that has left the manifest."""
    return False


def is_vital(key: Key, change: Change) -> bool:
    """Always false: the root is never a release."""
    return False


def on_move(owner: Owner, heir: Owner, race: Reason | None, change: Change) -> Verdict | None:
    """The verdict on an object that its owner deletes and `heir` declares, if either is a release.

    None where the HelmRelease itself moves, which is a race like any other.
    """
    is_from, is_to = (each.kind is OwnerKind.HELM_RELEASE for each in (owner, heir))
    if not (is_from or is_to):
        return None
    if heir.key == owner.key:
        is_reinstalled = race and race.cause in helm_controller.REINSTALLS
        return Verdict(Fate.RECREATED, race) if race and is_reinstalled else None
    old, new = change.base.helm_releases.get(owner.key), change.head.helm_releases.get(heir.key)
    if old and new and old.release == new.release:
        reason = helm_controller.renaming(old, new)
        return Verdict(Fate.RECREATED, reason.racing(Fate.MOVED))
    at = owner.spec.declared.at("kind") if owner.spec.declared else owner.spec.at()
    reason = Reason(Cause.MOVED_WITH_HELM, owner.key, at, other=heir.key)
    # A Kustomization applies it again at its next interval. Helm does so only at an upgrade.
    if is_to:
        return Verdict(Fate.DELETED, reason.racing(Fate.RECREATED))
    return Verdict(Fate.RECREATED, reason)


def following(owner: Owner, fate: Fate, change: Change) -> Iterator[Declared]:
    """The objects that share the fate of an owner that is not deleted.

    What an uninstall would leave does not wait for one that is blocked.
    """
    is_waiting = owner.kind is OwnerKind.HELM_RELEASE and fate is Fate.BLOCKED
    why = Reason(Cause.OWNER_DELETED, owner.key)
    for item in owner.objects.values():
        if not is_waiting or on_delete(item, owner, change, why).fate is Fate.DELETED:
            yield item


def _is_sure(*owners: Owner) -> bool:
    return not any(each.inventory.release.doubts for each in owners)


def _upgrading_heir(owner: Owner, change: Change) -> Owner | None:
    """The new HelmRelease that takes over the release of this suspended one."""
    release = change.base.helm_releases.get(owner.key)
    heir = helm_controller.heir_of(release, change) if release and release.suspend else None
    return change.head.owners.get(heir.key) if heir else None


def _is_kept_live(item: Declared) -> bool:
    """Whether an upgrade spares the object. It reads the live object, and wants this spelling."""
    return (item.live.annotations.get(POLICY) if item.live else annotation(item, POLICY)) == "keep"


def _goes_with_its_set(claim: Declared, owner: Owner, change: Change, why: Reason) -> bool:
    key = owner.inventory.release.claims[claim.key]
    after = change.head.owners.get(owner.key) if why.cause is Cause.PRUNED else None
    if after and key in after.objects:
        now = read_stateful_set(after.objects[key])
        return now.deletes_scaled_claims and now.has_template_of(claim.key)
    if (old := owner.objects.get(key)) is None or not read_stateful_set(old).deletes_claims:
        return False
    propagation = text(spec_of(owner.spec.declared), "uninstall", "deletionPropagation")
    is_orphaned = propagation == "orphan" and why.cause is not Cause.PRUNED
    return not is_orphaned and on_delete(old, owner, change, why).fate is Fate.DELETED


def _may_lose_its_record(item: Declared, owner: Owner, change: Change) -> bool:
    """Whether the Namespace that stores the release goes too, and does not take the object."""
    release = change.base.helm_releases.get(owner.key)
    is_lost = release is not None and release.storage in change.deleted_keys
    return is_lost and item.key.namespace_key not in change.deleted_keys
