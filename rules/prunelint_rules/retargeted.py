"""Reports what stays behind when an owner is pointed at another cluster, path or release."""

from __future__ import annotations

from collections.abc import Iterator

from prunelint.findings.advice.phrases import first, leftover_fix, subject, them
from prunelint.findings.advice.steps import Step, in_file
from prunelint.findings.rule import Finding, rule
from prunelint.model.objects import HELM_RELEASE
from prunelint.plan.leftovers import abandoned_release
from prunelint.plan.records import Case, Cause, Plan


@rule("retargeted", "error", Cause.TARGET_CHANGED, Cause.PATHS_CHANGED, Cause.RELEASE_ABANDONED)
def check(case: Case, plan: Plan) -> Iterator[Finding]:
    reason, owner = case.reason, case.reason.culprit.id.label
    declared = plan.base.objects.get(reason.culprit)
    where = in_file(declared.place if declared else None)
    same_cluster = ""
    if not (reason.certain or reason.other_fate):
        same_cluster = " If both kubeconfigs reach one cluster, all is well."
    if release := abandoned_release(reason, plan):
        remove = first(f"To uninstall it: remove {owner}{where}", "it with the new settings")
        when = (
            "Before Flux 2.2" if reason.culprit.kind == HELM_RELEASE else "With the Helm Operator"
        )
        is_moved = reason.cause is Cause.TARGET_CHANGED
        yield Finding(
            f"Helm release {release.name} stays installed, because {owner} is pointed at another "
            + ("cluster" if is_moved else "release"),
            f"Flux uninstalls nothing on the cluster that it leaves.{same_cluster}"
            if is_moved
            else (f"{when}, a new `{reason.note}` installs a second release beside the first."),
            leftover_fix(case, plan, Step(remove)),
        )
    elif reason.cause is Cause.PATHS_CHANGED:
        remove = f"To delete {them(case)}: remove only the manifests, leaving a file in each path"
        yield Finding(
            f"{subject(case, 'stays', 'stay')} in the cluster, because Flux v1 is "
            "pointed elsewhere",
            "Its garbage-collection mark is a hash of the Git URL, branch and paths. Once those "
            "change, it no longer recognises what it does not apply again.",
            leftover_fix(case, plan, Step(first(remove, f"the new settings{in_file(reason.at)}"))),
        )
    else:
        remove = f"To delete {them(case)}: remove {owner}{where}, with prune on"
        yield Finding(
            f"{subject(case, 'stays', 'stay')} behind, because "
            f"{owner if case.objects else 'it'} is pointed at another cluster",
            f"Flux deletes nothing on the cluster that it leaves.{same_cluster}",
            leftover_fix(case, plan, Step(first(remove, "it again with the new `kubeConfig`"))),
        )
