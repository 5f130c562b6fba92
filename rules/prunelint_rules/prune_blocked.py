"""Reports a failed build or apply, or a broken dependency or source, that stops pruning."""

from __future__ import annotations

import json
from collections.abc import Iterator

from prunelint.findings.advice import repairs, steps
from prunelint.findings.advice.phrases import deletions
from prunelint.findings.advice.steps import Step, allow
from prunelint.findings.rule import Finding, rule
from prunelint.model.objects import FLUX_INSTANCE
from prunelint.plan.obstacles import blocks_only_generated_objects, failed_before
from prunelint.plan.records import Case, Cause, Plan
from prunelint.records.check import Severity
from prunelint.words import listing

_LOSSES = {
    Cause.DEPENDENCY_REMOVED: ("dependency", "Remove it from `dependsOn`"),
    Cause.SOURCE_REMOVED: ("source", "Point `sourceRef` at a source that stays"),
    Cause.VARIABLES_REMOVED: ("source of variables", "Remove it from `substituteFrom`"),
    Cause.COPY_SOURCE_REMOVED: ("`copyFrom` source", "Remove the copy"),
}
_WAITS = "Until that is mended {} applies and prunes nothing; then it prunes all that has left."


@rule(
    "prune-blocked",
    "error",
    Cause.BUILD_FAILED,
    Cause.APPLY_FAILED,
    Cause.DEPENDENCY_CYCLE,
    Cause.DEPENDENCY_MISSING,
    Cause.ROOT_MOVED,
    Cause.IMMUTABLE_FIELD_CHANGED,
    *_LOSSES,
)
def check(case: Case, plan: Plan) -> Iterator[Finding]:
    if case.reason.cause is Cause.ROOT_MOVED:
        yield _root_moved(case)
        return
    if case.reason.cause is Cause.IMMUTABLE_FIELD_CHANGED:
        yield _immutable_field(case, plan)
        return
    if case.reason.culprit == plan.base.root_owner.key and _loses_a_named_folder(case, plan):
        yield _folder_removed(case, plan)
        return
    reason, where = case.reason, repairs.in_files(case)
    owner = listing([each.culprit.id.label for each in case.reasons], 2)
    other = reason.other.id.label if reason.other else ""
    if failure := reason.failure:
        problem = f"{owner} {'fail' if case.alike else 'fails'}: {failure.message}"
        fix = repairs.of_failure(failure, case, plan)
    elif reason.cause is Cause.DEPENDENCY_MISSING:
        problem = f"{owner} waits for {other}, which Git does not declare"
        fix = [Step(f"Remove it from `dependsOn`{where}, or correct its name.")]
    elif reason.cause is Cause.DEPENDENCY_CYCLE:
        problem = f"{owner} waits for itself, through {other}"
        fix = [Step(f"Remove one `dependsOn` entry of the cycle, such as the one{where}.")]
    else:
        need, action = _LOSSES[reason.cause]
        loses, them = ("lose their", "them") if case.alike else ("loses its", owner)
        problem = f"{owner} {loses} {need} when {other} goes"
        loss = repairs.what_goes(repairs.applied_by(case, plan), plan)
        fix = [
            Step(f"{action}{where} in this change, or keep {other}."),
            Step(f"Or remove {them} too.{loss}"),
        ]
    held_up = f"{deletions(case, 'is', 'are')} blocked. " if case.objects else ""
    old = "The failure is older than this change. " if failed_before(case, plan) else ""
    severity: Severity | None = (
        "note" if old and blocks_only_generated_objects(case, plan) else None
    )
    if failure and plan.base.flux.stated and not plan.head.flux.may_have(plan.base.flux):
        old += f"This change installs Flux {plan.head.flux.stated}. " * bool(plan.head.flux.stated)
    waits = _WAITS.format("each" if case.alike else "it")
    yield Finding(
        problem, f"{held_up}{old}{waits}", [*fix, *repairs.pinned(case), allow()], severity
    )


def _loses_a_named_folder(case: Case, plan: Plan) -> bool:
    failure, root = case.reason.failure, plan.base.root
    is_unseen = root.kind == "named" and not (root.daemon or plan.base.root_owner.spec.declared)
    return bool(failure and failure.code == "path-not-found" and is_unseen)


def _folder_removed(case: Case, plan: Plan) -> Finding:
    folder = plan.base.root.name
    held_up = f"{deletions(case, 'is', 'are')} blocked. " if case.objects else ""
    loss = repairs.what_goes(repairs.applied_by(case, plan), plan)
    return Finding(
        f"The Kustomization that syncs {folder} fails, because that folder is removed",
        f"{held_up}Git does not declare that Kustomization here, so it may still exist. It then "
        "prunes nothing until it is deleted, or the folder is back.",
        [
            Step(f"Remove that Kustomization first, where it is declared.{loss}"),
            Step("To see whether it exists, give a clone of that repository with `--fleet DIR`."),
            allow("If it is gone already"),
        ],
        severity="warning",
    )


def _root_moved(case: Case) -> Finding:
    root, folder = case.reason.culprit, case.reason.note
    path = {"path": f"./{folder}"}
    patch = json.dumps({"spec": {"sync": path} if root.kind == FLUX_INSTANCE else path})
    commands = steps.kubectl("patch", [root], "--type", "merge", "-p", patch)
    return Finding(
        f"{root.id.label} stops, because its folder moves to {folder or '.'}",
        "The cluster still looks in the old folder, and fails there. It cannot learn the new path "
        "from Git.",
        [Step("Once this is merged, point it at the new folder:", commands)],
        severity="warning",
    )


def _immutable_field(case: Case, plan: Plan) -> Finding:
    reason = case.reason
    owner, field = reason.other.id.label if reason.other else "", f"`{reason.note}`"
    leave = f"Leave {field} as it was{repairs.in_files(case)}"
    if repairs.what_goes([plan.base.objects[reason.culprit]], plan):
        fix = [
            Step(f"{leave}. To change it, add an object with a new name, and copy the data."),
            Step("Do not set `force`: Flux would delete this one, and its data."),
        ]
    else:
        fix = [
            Step(f"{leave}, or give the object a new name."),
            Step(
                "To let Flux delete and recreate it, annotate it with "
                "`kustomize.toolkit.fluxcd.io/force: enabled`."
            ),
        ]
    held_up = f"{deletions(case, 'is', 'are')} blocked. " if case.objects else ""
    return Finding(
        f"{owner} cannot be applied, because the immutable {field} of "
        f"{reason.culprit.id.label} changes",
        f"{held_up}The API server refuses the change. {_WAITS.format('it')}",
        [*fix, *repairs.pinned(case), allow()],
        None if reason.certain or reason.other_fate else "warning",
    )
