"""Reports what stays behind when a suspended owner or HelmRelease is deleted."""

from __future__ import annotations

from collections.abc import Iterator

from prunelint.findings.advice import steps
from prunelint.findings.advice.phrases import first, leftover_fix, subject, them
from prunelint.findings.advice.steps import Step, in_file
from prunelint.findings.rule import Finding, rule
from prunelint.model.objects import HELM_RELEASE, RESOURCE_SET
from prunelint.plan.leftovers import abandoned_release
from prunelint.plan.records import Case, Cause, Plan


@rule("deleted-while-suspended", "error", Cause.DELETED_WHILE_SUSPENDED)
def check(case: Case, plan: Plan) -> Iterator[Finding]:
    reason, culprit = case.reason, case.reason.culprit
    purpose = "To uninstall it" if culprit.kind == HELM_RELEASE else f"To delete {them(case)}"
    before = plan.base.owners.get(culprit)
    if reason.observed:
        resume = Step(f"{purpose}: run this before you merge.", [steps.flux("resume", culprit)])
    else:
        line = before.spec.suspension if before else "suspend: true"
        resume = Step(first(f"{purpose}: remove `{line}`{in_file(reason.at)}"))
    how = "suspended in the cluster" if reason.observed else "suspended"

    if release := abandoned_release(reason, plan):
        yield Finding(
            f"Helm release {release.name} stays installed, because {culprit.id.label} is "
            f"deleted while {how}",
            "Flux lets a suspended HelmRelease go without uninstalling its release.",
            leftover_fix(case, plan, resume),
        )
    else:
        owner = culprit.id.label if case.objects else "it"
        yield Finding(
            f"{subject(case, 'stays', 'stay')} in the cluster, because {owner} is "
            f"deleted while {how}",
            "The Flux Operator lets a suspended ResourceSet go without deleting anything."
            if culprit.kind == RESOURCE_SET
            else "Flux lets a suspended Kustomization go without deleting anything, whatever its "
            "`prune` and `deletionPolicy`.",
            leftover_fix(case, plan, resume),
        )
