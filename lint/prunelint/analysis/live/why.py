"""`why --live`: what the cluster shows of an object, whether or not Git ever had it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from prunelint.analysis.history.deletions import Deletions
from prunelint.analysis.live.audit import existing
from prunelint.analysis.live.clusters import LiveClusters
from prunelint.analysis.live.untracked import UntrackedObjects
from prunelint.analysis.query import Query
from prunelint.analysis.sites import site_of
from prunelint.cluster.kustomizations import LiveKustomization, as_declared
from prunelint.cluster.ownership import Ownership, labelled_owner, other_maker
from prunelint.cluster.reader import LiveObject, Unreadable
from prunelint.errors import InputError
from prunelint.findings.advice.steps import flux
from prunelint.findings.explanations import because
from prunelint.findings.leftovers import JudgedLeftover, leftovers_record
from prunelint.findings.rule import Rule
from prunelint.manifests.identity import ObjectId
from prunelint.model.inventory import inventory_of
from prunelint.model.objects import Key
from prunelint.model.state import Owner, State
from prunelint.plan import live_switches
from prunelint.plan.planner import make_plan
from prunelint.plan.records import Plan
from prunelint.plan.tracking import Tracking
from prunelint.plan.what_if import without_object
from prunelint.records.why import AnswerRecord

_SHOWS = {
    Tracking.IN_INVENTORY: "It is there, and in the inventory of {holder}.",
    Tracking.OTHER_MAKER: "It is there, and {maker} made it: ask `why` of that.",
    Tracking.INHERITED_LABELS: "A controller made it, and it only inherited the labels of {owner}. "
    "Flux neither applies nor prunes it.",
    Tracking.NO_INVENTORY: "It is there, with the labels of {owner}, which records no inventory. "
    "Flux before 0.18 has none.",
    Tracking.UNTRACKED: "It is there, with the labels of {owner}{gone}, but it is in no inventory.",
    Tracking.FLUX1_MARK: "It is there, with the mark of Flux v1.",
    Tracking.UNLABELLED: "It is there, with no Kustomization's labels. Flux does not manage it.",
}


class LiveMatch(NamedTuple):
    """An object in a cluster that matches the query."""

    cluster: str
    live_object: LiveObject
    ownership: Ownership


class LiveWhy:
    """Answers the parts of `why` that need the live clusters."""

    def __init__(
        self, clusters: LiveClusters, states: Mapping[str, State], rules: Sequence[Rule]
    ) -> None:
        self._clusters, self._states, self._rules = clusters, states, rules
        self.read = clusters.read.keys()
        self.notices = clusters.notices
        self.deletions = Deletions()
        """What history deleted, for the caller to fill in."""
        self.refusal: InputError | None = None
        """The error to raise if the object is found nowhere, and a kind could not be read."""

    def plan(self, cluster: str, key: Key, state: State) -> Plan:
        """The plan for removing an object. If the cluster lacks it, the plan is from Git alone."""
        head = without_object(state, key)
        plan = (
            self._clusters.read[cluster][0].plan(state, head)
            if cluster in self._clusters.read
            else None
        )
        return plan if plan and key in plan.outcomes else make_plan(state, head)

    def existing(self, cluster: str, leftovers: list[JudgedLeftover]) -> list[JudgedLeftover]:
        """The leftovers, without those that the cluster shows to be gone or adopted."""
        if cluster not in self._clusters.read:
            return leftovers
        overlay, ownership = self._clusters.read[cluster]
        return list(existing(leftovers, overlay.cache, ownership))

    def find(self, query: Query) -> list[LiveMatch]:
        """The objects that match the query, in every cluster that was read."""
        found = []
        for name, (_, ownership) in self._clusters.read.items():
            found += [
                LiveMatch(name, live_object, ownership)
                for live_object in self._matches(name, query)
            ]
        return found

    def is_beyond_git(self, live_match: LiveMatch) -> bool:
        """Whether the object comes from something that Git does not show, such as a chart.

        If so, history need not be searched for it.
        """
        cluster, live_object, ownership = live_match
        owners = [
            self._states[cluster].owners.get(h.spec.key) for h in ownership.holders(live_object)
        ]
        if owners:
            return any(owner and any(p.holds_objects for p in owner.unbuilt) for owner in owners)
        maker = other_maker(live_object)
        if maker and (owner := self._states[cluster].owners.get(maker)):
            return bool(owner.unbuilt)
        return ownership.tracking(live_object) in (Tracking.OTHER_MAKER, Tracking.INHERITED_LABELS)

    def plan_from_live_owners(self, live_match: LiveMatch) -> Plan | None:
        """The plan for removing an object that only the cluster shows. None if in no inventory."""
        cluster, live_object, ownership = live_match
        state, owners, chain = self._states[cluster], [], list(_owner_chain(live_object, ownership))
        if not chain:
            return None
        # A Kustomization starts empty, and is filled from its inventory when it is planned.
        itself = ownership.kustomizations.get(Key("", live_object.id))
        chain, held = ([itself, *chain], []) if itself else (chain, [as_declared(live_object)])
        for kustomization, parent in zip(chain, [*chain[1:], None], strict=False):
            written = state.owners.get(kustomization.spec.key)
            spec = (
                written.spec
                if written
                else kustomization.spec._replace(observed=live_switches.ALL_OBSERVED)
            )
            owners.append(Owner(spec, parent.spec.key if parent else None, inventory_of(held)))
            held = [as_declared(kustomization.live_object)]
        return self.plan(cluster, Key("", live_object.id), state.with_owners(reversed(owners)))

    def unowned(self, live_match: LiveMatch) -> AnswerRecord:
        """The answer for an object that is in no inventory."""
        cluster, live_object, _ = live_match
        answer = AnswerRecord(
            cluster,
            str(live_object.id),
            None,
            False,
            None,
            None,
            (),
            "",
            None,
            None,
            None,
            True,
            None,
        )
        return self._as_leftover(answer, live_match)

    def _as_leftover(self, answer: AnswerRecord, live_match: LiveMatch) -> AnswerRecord:
        """The answer with a leftover's fate and findings if the object is untracked, else as is."""
        cluster, live_object, ownership = live_match
        cache = self._clusters.read[cluster][0].cache
        settings = self._clusters.project.settings
        untracked = UntrackedObjects(settings, self._rules, cache, self.deletions)
        is_untracked = (
            ownership.tracking(live_object) is Tracking.UNTRACKED and not live_object.is_terminating
        )
        each = (
            untracked.leftover(live_object, self._states[cluster], ownership)
            if is_untracked
            else None
        )
        if each is None:
            return answer
        site = site_of(self._clusters.project, cluster, self._states[cluster])
        _, objects, findings = leftovers_record([(site, each)])
        return answer._replace(
            fate=each.left.fate.value,
            cause=each.left.reason.cause.value,
            certain=each.left.reason.certain,
            explanation=because(each.left.reason),
            objects=objects,
            findings=findings,
        )

    def with_live_status(self, answer: AnswerRecord) -> AnswerRecord:
        """The answer, with what the cluster shows of the object now."""
        key = Key(answer.target or "", ObjectId.parse(answer.id))
        if answer.cluster not in self._clusters.read:
            return answer
        if key.target or key.id.has_variable:
            reason = "it is on another cluster" if key.target else "its name holds a variable"
            return answer._replace(cluster_shows=f"Not read: {reason}.")
        overlay, ownership = self._clusters.read[answer.cluster]
        live_object = overlay.cache.get(overlay.cache.located(key.id))
        if isinstance(live_object, Unreadable):
            return answer._replace(cluster_shows=f"Not analysed: {live_object.why}.")
        if live_object is None:
            # A deleted owner is gone either way: what it applied would show a suspension.
            doubt = answer.unless_suspended if answer.id in answer.unless_suspended else ()
            return answer._replace(
                in_cluster=False, cluster_shows="It is not there.", unless_suspended=doubt
            )
        is_explained = answer.in_git or any(answer.id in each.objects for each in answer.findings)
        if answer.removed_by and not is_explained:
            # By Git's history it was deleted, so something outside Git has kept it.
            # If an inventory still lists it, that is what kept the topmost of its owners.
            chain = [live_object, *(o.live_object for o in _owner_chain(live_object, ownership))]
            top = chain[-1] if str(chain[-1].id) in answer.unless_suspended else live_object
            answer = self._as_leftover(answer, LiveMatch(answer.cluster, top, ownership))
        return answer._replace(
            unless_suspended=(),
            in_cluster=True,
            in_inventory=bool(ownership.holders(live_object)),
            cluster_shows=_in_words(live_object, ownership),
        )

    def _matches(self, cluster: str, query: Query) -> Iterator[LiveObject]:
        overlay, ownership = self._clusters.read[cluster]
        cache, answers = overlay.cache, []
        if not query.kind:
            answers = cache.get_all(filter(query.matches, ownership.ids))
        for kind, api in cache.reader.catalogue.apis.items() if query.kind else ():
            is_meant = query.kind in (api.plural, *api.short_names)
            spelt = query._replace(kind="") if is_meant else query
            if not api.can_be_listed or not spelt.is_of_kind(*kind):
                continue
            if query.namespace or not api.is_namespaced:
                answers.append(
                    cache.get(cache.located(ObjectId(*kind, query.namespace, query.name)))
                )
                continue
            try:
                answers += cache.reader.list(kind, name=query.name)
            except Unreadable as problem:
                answers.append(problem)
        for answer in answers:
            if isinstance(answer, Unreadable):
                self.refusal = InputError(
                    f"{query} is not in Git or its history, and the cluster was not read for "
                    f"{cache.resource(answer.kind)}: {answer.why}.",
                    "Check that this identity has `get` and `list` on that kind.",
                )
            elif answer:
                yield answer


def _owner_chain(live_object: LiveObject, ownership: Ownership) -> Iterator[LiveKustomization]:
    """The Kustomization whose inventory lists the object, then its owner, and so on."""
    passed = {live_object.id}
    while holder := next(
        (h for h in ownership.holders(live_object) if h.live_object.id not in passed), None
    ):
        yield holder
        live_object = holder.live_object
        passed.add(live_object.id)


def _in_words(live_object: LiveObject, ownership: Ownership) -> str:
    holders, owner, maker = (
        ownership.holders(live_object),
        labelled_owner(live_object),
        other_maker(live_object),
    )
    words = _SHOWS[ownership.tracking(live_object)].format(
        holder=holders[0].spec.key.id.label if holders else "",
        owner=owner.id.label if owner else "",
        maker=maker.id.label if maker else "",
        gone="" if owner in ownership.kustomizations else " (which is not in this cluster)",
    )
    if holders and holders[0].spec.suspend:
        resume = flux("resume", holders[0].spec.key).text(None)
        words += f" That is suspended, and prunes nothing until `{resume}`."
    return f"{words} It is being deleted." if live_object.is_terminating else words
