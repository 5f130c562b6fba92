"""The settings that take away what keeps Flux from deleting an object."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from prunelint.findings.advice import switches
from prunelint.findings.advice.steps import Setting
from prunelint.manifests.fields import sequence, text
from prunelint.model.kinds import OwnerKind, spec_of
from prunelint.model.objects import Declared, Key
from prunelint.plan.records import Cause, Plan, Reason

MARKERS = (Cause.PRUNE_MARKER, Cause.SKIPPED_AT_APPLY, Cause.SKIPPED_OBJECT_FLAPS)


def without_dependency(users: Sequence[Key], needed: Key, plan: Plan) -> list[Setting]:
    """Takes a removed object out of the `dependsOn` of others, or gives them its new name."""
    settings = []
    heirs = {each.new_owner for each in plan.outcomes.values() if each.owner == needed}
    renames = (each.reason for each in plan.cases if each.reason.cause is Cause.RELEASE_RENAMED)
    heirs.update(each.other for each in renames if each.culprit == needed)
    names = sorted(each.id for each in heirs if each and each.kind == needed.kind)
    if names[1:] or any(each.namespace != needed.id.namespace for each in names):
        return []
    for key in users:
        for at, entry in enumerate(sequence(spec_of(plan.head.objects.get(key)), "dependsOn")):
            name = text(entry, "namespace") or key.id.namespace, text(entry, "name")
            if name == needed.id.namespaced_name and names and names[0] != key.id:
                settings.append(Setting(key, ("spec", "dependsOn", at, "name"), names[0].name))
            elif name == needed.id.namespaced_name:
                settings.append(Setting(key, ("spec", "dependsOn", "-"), None, old=entry))
    return settings


def unblocking(reason: Reason, items: Sequence[Declared], plan: Plan) -> list[Setting]:
    """The settings of the base that remove this reason for leaving these objects."""
    cause, key = reason.cause, reason.culprit
    if cause is Cause.PRUNE_DISABLED and (owner := plan.base.owners.get(key)):
        is_flux1 = owner.kind is OwnerKind.FLUX1
        return switches.collecting(plan.base) if is_flux1 else [switches.pruning(owner.spec, True)]
    if cause in (Cause.ACCOUNT_MISSING, Cause.ACCOUNT_ONLY_REMOTE) and reason.other:
        metadata = {"name": reason.other.id.name, "namespace": reason.other.id.namespace}
        account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}
        return [Setting(reason.other, (), account, beside=key)]
    if cause is Cause.ORPHAN_POLICY:
        return [Setting(key, ("spec", "deletionPolicy"), None, old="Orphan")]
    if cause is Cause.OWNER_LABEL_OVERWRITTEN:
        return [Setting(key, ("spec", "commonMetadata", "labels", reason.note), None)]
    if cause in MARKERS:
        name = reason.note.partition(":")[0]
        marked = _with_owners(items, plan)
        return [each for item in marked for each in switches.unmarking(item, name)]
    if (culprit := plan.base.objects.get(key)) is None:
        return []
    if cause in (Cause.DELETED_WHILE_SUSPENDED, Cause.OWNER_SUSPENDED):
        return [switches.resuming(culprit)]
    if cause is Cause.INVENTORY_LOST:
        return switches.converting(culprit, switches.newer_kustomization_api(plan), plan)
    return switches.converting(culprit, reason.note, plan) if cause is Cause.API_NOT_SERVED else []


def _with_owners(items: Sequence[Declared], plan: Plan) -> Iterator[Declared]:
    """These objects, and the Kustomizations that they stay with."""
    seen: set[Key] = set()
    for item in items:
        yield item
        own = outcome = plan.outcomes.get(item.key)
        while own and outcome and outcome.via and outcome.via not in seen:
            seen.add(outcome.via)
            outcome = plan.outcomes.get(outcome.via)
            if outcome and outcome.reason == own.reason:
                yield outcome.object
