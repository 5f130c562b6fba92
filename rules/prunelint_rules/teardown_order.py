"""Reports deletions that may hang: what they need goes too, or a Namespace is undeletable."""

from __future__ import annotations

from collections.abc import Iterator

from prunelint.findings.advice.phrases import first, keys, subject
from prunelint.findings.advice.steps import Step, allow, in_file
from prunelint.findings.rule import Finding, rule
from prunelint.model.objects import PRUNE_MARKER
from prunelint.plan.controllers import controller_of
from prunelint.plan.operators import UNSURE, serves_others
from prunelint.plan.records import Case, Cause, Fate, Plan
from prunelint.words import listing


@rule(
    "teardown-order",
    "warning",
    Cause.OPERATOR_REMOVED,
    Cause.NEEDED_FOR_CLEANUP,
    Cause.RELEASES_CHAINED,
    Cause.STORAGE_NAMESPACE_DELETED,
    Cause.UNDELETABLE_NAMESPACE,
)
def check(case: Case, plan: Plan) -> Iterator[Finding]:
    cause = case.reason.cause
    if cause is Cause.OPERATOR_REMOVED:
        yield _operator(case)
    elif cause is Cause.NEEDED_FOR_CLEANUP:
        yield _cleanup(case)
    elif cause is Cause.UNDELETABLE_NAMESPACE:
        yield _undeletable(case, plan)
    else:
        yield _uninstall(case, plan)


def _operator(case: Case) -> Finding:
    reason, kinds = case.reason, listing(sorted({item.id.kind for item in case.objects}))
    operator, guess = reason.culprit.id.label, f"That looks like the operator of {kinds}."
    keep = f"Keep {operator}{in_file(reason.at)} and remove only its {kinds} objects"
    if reason.note == UNSURE:
        operator, guess = f"the operator of {kinds}", "Git does not show which workload that is."
        keep = f"Remove only the {kinds} objects"
    return Finding(
        f"{subject(case, 'may', 'may')} hang in Terminating, because {operator} is deleted too",
        f"{guess} Flux deletes both without waiting, and if the operator goes first, nothing "
        "clears their finalizers.",
        [Step(first(keep, "the operator's removal"))],
    )


def _cleanup(case: Case) -> Finding:
    user, needed = case.reason.culprit.id.label, listing([item.id.label for item in case.objects])
    return Finding(
        f"{user} may hang in Terminating, because it needs {needed} to clean up",
        "Flux deletes them all without waiting. What it should have destroyed may keep running.",
        [Step(f"Remove only {user}, merge that, wait until it is gone, then remove the rest.")],
    )


def _uninstall(case: Case, plan: Plan) -> Finding:
    """The finding for releases that go with what their uninstall needs.

    That is routine, so it is a note unless an operator or CRDs are involved.
    """
    culprit, is_chain = case.reason.culprit, case.reason.cause is Cause.RELEASES_CHAINED
    names = listing([item.id.label for item in case.objects])
    if is_chain:
        message = f"{culprit.id.label} may be uninstalled before {names}"
        detail = (
            "Flux does not follow `dependsOn` when it deletes. An uninstall that needs the "
            "other release's controller or CRDs may hang, or leave objects behind."
        )
    else:
        message = f"{culprit.id.label} may go before Helm can uninstall {names}"
        detail = (
            "Helm keeps its record of a release there. If that goes first, nothing is "
            "uninstalled, and the chart's objects outside the Namespace stay."
        )
    weighed = [culprit] if is_chain else keys(case.objects)
    matters = any(serves_others(plan.base.helm_releases[key], plan.base) for key in weighed)
    fix = Step(first(f"Remove only {names}", f"the removal of {culprit.id.label}"))
    return Finding(message, detail, [fix], severity=None if matters else "note")


def _undeletable(case: Case, plan: Plan) -> Finding:
    reason, culprit = case.reason, case.reason.culprit.id.label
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
    return Finding(
        f"{culprit} cannot be deleted",
        f"Kubernetes refuses to delete it. {result}",
        [
            Step(first(f"Add the annotation `{guard}`{in_file(reason.at)}")),
            allow(),
        ],
        severity="error" if plan.outcomes[reason.culprit].fate is Fate.BLOCKED else None,
    )
