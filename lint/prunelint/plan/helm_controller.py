"""What helm-controller does with a release whose HelmRelease is deleted or changed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from prunelint.manifests.fields import text
from prunelint.manifests.identity import has_variable
from prunelint.model import versions
from prunelint.model.kinds import HelmRelease, chart_of_source, spec_of
from prunelint.model.objects import PRUNE_MARKER, Key
from prunelint.model.references import Keys, fields
from prunelint.model.state import State
from prunelint.plan import credentials
from prunelint.plan.records import Case, Cause, Change, Fate, Outcome, Reason


def effects(change: Change, outcomes: Mapping[Key, Outcome]) -> Iterator[Outcome | Case]:
    """What happens to the release of each HelmRelease that is deleted or changed.

    An Outcome replaces that of the HelmRelease. A Case is about its release alone.
    """
    base, head = change.base, change.head
    added = [after for key, after in head.helm_releases.items() if key not in base.helm_releases]
    for key, before in base.helm_releases.items():
        outcome = outcomes.get(key)
        if outcome and outcome.fate is Fate.DELETED:
            yield from _deleted(before, outcome, added, change)
        elif (after := head.helm_releases.get(key)) and (reason := _changed(before, after, change)):
            if reason.cause is Cause.RELEASE_ABANDONED or reason.cause is Cause.TARGET_CHANGED:
                yield Case(reason, (before.declared,))
            elif outcome is None or outcome.fate is Fate.MOVED:
                owner, new_owner = base.owners_of[key][0].key, outcome and outcome.new_owner
                yield Outcome(before.declared, owner, Fate.RECREATED, reason, new_owner=new_owner)


def uninstall_blockers(release: HelmRelease) -> Iterator[Reason]:
    """Each setting that makes a deleted HelmRelease leave its release installed."""
    if release.suspend:
        at, observed = release.at("suspend"), "suspend" in release.observed
        yield Reason(Cause.DELETED_WHILE_SUSPENDED, release.key, at, observed=observed)


def ignored_guards(change: Change, outcomes: Mapping[Key, Outcome]) -> Iterator[Case]:
    """A case for each uninstalled release with a setting that only looks as if it kept objects."""
    for key, outcome in outcomes.items():
        release = change.base.helm_releases.get(key) if outcome.fate is Fate.DELETED else None
        if release is None or release.suspend:
            continue
        values = dict(fields(release.values, ())) if isinstance(release.values, dict) else {}
        guards: list[tuple[Keys, str]] = [
            (("values", *keys), f"{PRUNE_MARKER}: disabled")
            for keys, value in values.items()
            if (keys[-1], value) == (PRUNE_MARKER, "disabled")
            and (*keys[:-1], "helm.sh/resource-policy") not in values
        ]
        propagation = ("uninstall", "deletionPropagation")
        if text(spec_of(release.declared), *propagation) == "orphan":
            guards.append((propagation, "deletionPropagation: orphan"))
        for keys, note in guards[:1]:
            at, certain = release.at(*keys), outcome.reason.certain
            reason = Reason(Cause.RELEASE_GUARD_IGNORED, key, at, certain, note=note)
            yield Case(reason, (release.declared,))


def chart_name(release: HelmRelease, state: State) -> str:
    """The name of a HelmRelease's chart, or "" if the source that names it is not in Git."""
    source = state.objects.get(release.chart_source)
    chart = release.chart or (chart_of_source(source) if source else "")
    return chart.rstrip("/").rpartition("/")[2].strip(".")


def _deleted(
    before: HelmRelease, outcome: Outcome, added: list[HelmRelease], change: Change
) -> Iterator[Outcome | Case]:
    key, release = before.key, (before.declared,)
    heir = next((after for after in added if after.release == before.release), None)
    if before.suspend and heir:
        reason = Reason(Cause.HANDED_OVER, key, other=heir.key)
        yield outcome._replace(fate=Fate.MOVED, reason=reason, cascade=None)
    elif blocker := next(uninstall_blockers(before), None):
        yield Case(blocker, release)
    elif verdict := credentials.at_deletion(before, change):
        yield Case(verdict.reason, release)
    elif successor := heir or _successor(before, added, change):
        at = successor.declared.at("metadata", "name")
        reason = Reason(Cause.RELEASE_RENAMED, key, at, heir is None, successor.key)
        if heir and not outcome.cascade:
            yield outcome._replace(fate=Fate.RECREATED, reason=reason)
        else:
            yield Case(reason, release)


def _successor(before: HelmRelease, added: list[HelmRelease], change: Change) -> HelmRelease | None:
    """A new HelmRelease of the same chart that looks like this one renamed."""
    chart, place = chart_name(before, change.base), before.declared.place
    for after in added:
        if after.key.target == before.key.target and chart_name(after, change.head) == chart:
            same_file = place and after.declared.place and after.declared.place.path == place.path
            same_values = before.values and after.values == before.values
            if same_file or same_values or after.key.id.name == before.key.id.name:
                return after
    return None


def _changed(before: HelmRelease, after: HelmRelease, change: Change) -> Reason | None:
    """The reason, if an edit of the HelmRelease reinstalls or abandons its release."""
    key, flux, old, new = before.key, change.base.flux, before.release, after.release
    reinstalls = versions.CHANGED_RELEASE_IS_REINSTALLED
    if old.cluster != new.cluster:
        certain = not (before.credentials.kubeconfig and after.credentials.kubeconfig)
        return Reason(Cause.TARGET_CHANGED, key, after.at("kubeConfig"), certain)
    if old != new:
        field = _changed_field(before, after)
        is_spelt_out = not has_variable(str((old, new)))
        if flux.may_have(reinstalls):
            certain = flux.has(reinstalls) and is_spelt_out
            return Reason(Cause.RELEASE_CHANGED, key, after.at(field), certain, note=field)
        certain = (old.name, old.storage_namespace) != (new.name, new.storage_namespace)
        return Reason(Cause.RELEASE_ABANDONED, key, after.at(field), certain, note=field)
    was, now = chart_name(before, change.base), chart_name(after, change.head)
    if not was or not now or was == now or not flux.may_have(reinstalls):
        return None
    if after.upgrades_renamed_chart_in_place and flux.may_have(versions.CHART_CHANGE_STRATEGY):
        return None
    # A path or a URL only suggests the name in Chart.yaml.
    kinds = {before.chart_source.id.kind, after.chart_source.id.kind}
    certain = flux.has(reinstalls) and kinds == {"HelmRepository"}
    at = after.at("chart", "spec", "chart") if after.chart else after.at("chartRef", "name")
    return Reason(Cause.CHART_CHANGED, key, at, certain, note=f"{was} to {now}")


def _changed_field(before: HelmRelease, after: HelmRelease) -> str:
    if before.release.target_namespace != after.release.target_namespace:
        return "targetNamespace"
    if before.release.name == after.release.name:
        return "storageNamespace"
    return "releaseName" if before.is_named or after.is_named else "targetNamespace"
