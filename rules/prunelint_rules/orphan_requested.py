"""Reports objects that stay because a marker or `deletionPolicy: Orphan` asks for it."""

from __future__ import annotations

from collections.abc import Iterator

from prunelint.findings.advice.phrases import first, leftover_fix, subject, them
from prunelint.findings.advice.steps import Step, in_file
from prunelint.findings.rule import Finding, rule
from prunelint.plan.records import Case, Cause, Plan


@rule("orphan-requested", "warning", Cause.PRUNE_MARKER, Cause.ORPHAN_POLICY)
def check(case: Case, plan: Plan) -> Iterator[Finding]:
    reason = case.reason
    switch = reason.note or "deletionPolicy: Orphan"
    detail = f"From now on nothing in Git manages {them(case)}."
    if reason.observed:
        detail = f"That was set in the cluster, not in Git. {detail}"
        undo = f"To delete {them(case)} instead: remove `{switch}` in the cluster before you merge."
    else:
        undo = first(f"To delete {them(case)} instead: remove `{switch}`{in_file(reason.at)}")
    if not (reason.certain or reason.other_fate) and reason.cause is Cause.PRUNE_MARKER:
        detail += " The marker holds only if it was applied before Flux began to skip the object."
    yield Finding(
        f"{subject(case, 'stays', 'stay')} in the cluster, as `{switch}` asks",
        detail,
        leftover_fix(case, plan, Step(undo), to_keep="To record that this is meant"),
    )
