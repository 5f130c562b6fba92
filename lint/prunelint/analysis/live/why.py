"""`why --live`: what the cluster shows of an object, whether or not Git ever had it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from prunelint.analysis.live.audit import existing
from prunelint.analysis.live.clusters import LiveClusters
from prunelint.analysis.live.untracked import UntrackedObjects
from prunelint.analysis.project import site_of
from prunelint.analysis.query import Query
from prunelint.cluster.kustomizations import LiveKustomization, unwritten
from prunelint.cluster.ownership import Ownership, labelled_owner, other_maker
from prunelint.cluster.reader import LiveObject, Unreadable
from prunelint.errors import InputError
from prunelint.findings.advice.steps import flux
from prunelint.findings.explanations import because
from prunelint.findings.leftovers import Leftover, leftovers_record
from prunelint.findings.rule import Rule
from prunelint.manifests.identity import ObjectId
from prunelint.model.inventory import inventory_of
from prunelint.model.objects import Key
from prunelint.model.state import Owner, State
from prunelint.plan import switches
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
    cluster: str
    seen: LiveObject
    ownership: Ownership


class LiveWhy:
    def __init__(
        self, today: LiveClusters, states: Mapping[str, State], rules: Sequence[Rule]
    ) -> None:
        self._today, self._states, self._rules = today, states, rules
        self.read = today.read.keys()
        self.notices = today.notices
        self.refusal: InputError | None = None
        """What to say if the object is found nowhere, and a kind was not read."""

    def plan(self, cluster: str, key: Key, state: State) -> Plan:
        """For its removal. One that is not in the cluster gets the answer that Git gives."""
        head = without_object(state, key)
        plan = (
            self._today.read[cluster][0].plan(state, head) if cluster in self._today.read else None
        )
        return plan if plan and key in plan.outcomes else make_plan(state, head)

    def existing(self, cluster: str, leftovers: list[Leftover]) -> list[Leftover]:
        if cluster not in self._today.read:
            return leftovers
        overlay, ownership = self._today.read[cluster]
        return list(existing(leftovers, overlay.cache, ownership))

    def find(self, query: Query) -> list[LiveMatch]:
        found = []
        for name, (_, ownership) in self._today.read.items():
            found += [LiveMatch(name, seen, ownership) for seen in self._matches(name, query)]
        return found

    def is_beyond_git(self, found_live: LiveMatch) -> bool:
        """Whether it belongs to something else now, so that history need not be searched."""
        cluster, seen, ownership = found_live
        owners = [self._states[cluster].owners.get(h.spec.key) for h in ownership.holders(seen)]
        if owners:
            return any(owner and any(p.holds_objects for p in owner.unbuilt) for owner in owners)
        return ownership.tracking(seen) in (Tracking.OTHER_MAKER, Tracking.INHERITED_LABELS)

    def supposed(self, found_live: LiveMatch) -> Plan | None:
        """For the removal of one that an inventory holds, from its chain of live owners."""
        cluster, seen, ownership = found_live
        state, owners, chain = self._states[cluster], [], list(_chain(seen, ownership))
        if not chain:
            return None
        # A Kustomization starts empty, and is filled from its inventory when it is planned.
        itself = ownership.kustomizations.get(Key("", seen.id))
        chain, held = ([itself, *chain], []) if itself else (chain, [unwritten(seen)])
        for kustomization, parent in zip(chain, [*chain[1:], None], strict=False):
            written = state.owners.get(kustomization.spec.key)
            spec = (
                written.spec
                if written
                else kustomization.spec._replace(observed=switches.ALL_OBSERVED)
            )
            owners.append(Owner(spec, parent.spec.key if parent else None, inventory_of(held)))
            held = [unwritten(kustomization.seen)]
        return self.plan(cluster, Key("", seen.id), state.with_owners(reversed(owners)))

    def unowned(self, found_live: LiveMatch) -> AnswerRecord:
        """For one that no inventory holds."""
        cluster, seen, _ = found_live
        answer = AnswerRecord(
            cluster, str(seen.id), None, False, None, None, (), "", None, None, None, True, None
        )
        return self._as_leftover(answer, found_live)

    def _as_leftover(self, answer: AnswerRecord, found_live: LiveMatch) -> AnswerRecord:
        """Unchanged, unless Flux has untracked the object."""
        cluster, seen, ownership = found_live
        cache = self._today.read[cluster][0].cache
        untracked = UntrackedObjects(self._today.project.settings, self._rules, cache)
        is_forgotten = ownership.tracking(seen) is Tracking.UNTRACKED and not seen.is_terminating
        each = untracked.leftover(seen, self._states[cluster], ownership) if is_forgotten else None
        if each is None:
            return answer
        site = site_of(self._today.project, cluster, self._states[cluster])
        _, objects, findings = leftovers_record([(site, each)])
        return answer._replace(
            fate=each.left.fate.value,
            cause=each.left.reason.cause.value,
            certain=each.left.reason.certain,
            explanation=because(each.left.reason),
            objects=objects,
            findings=findings,
        )

    def shown(self, answer: AnswerRecord) -> AnswerRecord:
        """With what the cluster shows of the object now."""
        key = Key(answer.target or "", ObjectId.parse(answer.id))
        if answer.cluster not in self._today.read:
            return answer
        if key.target or key.id.has_variable:
            reason = "it is on another cluster" if key.target else "its name holds a variable"
            return answer._replace(cluster_shows=f"Not read: {reason}.")
        overlay, ownership = self._today.read[answer.cluster]
        seen = overlay.cache.get(overlay.cache.located(key.id))
        if isinstance(seen, Unreadable):
            return answer._replace(cluster_shows=f"Not analysed: {seen.why}.")
        if seen is None:
            return answer._replace(in_cluster=False, cluster_shows="It is not there.")
        is_explained = answer.in_git or any(answer.id in each.objects for each in answer.findings)
        if answer.removed_by and not is_explained:
            # Git says that it went. Something that Git never saw has kept it.
            answer = self._as_leftover(answer, LiveMatch(answer.cluster, seen, ownership))
        return answer._replace(
            in_cluster=True,
            in_inventory=bool(ownership.holders(seen)),
            cluster_shows=_in_words(seen, ownership),
        )

    def _matches(self, cluster: str, query: Query) -> Iterator[LiveObject]:
        overlay, ownership = self._today.read[cluster]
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


def _chain(seen: LiveObject, ownership: Ownership) -> Iterator[LiveKustomization]:
    passed = {seen.id}
    while holder := next((h for h in ownership.holders(seen) if h.seen.id not in passed), None):
        yield holder
        seen = holder.seen
        passed.add(seen.id)


def _in_words(seen: LiveObject, ownership: Ownership) -> str:
    holders, owner, maker = ownership.holders(seen), labelled_owner(seen), other_maker(seen)
    words = _SHOWS[ownership.tracking(seen)].format(
        holder=holders[0].spec.key.id.label if holders else "",
        owner=owner.id.label if owner else "",
        maker=maker.id.label if maker else "",
        gone="" if owner in ownership.kustomizations else " (which is not in this cluster)",
    )
    if holders and holders[0].spec.suspend:
        resume = flux("resume", holders[0].spec.key).text(None)
        words += f" That is suspended, and prunes nothing until `{resume}`."
    return f"{words} It is being deleted." if seen.is_terminating else words
