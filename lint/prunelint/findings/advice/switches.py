"""The edits of Flux's switches that advice offers, as data."""

from __future__ import annotations

from prunelint.findings.advice.steps import Setting
from prunelint.manifests.fields import dig
from prunelint.model.apis import FLUX_APIS
from prunelint.model.kinds import PAUSE_ANNOTATION, OwnerSpec
from prunelint.model.objects import KUSTOMIZE_GROUP, OPERATOR_GROUP, Declared
from prunelint.model.state import Owner
from prunelint.model.versions import VersionRange
from prunelint.plan.controllers import controller_of
from prunelint.plan.kustomize_controller import orphaning_switch
from prunelint.plan.records import Cause, Plan

MENDABLE = frozenset(
    {
        *(Cause.BUILD_FAILED, Cause.DEPENDENCY_REMOVED, Cause.API_STOPS_APPLY),
        *(Cause.ACCOUNT_REMOVED, Cause.BINDING_REMOVED, Cause.KUBECONFIG_REMOVED),
    }
)
"""Causes that a remedy may cure, although their advice is not a step with a goal."""

_PAUSE = ("metadata", "annotations", PAUSE_ANNOTATION)


def orphaning(spec: OwnerSpec, flux: VersionRange) -> Setting:
    """The edit that makes an owner's finalizer leave its objects."""
    if spec.kind.is_of_the_operator:
        return Setting(spec.key, _PAUSE, "disabled", spec.at("suspend"))
    field, value = orphaning_switch(spec, flux)
    return Setting(spec.key, ("spec", field), value != "false" and value, spec.at(field))


def guarding(item: Declared, owner: Owner, flux: VersionRange) -> Setting | None:
    """The annotation that keeps an owner from deleting an object, if this Flux has one."""
    name, _, value = (controller_of(owner).guard(flux) or "").partition(": ")
    field = ("metadata", "annotations", name)
    return Setting(item.key, field, value, item.at(*field)) if name else None


def pruning(spec: OwnerSpec, is_on: bool) -> Setting:
    return Setting(spec.key, ("spec", "prune"), is_on, spec.at("prune"))


def resuming(item: Declared) -> Setting:
    """The edit that resumes a Kustomization, HelmRelease, source or ResourceSet."""
    if item.id.group == OPERATOR_GROUP:
        return Setting(item.key, _PAUSE, None, item.at(*_PAUSE), "disabled")
    return Setting(item.key, ("spec", "suspend"), None, item.at("spec", "suspend"), "true")


def unmarking(item: Declared, name: str) -> list[Setting]:
    """The edits that take a marker off an object, be it an annotation or a label."""
    fields = (("metadata", section, name) for section in ("annotations", "labels"))
    return [
        Setting(item.key, field, None, item.at(*field), str(value))
        for field in fields
        if item.resource and (value := dig(item.resource.data, *field)) is not None
    ]


def newer_kustomization_api(plan: Plan) -> str:
    """The Kustomization API version to use in place of v1beta1, for this cluster's Flux."""
    has_v1 = plan.base.flux.has(FLUX_APIS[f"{KUSTOMIZE_GROUP}/v1", "Kustomization"])
    return f"{KUSTOMIZE_GROUP}/{'v1' if has_v1 else 'v1beta2'}"
