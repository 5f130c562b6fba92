"""Words each cause as a "because" clause, for the reports of `audit` and `why`."""

from __future__ import annotations

from prunelint.model.objects import HELM_RELEASE, OPERATOR_GROUP
from prunelint.plan.records import Cause, Outcome, Reason
from prunelint.plan.tracking import INFERRED

_CLAUSES = {
    Cause.PRUNED: "{culprit} has prune on",
    Cause.OWNER_DELETED: "{culprit} goes, and deletes what it applied",
    Cause.PRUNE_DISABLED: "{culprit} has prune off",
    Cause.DELETED_WHILE_SUSPENDED: "{culprit} is deleted while suspended",
    Cause.PRUNE_MARKER: "of the marker `{note}`",
    Cause.OWNER_LABEL_OVERWRITTEN: "{culprit} overwrites its own label `{note}`",
    Cause.APPLIES_ITSELF: "{culprit} applies its own manifest",
    Cause.DAEMON_DELETED: "Flux v1 is deleted, and has no finalizer",
    Cause.NAMELESS_ENTRY: "the finalizer of {culprit} fails on an object that it never created",
    Cause.ORPHAN_POLICY: "{culprit} has `deletionPolicy: Orphan`",
    Cause.INVENTORY_LOST: "{culprit} is v1beta1, which loses its inventory",
    Cause.API_NOT_SERVED: "of an API version that is, or may be, no longer served",
    Cause.CUSTOM_RESOURCES_NOT_LISTED: "Flux 0.5.0 to 0.5.5 cannot prune custom resources",
    Cause.SNAPSHOT_NOT_MIGRATED: "the upgrade to Flux 0.18 starts a new inventory",
    Cause.CHECKSUM_UNCHANGED: "before Flux 0.18 a new `{note}` alone prunes nothing",
    Cause.SKIPPED_AT_APPLY: "Flux 2.7.0 to 2.8.6 forgets what `{note}` makes it skip",
    Cause.NOT_IN_INVENTORY: "{culprit} does not track it",
    Cause.PREFERRED_VERSION_ONLY: "Flux 1.16 to 1.19 does not list this kind",
    Cause.NEVER_COLLECTED: "Flux v1 never collects such an object",
    Cause.TARGET_CHANGED: "{culprit} is pointed at another cluster",
    Cause.PATHS_CHANGED: "Flux v1 is pointed at other paths",
    Cause.RELEASE_ABANDONED: "{culprit} is pointed at another release",
    Cause.CLAIM_RETAINED: "a StatefulSet of {culprit} retains its claims",
    Cause.RESOURCE_POLICY: "{culprit} sets `helm.sh/resource-policy`",
    Cause.CRD_FOLDER: "{culprit} does not delete what is under its chart's `crds/`",
    Cause.HOOK_LEFT: "{culprit} does not delete its hooks",
    Cause.OWNER_SUSPENDED: "{culprit} is suspended",
    Cause.BUILD_FAILED: "{culprit} does not build",
    Cause.APPLY_FAILED: "{culprit} cannot be applied",
    Cause.API_STOPS_APPLY: "the API version of {culprit} is not served",
    Cause.DEPENDENCY_REMOVED: "{culprit} depends on {other}, which goes",
    Cause.DEPENDENCY_MISSING: "{culprit} depends on {other}, which Git does not declare",
    Cause.DEPENDENCY_CYCLE: "{culprit} waits for itself",
    Cause.SOURCE_REMOVED: "{culprit} loses its source",
    Cause.VARIABLES_REMOVED: "{culprit} loses its variables",
    Cause.COPY_SOURCE_REMOVED: "{culprit} copies from {other}, which goes",
    Cause.UNDELETABLE_NAMESPACE: "Kubernetes refuses to delete {culprit}",
    Cause.ACCOUNT_REMOVED: "{culprit} loses its service account",
    Cause.ACCOUNT_ONLY_REMOTE: "the account of {culprit} is only on the remote cluster",
    Cause.ACCOUNT_MISSING: "Git does not declare the account of {culprit}",
    Cause.BINDING_REMOVED: "{culprit} loses the rights of its service account",
    Cause.KUBECONFIG_REMOVED: "{culprit} loses its kubeconfig",
    Cause.HANDED_OVER: "something else takes it over from {culprit}",
    Cause.RELEASE_RENAMED: "{culprit} is renamed",
    Cause.NOT_BUILT: "a part of {culprit} is not built",
}


def because(reason: Reason) -> str:
    """A reason as a clause, such as `because Kustomization flux-system/web has prune off`."""
    if reason.cause is Cause.NOT_IN_INVENTORY and reason.note:
        return f"because {reason.culprit.id.label} {reason.note}"
    if reason.cause is Cause.DELETED_WHILE_SUSPENDED and reason.note == INFERRED:
        return f"because {reason.culprit.id.label} was probably suspended when it was deleted"
    if reason.cause is Cause.PRUNED and reason.culprit.id.group == OPERATOR_GROUP:
        return f"because {reason.culprit.id.label} always prunes"
    if reason.cause is Cause.PRUNED and reason.culprit.kind == HELM_RELEASE:
        return f"because an upgrade of {reason.culprit.id.label} deletes what it drops"
    clause = _CLAUSES.get(reason.cause, "of {culprit} ({code})").format(
        culprit=reason.culprit.id.label,
        other=reason.other.id.label if reason.other else "",
        note=reason.note,
        code=reason.cause.value,
    )
    return f"because {clause}"


def explanation(outcome: Outcome) -> str:
    """The "because" clause for an outcome. For a cascade, it names the Namespace or CRD."""
    if outcome.cascade and outcome.via:
        return f"because it goes with {outcome.via.id.label}"
    return because(outcome.reason)
