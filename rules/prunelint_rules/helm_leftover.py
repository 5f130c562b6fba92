"""Reports what stays in the cluster when Helm uninstalls or upgrades a release."""

from __future__ import annotations

from collections.abc import Iterator

from prunelint.findings.advice.phrases import first, leftover_fix, subject, them
from prunelint.findings.advice.steps import Step, in_file
from prunelint.findings.rule import Finding, rule
from prunelint.model.release_objects import POLICY
from prunelint.plan.records import Case, Cause, Plan

_NOTES = {
    Cause.CRD_FOLDER: (
        "the chart of {release} has {them} under `crds/`",
        "Helm never deletes those, whatever `install.crds` and `upgrade.crds` say.",
    ),
    Cause.HOOK_LEFT: (
        "{release} ran {them} as a hook",
        "Helm deletes a hook only as its `helm.sh/hook-delete-policy` asks.",
    ),
}


@rule("helm-leftover", "warning", Cause.CLAIM_RETAINED, Cause.RESOURCE_POLICY, *_NOTES)
def check(case: Case, plan: Plan) -> Iterator[Finding]:
    reason, release = case.reason, case.reason.culprit.id.label
    stays = f"{subject(case, 'stays', 'stay')} in the cluster"
    through = f"through the chart's values or a post-renderer{in_file(reason.at)}"
    if reason.cause in _NOTES:
        why, detail = _NOTES[reason.cause]
        why = why.format(release=release, them=them(case))
        yield Finding(f"{stays}, because {why}", detail, leftover_fix(case, plan), "note")
    elif reason.cause is Cause.CLAIM_RETAINED:
        when = "whenScaled" if _is_scaled(case, plan) else "whenDeleted"
        switch = f"persistentVolumeClaimRetentionPolicy.{when}: Delete"
        undo = first(f"To delete {them(case)} instead: give the StatefulSet `{switch}` {through}")
        yield Finding(
            f"{stays}, because a StatefulSet of {release} made {them(case)}",
            "Helm does not know the claims of `volumeClaimTemplates`. They keep their volumes, "
            "and a later StatefulSet of the same name takes over the old data.",
            leftover_fix(case, plan, Step(undo)),
        )
    else:
        undo = first(f"To delete {them(case)} instead: remove that annotation {through}")
        yield Finding(
            f"{stays}, as `{POLICY}` in {release} asks",
            f"From now on nothing in Git manages {them(case)}.",
            leftover_fix(case, plan, Step(undo), to_keep="To record that this is meant"),
        )


def _is_scaled(case: Case, plan: Plan) -> bool:
    """Whether the StatefulSet of every claim is still there."""
    sets = plan.base.owners[case.reason.culprit].inventory.release.claims
    return all(sets[item.key] not in plan.outcomes for item in case.objects)
