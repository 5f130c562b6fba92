"""The switches that would stop a deletion next, once the reported one is out of the way."""

from __future__ import annotations

from collections.abc import Iterator

from prunelint.findings.steps import Step
from prunelint.flux import releases
from prunelint.flux.apis import FLUX_APIS
from prunelint.flux.objects import KUSTOMIZE_GROUP, Key
from prunelint.manifests.place import Place
from prunelint.plan.decisions import is_v1beta1
from prunelint.plan.records import Case, Cause, Plan
from prunelint.words import listing


def further_steps(case: Case, plan: Plan) -> list[Step]:
    """So that one round of advice is enough."""
    going = dict.fromkeys([case.reason.culprit, *(item.key for item in case.objects)])
    edits = dict.fromkeys(
        f"{edit} in {place.path}"
        for key in going
        if key in plan.outcomes
        for cause, edit, place in _switches(key, plan)
        if place and (cause, key) != case.reason[:2]
    )
    return [Step(f"In that first merge, also {listing(list(edits), 8)}.")] if edits else []


def newer_kustomization_api(plan: Plan) -> str:
    has_v1 = plan.base.flux.has(FLUX_APIS[f"{KUSTOMIZE_GROUP}/v1", "Kustomization"])
    return f"{KUSTOMIZE_GROUP}/{'v1' if has_v1 else 'v1beta2'}"


def _switches(key: Key, plan: Plan) -> Iterator[tuple[Cause, str, Place | None]]:
    owner, release = plan.base.owners.get(key), plan.base.releases.get(key)
    either = owner.spec if owner else release
    if either and either.suspend and "suspend" not in either.observed:
        yield Cause.DELETED_WHILE_SUSPENDED, "remove `suspend: true`", either.at("suspend")
    if owner is None or owner.spec.declared is None:
        return
    spec = owner.spec
    if spec.prune is False and spec.deletion_policy not in ("Delete", "WaitForTermination"):
        yield Cause.PRUNE_DISABLED, "set `prune: true`", spec.at("prune")
    if is_v1beta1(spec) and plan.base.flux.has(releases.INVENTORY_LOST_THROUGH_V1BETA1):
        edit = f"change `apiVersion` to {newer_kustomization_api(plan)}"
        yield Cause.INVENTORY_LOST, edit, owner.spec.declared.at("apiVersion")
