"""Reports objects that stay because pruning is off, or their owner labels are overwritten."""

from __future__ import annotations

from collections.abc import Iterator

from prunelint.findings.advice.cleanup import InUse, clean_up
from prunelint.findings.advice.phrases import first, leftover_fix, subject, them
from prunelint.findings.advice.steps import Step, in_file
from prunelint.findings.rule import Finding, rule
from prunelint.model import versions
from prunelint.model.kinds import OwnerKind
from prunelint.plan.flux1 import collection_switch
from prunelint.plan.leftovers import left_by
from prunelint.plan.records import Case, Cause, Plan

_FLUX1_ACTIONS = {
    "dry-run": "turn off `--sync-garbage-collection-dry`",
    "chart": "set `syncGarbageCollection.enabled: true` (`--sync-garbage-collection`)",
    "flag": "run Flux with `--sync-garbage-collection`",
}


@rule(
    "prune-disabled",
    "error",
    Cause.PRUNE_DISABLED,
    Cause.OWNER_LABEL_OVERWRITTEN,
    Cause.APPLIES_ITSELF,
)
def check(case: Case, plan: Plan) -> Iterator[Finding]:
    old = {item.key: item for item in case.objects if item.generator in plan.head.generators}
    if old:
        yield _superseded(Case(case.reason, tuple(old.values())), plan)
    rest = case._replace(objects=tuple(item for item in case.objects if item.key not in old))
    if rest.objects or rest.unnamed:
        is_flux1 = plan.base.owners[case.reason.culprit].kind is OwnerKind.FLUX1
        finding = _flux1(rest, plan) if is_flux1 else _flux2(rest, plan)
        yield finding._replace(objects=rest.objects)


def _flux2(case: Case, plan: Plan) -> Finding:
    if case.reason.cause is Cause.OWNER_LABEL_OVERWRITTEN:
        return _relabelled(case, plan)
    if case.reason.cause is Cause.APPLIES_ITSELF:
        return _applies_itself(case, plan)
    reason, owner = case.reason, case.reason.culprit.id.label
    stays = subject(case, "stays", "stay") + " in the cluster"
    if reason.culprit in plan.outcomes and reason.culprit not in plan.head.owners:
        message = f"{stays} after {owner if case.objects else 'it'} is deleted"
    else:
        message = f"{stays}, because {owner} does not prune"
        after = plan.head.owners.get(reason.culprit)
        message += " yet" * bool(after and after.spec.prune)
    detail = (
        f"Flux forgets {them(case)}. Turning prune on afterwards does not collect {them(case)}."
    )
    if plan.base.flux.has(versions.PRUNE_OFF_SKIPS_CHECKSUM):
        detail = (
            "Before Flux 0.18, prune finds objects by a checksum that Flux stamps on them. With "
            "prune off it stamps none: that is why they carry its labels but no checksum."
        )
    turn_on = first(f"To delete {them(case)}: set `prune: true`{in_file(reason.at)}")
    if plan.base.owners[reason.culprit].spec.prune:
        turn_on = f"To delete {them(case)}: keep `prune: true`{in_file(reason.at)} in this change."
    if reason.observed:
        detail = f"The cluster has `prune: false`, which Git does not show. {detail}"
        turn_on = f"To delete {them(case)}: set `prune: true` in the cluster before you merge."
    return Finding(message, detail, leftover_fix(case, plan, Step(turn_on)))


def _relabelled(case: Case, plan: Plan) -> Finding:
    reason = case.reason
    remove = f"To delete {them(case)}: remove `{reason.note}`{in_file(reason.at)}"
    return Finding(
        f"{subject(case, 'stays', 'stay')} in the cluster, because {reason.culprit.id.label} "
        "overwrites its owner labels",
        "Flux deletes only what carries its own labels, and sets `commonMetadata` after them.",
        leftover_fix(case, plan, Step(first(remove))),
    )


def _applies_itself(case: Case, plan: Plan) -> Finding:
    reason = case.reason
    remove = f"To delete {them(case)}: remove the copy{in_file(reason.at)} in this change too."
    return Finding(
        f"{subject(case, 'stays', 'stay')} in the cluster, because {reason.culprit.id.label} "
        "applies its own manifest",
        "Whichever Kustomization applied it last owns it, and its parent prunes only what it owns.",
        leftover_fix(case, plan, Step(remove)),
    )


def _flux1(case: Case, plan: Plan) -> Finding:
    action = _FLUX1_ACTIONS[collection_switch(plan.base)]
    if not plan.base.flux.may_have(versions.FLUX1_COLLECTION):
        action = f"before this removal, upgrade Flux to 1.11.0 or later and {action}"
    return Finding(
        f"{subject(case, 'stays', 'stay')} in the cluster, because Flux v1 collects no garbage",
        "Garbage collection is off by default. Turning it on also deletes every earlier leftover.",
        leftover_fix(
            case, plan, Step(f"To delete {them(case)}: {action}{in_file(case.reason.at)}.")
        ),
    )


def _superseded(case: Case, plan: Plan) -> Finding:
    lead = "Once nothing uses the old content"
    return Finding(
        f"{subject(case, 'is', 'are')} superseded, but not pruned",
        "A generator gives each edit a new name. With prune off, the old ones pile up.",
        clean_up(left_by(case, plan), InUse(), lead, lead).delete,
        severity="note",
        objects=case.objects,
    )
