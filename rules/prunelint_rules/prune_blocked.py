from __future__ import annotations

from collections.abc import Iterator

from prunelint.findings.finding import Finding, rule
from prunelint.findings.phrases import deletions, in_file
from prunelint.findings.record import Severity
from prunelint.findings.steps import Step, allow
from prunelint.flux import releases
from prunelint.flux.objects import superseded
from prunelint.plan.records import Case, Cause, Plan

_LOSSES = {
    Cause.DEPENDENCY_REMOVED: ("dependency", "Remove it from `dependsOn`"),
    Cause.SOURCE_REMOVED: ("source", "Point `sourceRef` at a source that stays"),
    Cause.VARIABLES_REMOVED: ("source of variables", "Remove it from `substituteFrom`"),
}
_REPAIRS = {
    "missing-file": "Remove the entry that lists it{where}, or put it back.",
    "duplicate-id": "Remove or rename one of the two, such as the one{where}.",
    "undecrypted-secret": "Give the Kustomization `spec.decryption`, or remove the Secret{where}.",
    "no-namespace": "Set `metadata.namespace`{where}, or `targetNamespace` on the Kustomization.",
    "patch-target-missing": "Remove the patch{where} with its object, or correct its target.",
    "not-an-object": "Take it out of the build: move it, or list only manifests in a "
    "kustomization file.",
    "empty-build": "Remove the Kustomization itself, or leave an object in its build.",
}
_WAITS = "Until that is mended it applies and prunes nothing; then it prunes all that has left."


@rule(
    "prune-blocked",
    "error",
    Cause.BUILD_FAILED,
    Cause.APPLY_FAILED,
    Cause.DEPENDENCY_CYCLE,
    Cause.DEPENDENCY_MISSING,
    *_LOSSES,
)
def check(case: Case, plan: Plan) -> Iterator[Finding]:
    reason, owner, where = case.reason, case.reason.culprit.id.label, in_file(case.reason.at)
    other = reason.other.id.label if reason.other else ""
    if failure := reason.failure:
        problem = f"{owner} fails: {failure.message}"
        repair = _REPAIRS.get(failure.code, "Correct it{where}.").format(where=where)
        if failure.code == "path-not-found":
            repair = _without_path(plan, where)
    elif reason.cause is Cause.DEPENDENCY_MISSING:
        problem = f"{owner} waits for {other}, which Git does not declare"
        repair = f"Remove it from `dependsOn`{where}, or correct its name."
    elif reason.cause is Cause.DEPENDENCY_CYCLE:
        problem = f"{owner} waits for itself, through {other}"
        repair = f"Remove one `dependsOn` entry of the cycle, such as the one{where}."
    else:
        need, action = _LOSSES[reason.cause]
        problem = f"{owner} loses its {need} when {other} goes"
        repair = f"{action}{where} in this change, or remove {owner} too, or keep {other}."
    held_up = f"{deletions(case, 'is', 'are')} blocked. " if case.objects else ""
    before = plan.base.owners.get(reason.culprit)
    old = "It was failing before this change. " if failure and before and before.failure else ""
    severity: Severity | None = "note" if old and _only_edits_generators(case, plan) else None
    yield Finding(problem, f"{held_up}{old}{_WAITS}", [Step(repair), allow()], severity)


def _only_edits_generators(case: Case, plan: Plan) -> bool:
    """Such an edit, as of an image in a values file, is no removal to its author."""
    refused = plan.head.owners[case.reason.culprit].rejected
    successors = refused.objects.values() if refused else ()
    return 0 < len(superseded(case.objects, successors)) == len(case.objects)


def _without_path(plan: Plan, where: str) -> str:
    if plan.base.root.daemon:
        return f"To delete all that was there, leave a `.gitkeep` in it. Or mend the path{where}."
    builds_nothing = not any(map(plan.base.flux.has, releases.EMPTY_DIRECTORY_FAILS))
    keep = ", or leave a `.gitkeep` in the directory" * builds_nothing
    return (
        f"To delete all that it applied, remove the Kustomization too{keep}. Otherwise correct its "
        f"`path`{where}."
    )
