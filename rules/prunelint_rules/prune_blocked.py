from __future__ import annotations

from collections.abc import Iterator

from prunelint.findings.finding import Finding, rule
from prunelint.findings.phrases import deletions
from prunelint.findings.record import Severity
from prunelint.findings.steps import Step, allow
from prunelint.flux import releases
from prunelint.plan.records import Case, Cause, Plan
from prunelint.words import listing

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
_WAITS = "Until that is mended {} applies and prunes nothing; then it prunes all that has left."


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
    reason, where = case.reason, _in_files(case)
    owner = listing([each.culprit.id.label for each in case.reasons], 2)
    other = reason.other.id.label if reason.other else ""
    if failure := reason.failure:
        problem = f"{owner} {'fail' if case.alike else 'fails'}: {failure.message}"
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
        loses, them = ("lose their", "them") if case.alike else ("loses its", owner)
        problem = f"{owner} {loses} {need} when {other} goes"
        repair = f"{action}{where} in this change, or remove {them} too, or keep {other}."
    held_up = f"{deletions(case, 'is', 'are')} blocked. " if case.objects else ""
    before = (plan.base.owners.get(each.culprit) for each in case.reasons)
    was_failing = failure and all(each and each.failure for each in before)
    old = "The failure is older than this change. " if was_failing else ""
    severity: Severity | None = "note" if old and _only_edits_generators(case, plan) else None
    waits = _WAITS.format("each" if case.alike else "it")
    yield Finding(problem, f"{held_up}{old}{waits}", [Step(repair), allow()], severity)


def _in_files(case: Case) -> str:
    paths = sorted({each.at.path for each in case.reasons if each.at})
    return f" in {listing(paths, len(paths))}" if paths else ""


def _only_edits_generators(case: Case, plan: Plan) -> bool:
    """Such an edit, as of an image in a values file, is no removal to its author."""
    refused = plan.head.owners[case.reason.culprit].rejected
    current = {item.generator for item in refused.objects.values()} - {None} if refused else set()
    return bool(case.objects) and all(item.generator in current for item in case.objects)


def _without_path(plan: Plan, where: str) -> str:
    if plan.base.root.daemon:
        return f"To delete all that was there, leave a `.gitkeep` in it. Or mend the path{where}."
    builds_nothing = not any(map(plan.base.flux.has, releases.EMPTY_DIRECTORY_FAILS))
    keep = ", or leave a `.gitkeep` in the directory" * builds_nothing
    return (
        f"To delete all that it applied, remove the Kustomization too{keep}. Otherwise correct its "
        f"`path`{where}."
    )
