"""Reports a Kustomization or HelmRelease that lacks the credentials it needs to clean up."""

from __future__ import annotations

from collections.abc import Iterator

from prunelint.findings.advice.phrases import beside, first, leftover_fix
from prunelint.findings.advice.steps import Step, allow, in_file
from prunelint.findings.rule import Finding, rule
from prunelint.model.objects import RESOURCE_SET
from prunelint.plan.credentials import is_deleted_by_its_user, races_with_its_user
from prunelint.plan.records import Case, Cause, Plan

_WITHOUT = {
    Cause.ACCOUNT_REMOVED: (
        "its service account",
        "Without the account, its finalizer lets go and deletes nothing; early releases hang.",
    ),
    Cause.BINDING_REMOVED: (
        "the rights of its service account",
        "Without them every deletion is refused, and it hangs in Terminating.",
    ),
    Cause.KUBECONFIG_REMOVED: (
        "its kubeconfig",
        "Without it Flux cannot reach the remote cluster: it hangs, or leaves everything there.",
    ),
}
_ABSENT = {
    Cause.ACCOUNT_ONLY_REMOTE: "is only on the remote cluster",
    Cause.ACCOUNT_MISSING: "is bound, but not declared in Git",
}


@rule("credentials-removed", "error", *_WITHOUT, *_ABSENT)
def check(case: Case, plan: Plan) -> Iterator[Finding]:
    reason, user = case.reason, case.reason.culprit.id.label
    assert reason.other
    needed = reason.other.id.label
    if reason.cause in _ABSENT:
        yield Finding(
            f"{user} may delete nothing, because {needed} {_ABSENT[reason.cause]}",
            "Applying needs only the account's name, but the finalizer looks for the account, on "
            "the cluster that Flux runs in.",
            leftover_fix(case, plan, Step(first(f"Declare {needed}{beside(reason.at)}"))),
        )
        return
    what, consequence = _WITHOUT[reason.cause]
    if reason.culprit.kind == RESOURCE_SET:
        consequence = "Without that, the Flux Operator lets it go and deletes nothing."
    taken = plan.outcomes.get(reason.other)
    where = in_file(taken.object.place if taken else None)
    if not races_with_its_user(reason, plan):
        message = f"{user} loses {what}, which it needs to clean up, when {needed} goes"
        fix = (
            f"Keep {needed}{where} for as long as {user} is declared, or give it other credentials."
        )
    else:
        message = f"{user} may fail to clean up, because {needed} is deleted with it"
        consequence = f"The two deletions race, and it needs {what} to finish. {consequence}"
        if is_deleted_by_its_user(reason, plan):
            fix = first(f"Move {needed}{where} out of {user}, to an owner that stays")
        else:
            fix = first(f"Keep {needed}{where} and remove only {user}", f"the removal of {needed}")
    yield Finding(message, consequence, [Step(fix), allow()])
