"""Reports deletions that wait for a suspended Kustomization or source to be resumed."""

from __future__ import annotations

from collections.abc import Iterator

from prunelint.findings.advice import steps
from prunelint.findings.advice.phrases import deletions
from prunelint.findings.advice.steps import Step, in_file
from prunelint.findings.rule import Finding, rule
from prunelint.plan.kustomize_controller import forgets_on_resume
from prunelint.plan.records import Case, Cause, Plan


@rule("prune-suspended", "warning", Cause.OWNER_SUSPENDED)
def check(case: Case, plan: Plan) -> Iterator[Finding]:
    reason, culprit = case.reason, case.reason.culprit
    detail = "On resume, Flux prunes at once all that was removed in the meantime."
    also = ""
    if (owner := plan.head.owners.get(culprit)) and forgets_on_resume(owner.spec):
        detail = "It also has prune off. If it is resumed so, Flux forgets what was removed."
        also = f", and set `prune: true`{in_file(owner.spec.at('prune'))}"
    if reason.observed:
        resume = Step(
            "It is suspended in the cluster. To resume it:", [steps.flux("resume", culprit)]
        )
    else:
        line = owner.spec.suspension if owner else "suspend: true"
        resume = Step(f"To resume it: remove `{line}`{in_file(reason.at)}{also}.")
    yield Finding(
        f"{deletions(case, 'waits', 'wait')} until {culprit.id.label} is resumed", detail, [resume]
    )
