"""Reports a failed build or apply, or a broken dependency or source, that stops pruning."""

from __future__ import annotations

import json
from collections.abc import Iterator

from prunelint.findings.advice import steps
from prunelint.findings.advice.phrases import deletions
from prunelint.findings.advice.steps import Step, allow
from prunelint.findings.rule import Finding, rule
from prunelint.model.kinds import OwnerKind
from prunelint.model.objects import FLUX_INSTANCE
from prunelint.plan.kustomize_controller import prunes_an_empty_path
from prunelint.plan.obstacles import blocks_only_generated_objects, failed_before
from prunelint.plan.records import Case, Cause, Plan
from prunelint.records.check import Severity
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
    Cause.ROOT_MOVED,
    *_LOSSES,
)
def check(case: Case, plan: Plan) -> Iterator[Finding]:
    if case.reason.cause is Cause.ROOT_MOVED:
        yield _root_moved(case)
        return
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
    old = "The failure is older than this change. " if failed_before(case, plan) else ""
    severity: Severity | None = (
        "note" if old and blocks_only_generated_objects(case, plan) else None
    )
    waits = _WAITS.format("each" if case.alike else "it")
    yield Finding(problem, f"{held_up}{old}{waits}", [Step(repair), allow()], severity)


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


def _in_files(case: Case) -> str:
    paths = sorted({each.at.path for each in case.reasons if each.at})
    return f" in {listing(paths, len(paths))}" if paths else ""


def _without_path(plan: Plan, where: str) -> str:
    if plan.base.root.owner_kind is OwnerKind.FLUX1:
        return f"To delete all that was there, leave a `.gitkeep` in it. Or mend the path{where}."
    keep = ", or leave a `.gitkeep` in the directory" * prunes_an_empty_path(plan.base.flux)
    return (
        f"To delete all that it applied, remove the Kustomization too{keep}. Otherwise correct its "
        f"`path`{where}."
    )
