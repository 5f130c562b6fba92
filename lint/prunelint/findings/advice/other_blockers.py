"""Advice on the settings that would still stop a deletion once the reported one is fixed."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from prunelint.findings.advice.steps import Step, in_file
from prunelint.manifests.place import Place
from prunelint.model.apis import FLUX_APIS
from prunelint.model.objects import KUSTOMIZE_GROUP, Key
from prunelint.plan.helm_controller import uninstall_blockers
from prunelint.plan.kustomize_controller import finalizer_blockers
from prunelint.plan.records import Case, Cause, Plan
from prunelint.words import listing


def other_blockers(case: Case, plan: Plan, spared: Collection[Key]) -> list[Step]:
    """Extra edits for other settings that would also stop the deletion."""
    going = dict.fromkeys([case.reason.culprit, *(item.key for item in case.objects)])
    edits = dict.fromkeys(
        f"{edit}{in_file(place)}"
        for key in going
        if key in plan.outcomes and key not in spared
        for cause, edit, place in _switches(key, plan)
        if place and (cause, key) != case.reason.identity
    )
    return [Step(f"In that first merge, also {listing(list(edits), 8)}.")] if edits else []


def newer_kustomization_api(plan: Plan) -> str:
    """The Kustomization API version to use in place of v1beta1, for this cluster's Flux."""
    has_v1 = plan.base.flux.has(FLUX_APIS[f"{KUSTOMIZE_GROUP}/v1", "Kustomization"])
    return f"{KUSTOMIZE_GROUP}/{'v1' if has_v1 else 'v1beta2'}"


def _switches(key: Key, plan: Plan) -> Iterator[tuple[Cause, str, Place | None]]:
    edits = {
        Cause.DELETED_WHILE_SUSPENDED: "remove `suspend: true`",
        Cause.PRUNE_DISABLED: "set `prune: true`",
        Cause.INVENTORY_LOST: f"change `apiVersion` to {newer_kustomization_api(plan)}",
    }
    owner, release = plan.base.owners.get(key), plan.base.helm_releases.get(key)
    reasons = []
    if owner:
        edits[Cause.DELETED_WHILE_SUSPENDED] = f"remove `{owner.spec.suspension}`"
    if owner and owner.spec.declared:
        reasons = list(finalizer_blockers(owner.spec, plan.base.flux))
    elif release:
        reasons = list(uninstall_blockers(release))
    for reason in reasons:
        if reason.cause in edits and reason.certain and not reason.observed:
            yield reason.cause, edits[reason.cause], reason.at
