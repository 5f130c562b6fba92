"""The edits of Flux's switches that advice offers, as data."""

from __future__ import annotations

from prunelint.findings.advice.steps import Setting
from prunelint.manifests.fields import dig
from prunelint.model.apis import FLUX_APIS
from prunelint.model.kinds import PAUSE_ANNOTATION, OwnerSpec, spec_of
from prunelint.model.objects import KUSTOMIZATION, KUSTOMIZE_GROUP, OPERATOR_GROUP, Declared
from prunelint.model.state import Owner, State
from prunelint.model.versions import FLUX1_COLLECTION, VersionRange
from prunelint.plan.controllers import controller_of
from prunelint.plan.kustomize_controller import orphaning_switch
from prunelint.plan.records import Plan

_PAUSE = ("metadata", "annotations", PAUSE_ANNOTATION)
_BETA_FIELDS = frozenset({"validation", "patchesStrategicMerge", "patchesJson6902"})
_DROPPED_FIELDS = frozenset({"gitImplementation", "accessFrom", "postRenderers", "summary"})
_NEED_A_SELECTOR = ("Deployment", "DaemonSet", "StatefulSet", "ReplicaSet", "PodDisruptionBudget")
_SAME_IN_EVERY_VERSION = ("CronJob", "NetworkPolicy", "IngressClass", "CSIDriver", "APIService")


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


def converting(item: Declared, api_version: str, plan: Plan) -> list[Setting]:
    """The edit that moves an object to another API version, if its fields mean the same there."""
    spec = spec_of(item)
    if item.key.kind == KUSTOMIZATION and not _BETA_FIELDS.isdisjoint(spec):
        api_version = f"{KUSTOMIZE_GROUP}/v1beta2"
        is_same = plan.head.flux.has(FLUX_APIS[api_version, "Kustomization"])
    elif item.id.kind in _NEED_A_SELECTOR:
        is_same = bool(spec.get("selector"))
    elif item.id.group.endswith(".toolkit.fluxcd.io"):
        is_same = item.key.kind == KUSTOMIZATION or _DROPPED_FIELDS.isdisjoint(spec)
    else:
        is_same = item.id.kind in _SAME_IN_EVERY_VERSION or not (spec or "Webhook" in item.id.kind)
    return [Setting(item.key, ("apiVersion",), api_version)] if api_version and is_same else []


def collecting(state: State) -> list[Setting]:
    """The edit that turns on the garbage collection of a Flux v1 that applies its own manifest."""
    daemon = state.root.daemon
    place = daemon.collection_place if daemon else None
    if not (daemon and place and state.flux.may_have(FLUX1_COLLECTION)):
        return []
    field, value = place.keys, "--sync-garbage-collection" + "-dry=false" * daemon.dry_run
    if field[-1:] == ("args",):
        field = (*field, "-")
    elif field == ("spec", "values"):
        field = (*field, "syncGarbageCollection", "enabled")
    is_flag = field[-1:] == ("-",) or isinstance(field[-1], int)
    return [
        Setting(item.key, field, value if is_flag else not daemon.dry_run)
        for item in state.objects.values()
        if item.place == place.top
    ]
