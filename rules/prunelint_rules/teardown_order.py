"""Reports deletions that may hang: the operator goes too, or the Namespace is undeletable."""

from __future__ import annotations

from collections.abc import Iterator

from prunelint.findings.advice.phrases import first, in_file, subject
from prunelint.findings.advice.steps import Step, allow
from prunelint.findings.rule import Finding, rule
from prunelint.model.objects import PRUNE_MARKER
from prunelint.plan.controllers import controller_of
from prunelint.plan.records import Case, Cause, Fate, Plan
from prunelint.words import listing


@rule("teardown-order", "warning", Cause.OPERATOR_REMOVED, Cause.UNDELETABLE_NAMESPACE)
def check(case: Case, plan: Plan) -> Iterator[Finding]:
    reason, culprit = case.reason, case.reason.culprit.id.label
    if reason.cause is Cause.OPERATOR_REMOVED:
        kinds = listing(sorted({item.id.kind for item in case.objects}))
        yield Finding(
            f"{subject(case, 'may', 'may')} hang in Terminating, because {culprit} is deleted too",
            f"That looks like the operator of {kinds}. Flux deletes both without waiting, and "
            "if the operator goes first, nothing clears their finalizers.",
            [
                Step(
                    first(
                        f"Keep {culprit}{in_file(reason.at)} and remove only its {kinds} objects",
                        "the operator's removal",
                    )
                )
            ],
        )
        return
    owner = reason.other.id.label if reason.other else "its owner"
    holder = plan.base.owners[plan.outcomes[reason.culprit].owner]
    guard = controller_of(holder).guard(plan.base.flux) or f"{PRUNE_MARKER}: disabled"
    if holder.kind.is_of_the_operator and holder.key not in plan.head.owners:
        result = "The Flux Operator logs that, and goes on."
    elif plan.outcomes[reason.culprit].fate is not Fate.BLOCKED:
        result = "Flux reports one failed prune, then forgets it; from 2.9.0 it retries for ever."
    elif reason.other in plan.head.owners:
        result = f"{owner} retries for ever, and is never Ready again."
    else:
        result = f"{owner} hangs in Terminating."
    yield Finding(
        f"{culprit} cannot be deleted",
        f"Kubernetes refuses to delete it. {result}",
        [
            Step(first(f"Add the annotation `{guard}`{in_file(reason.at)}")),
            allow(),
        ],
        severity="error" if plan.outcomes[reason.culprit].fate is Fate.BLOCKED else None,
    )
