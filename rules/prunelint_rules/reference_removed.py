"""Reports the deletion of something that an object in Git still names."""

from __future__ import annotations

from collections.abc import Iterator

from prunelint.findings.advice.phrases import first
from prunelint.findings.advice.steps import Step, allow, in_file
from prunelint.findings.rule import Finding, rule
from prunelint.plan.records import Case, Cause, Plan
from prunelint.words import listing

# The verb for one user and for several, and what follows from the deletion.
_WORDS = {
    Cause.NEEDED_BY_RELEASE: (
        "needs",
        "need",
        "Without what its `{field}` names, a HelmRelease takes no more upgrades and no change of "
        "values. What it installed keeps running.",
    ),
    Cause.CLAIM_IN_USE: (
        "mounts",
        "mount",
        "A mounted claim stays Terminating, which a revert does not undo. It goes when its pods "
        "next stop, and they cannot start again.",
    ),
    Cause.STORAGE_CLASS_IN_USE: (
        "uses",
        "use",
        "Bound volumes keep working, but cannot be expanded. A new claim of that class stays "
        "Pending.",
    ),
    Cause.STILL_REFERENCED: (
        "names",
        "name",
        "It is named in `{field}`. Either its controller holds it in Terminating while it is in "
        "use, or what names it stops working.",
    ),
}


@rule("reference-removed", "warning", *_WORDS)
def check(case: Case, plan: Plan) -> Iterator[Finding]:
    reason, is_one = case.reason, len(case.objects) == 1
    one, many, detail = _WORDS[reason.cause]
    needed = reason.other or reason.culprit
    how = "" if needed == reason.culprit else f" with {reason.culprit.id.label}"
    users = listing([item.id.label for item in case.objects])
    removed = plan.outcomes[reason.culprit].object
    others = "" if is_one else " and the others"
    releases = (plan.head.helm_releases.get(item.key) for item in case.objects)
    stops_a_release = reason.cause is Cause.NEEDED_BY_RELEASE and not all(
        each and each.suspend for each in releases
    )
    yield Finding(
        f"{needed.id.label} {'is' if reason.certain else 'may be'} deleted{how}, "
        f"but {users} still {one if is_one else many} it",
        detail.format(field=reason.note),
        [
            Step(f"Keep {reason.culprit.id.label}{in_file(removed.place)}."),
            Step(
                first(f"Or change `{reason.note}`{in_file(reason.at)}{others}")
                if reason.cause is Cause.CLAIM_IN_USE
                else f"Or change `{reason.note}`{in_file(reason.at)}{others}."
            ),
            allow("If something outside Git provides it"),
        ],
        severity="error" if stops_a_release and reason.certain else None,
    )
