"""Reports objects that stay because a defect or limit of Flux makes it lose track of them."""

from __future__ import annotations

from collections.abc import Iterator

from prunelint.findings.advice.phrases import first, leftover_fix, subject, them
from prunelint.findings.advice.steps import Step, allow, in_file
from prunelint.findings.rule import Finding, rule
from prunelint.model.kinds import OwnerKind
from prunelint.plan.records import Case, Cause, Plan

# What is wrong, and what to do before the removal so that Flux deletes after all.
_DEFECTS = {
    Cause.CUSTOM_RESOURCES_NOT_LISTED: (
        "Flux 0.5.0 to 0.5.5 cannot list CRDs or custom resources, other than its own.",
        "upgrade Flux to 0.5.6 or later",
    ),
    Cause.SNAPSHOT_NOT_MIGRATED: (
        "Flux 0.18 starts a new inventory, and does not carry over what the old release applied.",
        "upgrade Flux",
    ),
    Cause.CHECKSUM_UNCHANGED: (
        "Before 0.18, Flux prunes only when the checksum of the files changes, and a "
        "Kustomization's own `targetNamespace` and patches are not in it.",
        "upgrade Flux to 0.18.0 or later",
    ),
    Cause.SKIPPED_AT_APPLY: (
        "Flux 2.7.0 to 2.8.6 leaves out of the inventory any object that it skips at apply.",
        "upgrade Flux to 2.8.7 or later, or remove `{note}`{where}",
    ),
    Cause.PREFERRED_VERSION_ONLY: (
        "Flux 1.16 to 1.19 lists only the preferred version of each API group, and so misses a "
        "kind that is not in that version. An upgrade also collects earlier leftovers.",
        "upgrade Flux to 1.20.0 or later",
    ),
    Cause.NEVER_COLLECTED: (
        "Flux v1 never collects Endpoints, an object that has an ownerReference, or a namespace "
        "or kind that its flags leave out.",
        "",
    ),
    Cause.NOT_IN_INVENTORY: (
        "Flux deletes only what is in a Kustomization's inventory and carries its labels. The "
        "cluster shows that this is not so here, as happens after an apply that failed halfway.",
        "",
    ),
}


@rule("flux-defect", "error", *_DEFECTS, Cause.NAMELESS_ENTRY, Cause.SKIPPED_OBJECT_FLAPS)
def check(case: Case, plan: Plan) -> Iterator[Finding]:
    if case.reason.cause is Cause.NAMELESS_ENTRY:
        yield _nameless_entry(case)
    elif case.reason.cause is Cause.SKIPPED_OBJECT_FLAPS:
        yield _flaps(case, plan)
    else:
        yield _lost_sight(case, plan)


def _nameless_entry(case: Case) -> Finding:
    reason = case.reason
    assert reason.other
    skipped = reason.other.id.label
    return Finding(
        f"{reason.culprit.id.label} may hang in Terminating, because Flux skips {skipped}",
        f"If `{reason.note}` kept it from ever being created, Flux 2.1 to 2.6 lists it without a "
        "name, and the finalizer fails on that entry.",
        [Step(first("Upgrade Flux to 2.7.0 or later")), allow(f"If {skipped} exists")],
    )


def _flaps(case: Case, plan: Plan) -> Finding:
    reason = case.reason
    return Finding(
        f"{subject(case, 'may be', 'may be')} deleted and created by turns",
        f"Flux 2.7.0 to 2.8.6 loses track of a cluster-wide object with `{reason.note}` if the "
        "build gives it a namespace.",
        [Step(f"Use Flux 2.8.7 or later, or remove `{reason.note}`{in_file(reason.at)}."), allow()],
        severity=None if any(map(plan.holds_data, case.objects)) else "warning",
    )


def _lost_sight(case: Case, plan: Plan) -> Finding:
    reason, flux = case.reason, plan.base.flux
    detail, cure = _DEFECTS[reason.cause]
    if reason.cause is Cause.NOT_IN_INVENTORY and plan.base.root.owner_kind is OwnerKind.FLUX1:
        detail = "Flux v1 collects only what has its `sync-gc-mark` label. The cluster shows none."
    cure = cure.format(note=reason.note, where=in_file(reason.at))
    is_a_guess = not reason.certain and not flux.is_one_release
    if is_a_guess:
        detail += " Git does not show this cluster's release: give it with `--flux-version`."
    elif not reason.certain and reason.cause is Cause.PREFERRED_VERSION_ONLY:
        detail += " Whether this kind is missed depends on `--kubernetes-version`."
    verbs = ("stays", "stay") if reason.certain else ("may stay", "may stay")
    release = f"Flux {flux.stated}" if flux.stated else "Flux"
    to_delete = [Step(first(f"To delete {them(case)}: {cure}"))] if cure else []
    return Finding(
        f"{subject(case, *verbs)} in the cluster, because {release} loses sight of {them(case)}",
        detail,
        leftover_fix(case, plan, *to_delete),
        severity="warning" if is_a_guess else None,
    )
