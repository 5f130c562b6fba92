"""Reports deletions of data, of objects still in Git, of guarded objects, or of Flux itself."""

from __future__ import annotations

from collections.abc import Iterator

from prunelint.findings.advice.phrases import first, in_file, keys, subject, them, verbs
from prunelint.findings.advice.steps import Step, allow, show_contents
from prunelint.findings.rule import Finding, rule
from prunelint.model import versions
from prunelint.model.kinds import OwnerKind
from prunelint.model.objects import (
    DEFINITION,
    NAMESPACE,
    PRUNE_MARKER,
    VOLUMES,
    Declared,
    holds_data,
)
from prunelint.plan import markers
from prunelint.plan.controllers import controller_of
from prunelint.plan.records import Case, Cause, Plan
from prunelint.words import listing

_CASCADE = "Kubernetes deletes all that a Namespace or CRD holds, whatever Flux's markers say."
_TO_RETIRE = "To retire Flux and keep the workloads, use `flux uninstall` instead."
_TO_MIGRATE = first(
    "To hand Flux over to the operator: add the FluxInstance and keep the old files",
    "their removal",
)


@rule(
    "destructive-prune",
    "warning",
    Cause.DATA_DELETED,
    Cause.DECLARED_DELETED,
    Cause.FLUX_DELETED,
    Cause.GUARD_TOO_LATE,
    Cause.GUARD_INEFFECTIVE,
)
def check(case: Case, plan: Plan) -> Iterator[Finding]:
    reason, culprit = case.reason, case.reason.culprit.id.label
    holders = [item for item in case.objects if holds_data(item.id)]
    look = show_contents(keys(holders))
    if reason.cause is Cause.FLUX_DELETED:
        where = in_file(plan.base.objects[reason.culprit].place)
        is_flux1 = plan.base.root_owner.kind is OwnerKind.FLUX1
        yield Finding(
            f"Flux prunes itself: {culprit} {verbs(case, 'is', 'are')[0]} deleted",
            "All else that Flux v1 applied stays in the cluster, and no longer follows from Git."
            if is_flux1
            else "Flux needs it to run. Depending on what goes first, the cluster loses all that "
            "Flux applied, or is left with finalizers that nothing will ever clear.",
            [
                Step(f"Keep it in the build: it is declared{where}."),
                Step(_TO_MIGRATE if _migrates(plan) else _TO_RETIRE),
                allow(),
            ],
            severity="error",
        )
    elif reason.cause is Cause.DECLARED_DELETED:
        yield _still_declared(case, plan, look)
    elif reason.cause is Cause.GUARD_TOO_LATE:
        yield _too_late(case, look)
    elif reason.cause is Cause.GUARD_INEFFECTIVE:
        yield _ineffective(case, plan, look)
    else:
        has_cascade = any(item.key.kind not in VOLUMES for item in holders)
        one, many = verbs(case, "is deleted", "are deleted")
        yield Finding(
            f"{listing([item.id.label for item in holders])} "
            + (
                f"{one}, with all that it holds"
                if len(holders) == 1
                else f"{many}, with all that they hold"
            ),
            _CASCADE
            if has_cascade
            else "Unless its reclaim policy is Retain, a volume's data is lost.",
            [_keep(plan, holders), *look],
        )


def _migrates(plan: Plan) -> bool:
    return plan.head.installation.has_operator and not plan.base.installation.has_operator


def _still_declared(case: Case, plan: Plan, look: list[Step]) -> Finding:
    takers = [item for item in case.objects if item.key.kind in (NAMESPACE, DEFINITION)]
    taken = [item.id.label for item in case.objects if item.key.kind not in (NAMESPACE, DEFINITION)]
    takers = takers or [plan.base.objects[case.reason.culprit]]
    one, many = verbs(case, "is deleted, and takes", "are deleted, and take")
    happens, to_delete = (
        (one, "To delete it: remove what it holds from Git too.")
        if len(takers) == 1
        else (many, "To delete them: remove what they hold from Git too.")
    )
    return Finding(
        f"{listing([item.id.label for item in takers], 2)} {happens} "
        f"{listing(taken) or 'objects'} that Git still declares",
        _CASCADE,
        [_keep(plan, takers), *look, Step(to_delete), allow()],
        severity="error",
    )


def _keep(plan: Plan, holders: list[Declared]) -> Step:
    files = listing(sorted({item.place.path for item in holders if item.place}))
    owners = [plan.base.owners_of[item.key][0] for item in holders]
    guard = controller_of(owners[0]).guard(plan.base.flux)
    what = "it" if len(holders) == 1 else "them"
    if owners[0].kind is OwnerKind.FLUX_INSTANCE:
        return Step(f"To keep {what}: leave the component in `components` in {files}.")
    if len(guards := {controller_of(each).guard(plan.base.flux) for each in owners}) > 1:
        both = " and ".join(sorted(f"`{each}`" for each in guards))
        return Step(first(f"To keep {what}: add the annotations {both} in {files}"))
    if guard is None:
        return Step(f"To keep {what}: leave {files} in the build.")
    action = f"To keep {what}: add the annotation `{guard}` in {files or 'the manifest'}"
    # Flux would never apply the guard to an object that it skips.
    skips = {marker.name for item in holders if (marker := markers.skip(item, plan.base.flux))}
    in_place_of = f", in place of {listing([f'`{name}`' for name in sorted(skips)])}"
    return Step(first(action + in_place_of * bool(skips)))


def _too_late(case: Case, look: list[Step]) -> Finding:
    reason = case.reason
    return Finding(
        _in_spite(case),
        "It is set in the same range as the removal, and Flux fetches only the last commit.",
        [Step(first(f"To keep {them(case)}: set `{reason.note}`{in_file(reason.at)}")), *look],
    )


def _ineffective(case: Case, plan: Plan, look: list[Step]) -> Finding:
    """The finding for a marker that fails to prevent a deletion.

    Without data at stake it is only a note: the marker may have had another purpose.
    """
    where = in_file(case.reason.at)
    owner = plan.base.owners[plan.outcomes[case.objects[0].key].owner]
    if owner.kind.is_of_the_operator:
        guard = controller_of(owner).guard(plan.base.flux)
        detail = f"The Flux Operator deletes it, and honours only `{guard}`."
        action = f"add `{guard}`{where}"
    elif plan.base.flux.may_have(versions.PRUNE_MARKER):
        detail = (
            f"Only `{PRUNE_MARKER}: disabled`, spelt so, guards an object. A marker that makes "
            "Flux skip the apply never reaches the cluster."
        )
        action = f"replace it with `{PRUNE_MARKER}: disabled`{where}"
    else:
        detail, action = "Flux reads that marker from 0.8.0.", "upgrade Flux"
    fix = [Step(first(f"To keep {them(case)}: {action}")), *look]
    return Finding(_in_spite(case), detail, fix, severity=None if look else "note")


def _in_spite(case: Case) -> str:
    return f"{subject(case, 'is', 'are')} deleted in spite of `{case.reason.note}`"
