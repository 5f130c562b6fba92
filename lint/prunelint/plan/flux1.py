"""What Flux v1's mark and sweep does with an object. The first match wins."""

from __future__ import annotations

from prunelint.files import name_matches
from prunelint.flux import releases
from prunelint.flux.objects import Declared
from prunelint.flux.root import Daemon, Root
from prunelint.plan.decisions import marked, switch
from prunelint.plan.records import Cause, Change, Fate, Reason, Verdict

_IGNORE_ANNOTATIONS = ("fluxcd.io/ignore", "flux.weave.works/ignore")


def sweeping(item: Declared, change: Change, obstacle: Reason | None) -> Verdict:
    base, head = change.base, change.head
    daemon, flux = base.top.spec, base.flux
    if obstacle:
        return Verdict(Fate.BLOCKED, obstacle)
    # The mark is set with collection off too, so turning it on sweeps up earlier leftovers.
    if not daemon.prune and not head.top.spec.prune:
        return Verdict(Fate.ORPHANED, switch(Cause.PRUNE_DISABLED, daemon, "prune"))
    if _mark_inputs(base.root) != _mark_inputs(head.root) and head.root.daemon:
        # The old daemon may still sweep an object whose file is gone.
        certain = item.place is not None and item.place.path in head.files
        reason = Reason(Cause.PATHS_CHANGED, daemon.key, head.root.daemon.paths_place, certain)
        return Verdict(Fate.ORPHANED, reason)
    honoured = ("sync_only", "true") if item.live else ("sync_only",)
    for marker in (each for name in _IGNORE_ANNOTATIONS for each in item.markers(name)):
        is_label = marker.place is not None and marker.place.keys[-2:-1] == ("labels",)
        fact = releases.FLUX1_IGNORE_BLOCKS_COLLECTION
        if marker.value in honoured and not is_label and flux.may_have(fact):
            reason = marked(Cause.PRUNE_MARKER, item, daemon.key, marker, flux.has(fact))
            return Verdict(Fate.ORPHANED, reason)
    if item.live and not item.live.in_inventory:
        reason = Reason(Cause.NOT_IN_INVENTORY, daemon.key, item.place, observed=True)
        return Verdict(Fate.ORPHANED, reason)
    is_owned = item.has_owner_reference and flux.may_have(releases.FLUX1_SPARES_OWNED_OBJECTS)
    if item.id.kind in ("Endpoints", "ComponentStatus") or is_owned:
        return Verdict(Fate.ORPHANED, Reason(Cause.NEVER_COLLECTED, item.key, item.at("kind")))
    if base.root.daemon and _is_out_of_sight(item, base.root.daemon):
        # It may never have been applied either.
        return Verdict(
            Fate.ORPHANED, Reason(Cause.NEVER_COLLECTED, item.key, item.at("kind"), False)
        )
    if missed := _outside_preferred_version(item, change):
        return Verdict(Fate.ORPHANED, missed)
    return Verdict(Fate.DELETED, Reason(Cause.PRUNED, daemon.key))


def _is_out_of_sight(item: Declared, daemon: Daemon) -> bool:
    allowed, namespace = daemon.allowed_namespaces, item.id.namespace
    kind = f"{item.api_version}/{item.id.kind}"
    return bool(any(allowed) and namespace and namespace not in allowed) or any(
        name_matches(kind, pattern) for pattern in daemon.excluded_kinds
    )


def _mark_inputs(root: Root) -> object:
    return root.url, root.branch, root.daemon and root.daemon.paths


def _outside_preferred_version(item: Declared, change: Change) -> Reason | None:
    defect, (base, head, _) = releases.FLUX1_LISTS_ONLY_PREFERRED_VERSIONS, change
    if not (base.flux.may_have(defect) and head.flux.may_have(defect)):
        return None
    reason = Reason(
        Cause.PREFERRED_VERSION_ONLY, base.top.key, item.at("kind"), base.flux.has(defect)
    )
    if hit := releases.FLUX1_KINDS_OUTSIDE_PREFERRED_VERSION.get(item.id.kind):
        # A manifest in the group's v1 shows that the kind has reached the preferred version.
        if item.api_version.endswith("/v1") or not base.kubernetes.may_have(hit):
            return None
        return reason._replace(
            culprit=item.key, certain=reason.certain and base.kubernetes.has(hit)
        )
    versions = {
        kind: definition.served
        for (_, kind), definition in base.definitions.items()
        if kind[1] == item.id.group
    }
    every = [version for served in versions.values() for version in served]
    if (
        item.key.kind in versions
        and every
        and max(every, key=_priority) not in versions[item.key.kind]
    ):
        return reason._replace(culprit=item.key)
    return None


def _priority(version: str) -> tuple[bool, bool, str]:
    """Kubernetes prefers a stable version to a beta, and that to an alpha."""
    return "alpha" not in version, "beta" not in version, version
