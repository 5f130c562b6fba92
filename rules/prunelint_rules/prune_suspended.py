from __future__ import annotations

from collections.abc import Iterator

from prunelint.findings import steps
from prunelint.findings.finding import Finding, rule
from prunelint.findings.phrases import deletions, in_file
from prunelint.findings.steps import Step
from prunelint.plan.records import Case, Cause, Plan


@rule("prune-suspended", "warning", Cause.OWNER_SUSPENDED)
def check(case: Case, plan: Plan) -> Iterator[Finding]:
    reason, culprit = case.reason, case.reason.culprit
    detail = "On resume, Flux prunes at once all that was removed in the meantime."
    if (owner := plan.head.owners.get(culprit)) and not owner.spec.prune:
        detail = "It also has prune off, so set `prune: true` before the resume, or Flux forgets."
    if reason.observed:
        resume = Step(
            "It is suspended in the cluster. To resume it:", [steps.flux("resume", culprit)]
        )
    else:
        resume = Step(f"To resume it: remove `suspend: true`{in_file(reason.at)}.")
    yield Finding(
        f"{deletions(case, 'waits', 'wait')} until {culprit.id.label} is resumed", detail, [resume]
    )
