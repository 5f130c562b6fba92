"""What helm-controller does with a release whose HelmRelease is deleted or changed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from prunelint.manifests.fields import text
from prunelint.manifests.identity import has_variable
from prunelint.model import versions
from prunelint.model.helm_release import HelmRelease, chart_of_source
from prunelint.model.kinds import spec_of
from prunelint.model.objects import PRUNE_MARKER, Key
from prunelint.model.references import Keys, fields
from prunelint.model.release_objects import POLICY
from prunelint.model.state import State
from prunelint.plan import credentials
from prunelint.plan.records import Case, Cause, Change, Fate, Outcome, Reason, Verdict

REINSTALLS = (Cause.RELEASE_CHANGED, Cause.CHART_CHANGED)
"""The causes for which an edit of a HelmRelease uninstalls its release, and installs another."""


def reinstalled(change: Change, outcomes: Mapping[Key, Outcome]) -> Iterator[Outcome]:
    """The outcome of each HelmRelease that stays, but is edited so that it reinstalls."""
    base, head = change.base, change.head
    for key, before in base.helm_releases.items():
        after, outcome = head.helm_releases.get(key), outcomes.get(key)
        if after is None or (outcome and outcome.fate is not Fate.MOVED):
            continue
        if (reason := _changed(before, after, change)) and reason.cause in REINSTALLS:
            owner = outcome.owner if outcome else base.owners_of[key][0].key
            new_owner = outcome.new_owner if outcome else None
            yield Outcome(before.declared, owner, Fate.RECREATED, reason, new_owner=new_owner)


def effects(change: Change, outcomes: Mapping[Key, Outcome]) -> Iterator[Outcome | Case]:
    """What happens to the release of each HelmRelease that is deleted, or abandons it.

    An Outcome replaces that of the HelmRelease. A Case is about its release alone.
    """
    base, head = change.base, change.head
    added = [after for key, after in head.helm_releases.items() if key not in base.helm_releases]
    for key, before in base.helm_releases.items():
        outcome = outcomes.get(key)
        if outcome and outcome.fate is Fate.DELETED:
            yield from _deleted(before, outcome, added, change)
        elif reason := abandonment(key, change):
            yield Case(reason, (before.declared,))


def abandonment(key: Key, change: Change) -> Reason | None:
    """The reason, if an edit of a HelmRelease leaves its release installed and unmanaged."""
    before, after = change.base.helm_releases.get(key), change.head.helm_releases.get(key)
    reason = _changed(before, after, change) if before and after else None
    return reason if reason and reason.cause not in REINSTALLS else None


def without_uninstall(release: HelmRelease, change: Change) -> Verdict | None:
    """The verdict on a release whose HelmRelease is deleted, if it may not be uninstalled."""
    if blocker := next(uninstall_blockers(release), None):
        return Verdict(Fate.ORPHANED, blocker)
    return credentials.at_deletion(release, change)


def heir_of(release: HelmRelease, change: Change) -> HelmRelease | None:
    """A HelmRelease that the change adds, and that manages the same release."""
    known = change.base.helm_releases
    added = (each for key, each in change.head.helm_releases.items() if key not in known)
    return next((each for each in added if each.release == release.release), None)


def renaming(before: HelmRelease, after: HelmRelease) -> Reason:
    """The reason for a release whose HelmRelease is replaced by another."""
    at, certain = after.declared.at("metadata", "name"), before.release != after.release
    return Reason(Cause.RELEASE_RENAMED, before.key, at, certain, after.key)


def uninstall_blockers(release: HelmRelease) -> Iterator[Reason]:
    """Each setting that makes a deleted HelmRelease leave its release installed."""
    if release.suspend:
        at, observed = release.at("suspend"), "suspend" in release.observed
        yield Reason(Cause.DELETED_WHILE_SUSPENDED, release.key, at, observed=observed)


def ignored_guards(change: Change, outcomes: Mapping[Key, Outcome]) -> Iterator[Case]:
    """A case for each uninstalled release with a setting that only looks as if it kept objects."""
    for key, outcome in outcomes.items():
        release = change.base.helm_releases.get(key) if outcome.fate is Fate.DELETED else None
        # Where its objects are known, each has a verdict of its own.
        is_known = key in change.base.owners and not change.base.owners[key].unbuilt
        if release is None or release.suspend:
            continue
        values = dict(fields(release.values, ())) if isinstance(release.values, dict) else {}
        guards: list[tuple[Keys, str]] = [
            (("values", *keys), f"{PRUNE_MARKER}: disabled")
            for keys, value in values.items()
            if (keys[-1], value) == (PRUNE_MARKER, "disabled")
            and (*keys[:-1], POLICY) not in values
            and not is_known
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
    heir = heir_of(before, change)
    if before.suspend and heir:
        reason = Reason(Cause.HANDED_OVER, key, other=heir.key)
        yield outcome._replace(fate=Fate.MOVED, reason=reason, cascade=None)
    elif verdict := without_uninstall(before, change):
        yield Case(verdict.reason, release)
    elif successor := heir or _successor(before, added, change):
        reason = renaming(before, successor)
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
    source = before.chart_source
    if before is after and change.base.objects.get(source) is change.head.objects.get(source):
        return None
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
