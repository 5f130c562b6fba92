"""Reports deletions that fail or are blocked because of an outdated API version."""

from __future__ import annotations

from collections.abc import Iterator

from prunelint.findings.advice import repairs
from prunelint.findings.advice.phrases import deletions, first, leftover_fix, subject, them
from prunelint.findings.advice.steps import Step, allow, in_file
from prunelint.findings.advice.switches import newer_kustomization_api
from prunelint.findings.rule import Finding, rule
from prunelint.model import versions
from prunelint.plan.records import Case, Cause, Plan
from prunelint.words import listing

_HAS_MIGRATE = versions.VersionRange((2, 7, 0))


@rule("outdated-api", "error", Cause.INVENTORY_LOST, Cause.API_NOT_SERVED, Cause.API_STOPS_APPLY)
def check(case: Case, plan: Plan) -> Iterator[Finding]:
    if case.reason.cause is Cause.API_STOPS_APPLY:
        yield _stops_apply(case, plan)  # it stops for certain, even if it may prune once more
        return
    is_lost = case.reason.cause is Cause.INVENTORY_LOST
    finding = _inventory_lost(case, plan) if is_lost else _not_served(case, plan)
    yield finding if case.reason.certain else finding._replace(severity="warning")


def _inventory_lost(case: Case, plan: Plan) -> Finding:
    reason, flux = case.reason, plan.base.flux
    is_deleted = reason.culprit not in plan.head.owners
    detail = (
        f"On Flux 0.18.0 to 2.6.4, {'deleting' if is_deleted else 'editing'} a Kustomization "
        "through v1beta1 wipes its inventory, so Flux no longer knows what to delete."
    )
    if not flux.has(versions.INVENTORY_LOST_THROUGH_V1BETA1):
        detail += " Git does not show this cluster's release: give it with `--flux-version`."
    newer = newer_kustomization_api(plan)
    verbs = ("stays", "stay") if reason.certain else ("may stay", "may stay")
    return Finding(
        f"{subject(case, *verbs)} in the cluster, because {reason.culprit.id.label} is v1beta1",
        detail,
        leftover_fix(case, plan, _bump(case, f"To delete {them(case)}", newer)),
    )


def _not_served(case: Case, plan: Plan) -> Finding:
    reason = case.reason
    api = plan.base.objects[reason.culprit].api_version
    detail = (
        "Flux deletes through the API version that it last applied. Where that is no longer "
        "served, it counts the object as gone, or fails to prune it."
    )
    if not reason.certain and not plan.base.kubernetes.stated:
        detail += " Give the cluster's version with `--kubernetes-version`, and this is settled."
    verbs = ("stays", "stay") if reason.certain else ("may stay", "may stay")
    if reason.certain and not reason.note:
        return Finding(
            f"Flux cannot prune {listing([item.id.label for item in case.objects])}, because "
            f"{api} is no longer served",
            "No other version replaces it, so there is nothing left to delete. From Flux 2.9.0 "
            "the prune may fail for ever, until the entry is taken out of the inventory.",
            [allow()],
        )
    bump = [_bump(case, f"To delete {them(case)}", reason.note)] if reason.note else []
    return Finding(
        f"{subject(case, *verbs)} in the cluster, because {api} "
        f"{'is' if reason.certain else 'may be'} no longer served",
        detail,
        leftover_fix(case, plan, *bump),
    )


def _stops_apply(case: Case, plan: Plan) -> Finding:
    items = [plan.head.objects[each.culprit] for each in case.reasons]
    owners = sorted({each.other.id.label for each in case.reasons if each.other})
    apis = sorted({item.api_version for item in items})
    names, newer = listing([item.id.label for item in items], 2), case.reason.note
    action = f"Change `apiVersion` to {newer}" if newer else f"Remove {names}"
    loss = "" if newer else repairs.what_goes(items, plan, "may delete")
    fix = [Step(f"{action}{repairs.in_files(case)}, in this change or before it.{loss}")]
    is_of_flux = newer.partition("/")[0].endswith(".toolkit.fluxcd.io")
    if is_of_flux and plan.head.flux.has(_HAS_MIGRATE):
        fix.append(
            Step(
                "`flux migrate -f .` makes that edit. Before an upgrade, merge it, then run "
                "`flux migrate` on the cluster for the objects that it stores."
            )
        )
    held_up = f"{deletions(case, 'is', 'are')} blocked. " if case.objects else ""
    return Finding(
        f"{listing(owners, 2)} {'fails' if len(owners) == 1 else 'fail'}, because "
        f"{listing(apis)} of {names} {'is' if len(apis) == 1 else 'are'} not served",
        f"{held_up}One manifest that the API server does not know fails the whole apply, and Flux "
        "prunes only after a successful one.",
        [*fix, *repairs.pinned(case), allow()],
    )


def _bump(case: Case, purpose: str, api_version: str) -> Step:
    return Step(first(f"{purpose}: change `apiVersion` to {api_version}{in_file(case.reason.at)}"))
