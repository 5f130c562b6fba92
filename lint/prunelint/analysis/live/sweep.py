"""Finds what carries a Kustomization's labels but is in no inventory."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date

from prunelint.analysis.live.appliers import as_manifest, unwritten
from prunelint.analysis.live.observer import AT_ONCE, Observer
from prunelint.analysis.live.ownership import Ownership, labelled_owner
from prunelint.analysis.live.reader import Kind, Seen, Unreadable
from prunelint.config.settings import Settings
from prunelint.findings import allowances
from prunelint.findings.aftermath import Leftover
from prunelint.findings.finding import Rule
from prunelint.findings.locating import Location
from prunelint.findings.record import ObjectRecord
from prunelint.flux.kinds import read_helm_release
from prunelint.flux.objects import HELM_RELEASE, OWNER_NAME_LABEL, Live
from prunelint.flux.state import State
from prunelint.manifests.identity import ObjectId
from prunelint.plan import markers
from prunelint.plan.leftovers import Left
from prunelint.plan.records import Case, Cause, Fate, Reason


def labelled(observer: Observer) -> tuple[list[Seen], list[str]]:
    """All that has the labels, and the names of what could not be listed. A request a kind."""

    def of_kind(kind: Kind) -> list[Seen] | None:
        try:
            return list(observer.reader.list(kind, label=OWNER_NAME_LABEL))
        except Unreadable:
            return None

    catalogue = observer.reader.catalogue
    kinds = [
        kind
        for kind, api in sorted(catalogue.apis.items())
        if api.can_be_listed and kind[0] != "Event"
        if observer.located(ObjectId(*kind, "", ""))[:2] == kind  # once, if two groups serve it
    ]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        found = dict(zip(kinds, pool.map(of_kind, kinds), strict=True))
    unread = [observer.resource(kind) for kind in kinds if found[kind] is None]
    everything = [seen for listed in found.values() for seen in listed or ()]
    return everything, unread + sorted(catalogue.silent_groups)


class Forgotten:
    """Makes leftovers of such objects, under the same rules and allowances as any other."""

    def __init__(self, settings: Settings, rules: Sequence[Rule], observer: Observer) -> None:
        self._levels = settings.rules
        self._rules = {cause: rule for rule in rules for cause in rule.causes}
        self._allowed = allowances.gather(settings, (), [r.name for r in rules], date.today())
        self._observer = observer

    def leftover(
        self, seen: Seen, state: State, ownership: Ownership, origin: Leftover | None = None
    ) -> Leftover | None:
        """`origin` is what history says of its Kustomization's objects, without their names."""
        owner, name = labelled_owner(seen), state.root.name
        assert owner
        item = unwritten(seen)._replace(live=Live(seen.labels, seen.annotations, False))
        applier = ownership.appliers.get(owner)
        # Some releases leave out of the inventory what they skip, although it is still declared.
        certain = applier is None or markers.skip(item, state.flux) is None
        note = "has no inventory entry to prune by" if applier else "is not in this cluster"
        reason = Reason(Cause.NOT_IN_INVENTORY, owner, None, certain, observed=True, note=note)
        if origin:
            reason = origin.left.reason._replace(certain=True, observed=True)
        elif marker := markers.guard(item, state.flux):
            reason = reason._replace(
                cause=Cause.PRUNE_MARKER, note=f"{marker.name}: {marker.value}"
            )
        elif applier and not applier.spec.prune:
            reason = reason._replace(cause=Cause.PRUNE_DISABLED)

        rule = self._rules[reason.cause]
        level = self._levels.get(rule.name, rule.severity)
        if level == "off":
            return None
        _, allowed = next(self._allowed.split(rule.name, name, Case(reason, (item,))))
        whole = self._observer.get(seen.id, True) if seen.id[:2] == HELM_RELEASE else None
        release = read_helm_release(as_manifest(whole)).release if isinstance(whole, Seen) else None
        return Leftover(
            Left(item.key, Fate.ORPHANED, reason, release),
            origin.commit if origin else None,
            rule.name,
            level,
            allowed or (origin.allowed if origin else None),
            origin.at if origin else Location(),
            ObjectRecord(
                cluster=name,
                id=str(seen.id),
                fate=Fate.ORPHANED.value,
                cause=reason.cause.value,
                certain=reason.certain,
                target=None,
                via=None,
                new_owner=None,
                owner=str(owner.id),
                path=None,
                line=None,
                revision="base",
            ),
        )
