"""Finds what carries a Kustomization's labels but is in no inventory."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date

from prunelint.analysis.history.deletions import Deletion, Deletions
from prunelint.cluster.cache import AT_ONCE, CachedReader
from prunelint.cluster.kustomizations import as_declared, as_manifest
from prunelint.cluster.ownership import Ownership, labelled_owner
from prunelint.cluster.reader import Kind, LiveObject, Unreadable
from prunelint.config.settings import Settings
from prunelint.findings import allowances
from prunelint.findings.leftovers import JudgedLeftover
from prunelint.findings.locating import Location
from prunelint.findings.rule import Rule
from prunelint.manifests.identity import ObjectId
from prunelint.model.helm_release import read_helm_release
from prunelint.model.objects import HELM_RELEASE, OWNER_NAME_LABEL, Declared, LiveMetadata
from prunelint.model.state import State
from prunelint.plan.leftovers import Leftover, described, is_declared, untracked_reason
from prunelint.plan.records import Case, Cause, Fate, Reason
from prunelint.plan.tracking import probably_suspended
from prunelint.records.check import ObjectRecord


def labelled(cache: CachedReader) -> tuple[list[LiveObject], dict[str, str]]:
    """Every object with a Kustomization's labels, and the kinds that were not listed, with why.

    It makes one list request for each kind.
    """

    def of_kind(kind: Kind) -> list[LiveObject]:
        try:
            return list(cache.reader.list(kind, label=OWNER_NAME_LABEL))
        except Unreadable as problem:
            unread[cache.resource(kind)] = problem.why
            return []

    catalogue = cache.reader.catalogue
    unread = dict.fromkeys(catalogue.silent_groups, "its API server does not answer")
    kinds = [
        kind
        for kind, api in sorted(catalogue.apis.items())
        if api.can_be_listed and kind[0] != "Event"
        if cache.located(ObjectId(*kind, "", ""))[:2] == kind  # once, if two groups serve it
    ]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        everything = [each for listed in pool.map(of_kind, kinds) for each in listed]
    return everything, unread


class UntrackedObjects:
    """Turns untracked objects into leftovers, under the usual rules and allowances."""

    def __init__(
        self, settings: Settings, rules: Sequence[Rule], cache: CachedReader, deletions: Deletions
    ) -> None:
        self._settings, self._deletions = settings, deletions
        self._rules = {cause: rule for rule in rules for cause in rule.causes}
        self._allowed: dict[str | None, allowances.Allowances] = {}
        self._cache = cache

    def leftover(
        self,
        live_object: LiveObject,
        state: State,
        ownership: Ownership,
        origin: JudgedLeftover | None = None,
    ) -> JudgedLeftover | None:
        """The leftover for an untracked object, or None if its rule is off.

        `origin` is history's leftover for the unnamed objects of the same Kustomization.
        """
        owner, name = labelled_owner(live_object), state.root.name
        assert owner
        item = as_declared(live_object)._replace(
            live=LiveMetadata(live_object.labels, live_object.annotations, False)
        )
        kustomization = ownership.kustomizations.get(owner)
        commit, at = (origin.commit, origin.at) if origin else (None, Location())
        if origin:
            reason = origin.left.reason._replace(certain=True, observed=True)
        else:
            spec = kustomization.spec if kustomization else None
            reason = untracked_reason(item, owner, spec, state.flux)
            deletion = self._deletions.clusters.get(name, {}).get(owner)
            if deletion and _should_have_taken(deletion, item, reason, is_back=spec is not None):
                reason, commit, at = probably_suspended(owner), deletion.commit, deletion.at

        rule = self._rules[reason.cause]
        level = self._settings.levels(name).get(rule.name, rule.severity)
        if level == "off":
            return None
        in_force = self._allowances(commit.id if commit else None)
        _, allowed = next(in_force.split(rule.name, name, Case(reason, (item,))))
        whole = (
            self._cache.get(live_object.id, True)
            if live_object.id.group_kind == HELM_RELEASE
            else None
        )
        manifest = as_manifest(whole) if isinstance(whole, LiveObject) else None
        helm = read_helm_release(manifest) if manifest else None
        release, chart = (helm.release, helm.chart) if helm else (None, "")
        left = Leftover(item.key, Fate.ORPHANED, reason, release, holds_data=state.holds_data(item))
        return JudgedLeftover(
            described(left, manifest or item, chart),
            commit,
            rule.name,
            level,
            allowed or (origin.allowed if origin else None),
            at,
            ObjectRecord(
                cluster=name,
                id=str(live_object.id),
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

    def releases(self, state: State) -> Iterator[JudgedLeftover]:
        """The Helm releases that a suspension would have left, and that Git does not declare."""
        name, rule = state.root.name, self._rules[Cause.DELETED_WHILE_SUSPENDED]
        level = self._settings.levels(name).get(rule.name, rule.severity)
        deletions = self._deletions.clusters.get(name, {}).values()
        last = {each.release.release: each for each in deletions if each.release}
        for commit, at, _, left in last.values():
            if left and level != "off" and not is_declared(left, state):
                case = Case(left.reason, unnamed=True)
                _, allowed = next(self._allowances(commit.id).split(rule.name, name, case))
                yield JudgedLeftover(left, commit, rule.name, level, allowed, at, None)

    def _allowances(self, commit: str | None) -> allowances.Allowances:
        if commit not in self._allowed:
            self._allowed[commit] = allowances.gather(
                self._settings, (), (), date.today(), commit=commit
            )
        return self._allowed[commit]


def _should_have_taken(deletion: Deletion, item: Declared, reason: Reason, is_back: bool) -> bool:
    """Whether an object outlived its owner's deletion with no marker to explain that.

    Under a later Kustomization of the same name, it must be one that Git listed then.
    """
    is_its_own = item.key in deletion.objects or not is_back
    return is_its_own and reason.cause is not Cause.PRUNE_MARKER
