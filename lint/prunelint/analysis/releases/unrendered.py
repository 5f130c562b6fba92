"""Adds to a plan the releases that were not rendered, with a case where that is worth a warning."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from prunelint.analysis.releases.changes import ReleaseChange, ReleaseChanges
from prunelint.flux.helm import switches
from prunelint.manifests.place import Place
from prunelint.model.kinds import spec_of
from prunelint.model.objects import HELM_RELEASE, KUSTOMIZATION, RESOURCE_SET, Key
from prunelint.model.unbuilt import Unbuilt, UnbuiltKind
from prunelint.plan.records import DESTROYED, Case, Cause, Fate, Plan, Reason
from prunelint.words import listing

_OWNERS = (KUSTOMIZATION, HELM_RELEASE, RESOURCE_SET)
_OF_THE_OPERATOR = ("chart", "values", "valuesFrom", "valueFileSecrets")


def without_charts(changes: ReleaseChanges) -> Plan:
    """The plan of a check that renders nothing. Only an edit that plainly drops data warns."""
    found = [each for each in changes.found if each.may_delete]
    warned = {case.reason.culprit for case in changes.plan.cases if case.reason.part}
    cases = (case for each in found if each.key not in warned for case in _risk(each))
    return with_unrendered(changes.plan, changes, found, cases)


def with_unrendered(
    plan: Plan, changes: ReleaseChanges, found: Iterable[ReleaseChange], cases: Iterable[Case]
) -> Plan:
    """The plan with these releases named as not rendered, and those that no flag would render."""
    unrendered: dict[Key, object] = {each.key: each.after for each in found}
    base, head = changes.base.state, changes.head.state
    for key in changes.suspects:
        if key in base.helm_releases or key in plan.base.owners or key not in plan.base.objects:
            continue
        # It is the Helm Operator's, or only the cluster has it.
        old, new = (spec_of(each.objects.get(key)) for each in (base, head))
        is_changed = new and any(old.get(name) != new.get(name) for name in _OF_THE_OPERATOR)
        is_deleted = key in plan.outcomes and plan.outcomes[key].fate is Fate.DELETED
        if is_deleted or (is_changed and key.kind != HELM_RELEASE):
            unrendered[key] = new
    return plan._replace(
        cases=(*plan.cases, *cases, *_owners_not_followed(plan)), unrendered=unrendered
    )


def not_analysed(key: Key, kind: UnbuiltKind, message: str, place: Place | None) -> Case:
    """The case for a release whose objects are not known."""
    part = Unbuilt(kind, str(key.id), message, place)
    return Case(Reason(Cause.NOT_BUILT, key, place, certain=False, part=part), unnamed=True)


def _risk(change: ReleaseChange) -> Iterator[Case]:
    before, after = change.before, change.after
    if after is None:
        if evidence := switches.installs_crds(before):
            message = f"{evidence}, and an uninstall deletes a CRD with every object of its kind"
            yield not_analysed(
                change.key, "helm-chart", message, before.release.declared.at("kind")
            )
    elif not change.is_uninstalled and not (before.values.missing or after.values.missing):
        for keys, what in switches.drops(before.values.data, after.values.data)[:1]:
            message = f"{what}, and Helm deletes what an upgrade drops"
            yield not_analysed(change.key, "helm-chart", message, after.release.at("values", *keys))


def _owners_not_followed(plan: Plan) -> Iterator[Case]:
    """A case for each release that deletes an owner, whose own objects were not built."""
    made: dict[Key, list[str]] = {}
    for key, each in plan.outcomes.items():
        is_lost = each.fate in DESTROYED and each.owner.kind == HELM_RELEASE
        if is_lost and key.kind in _OWNERS and key not in plan.base.owners:
            made.setdefault(each.owner, []).append(key.id.label)
    for key, labels in made.items():
        message = f"its chart makes {listing(labels)}, which may delete more when deleted"
        yield not_analysed(key, "chart-owners", message, plan.base.objects[key].at("kind"))
