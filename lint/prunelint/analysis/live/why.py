"""`why --live`: what the cluster shows of an object, whether or not Git ever had it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from prunelint.analysis.audit import site_of
from prunelint.analysis.live import switches
from prunelint.analysis.live.appliers import Applier, unwritten
from prunelint.analysis.live.audit import existing
from prunelint.analysis.live.naming import has_variable
from prunelint.analysis.live.ownership import Ownership, Standing, labelled_owner, other_maker
from prunelint.analysis.live.reader import Seen, Unreadable
from prunelint.analysis.live.sweep import Forgotten
from prunelint.analysis.live.today import Today
from prunelint.analysis.query import Query
from prunelint.errors import InputError
from prunelint.findings.aftermath import Leftover, leftovers_record
from prunelint.findings.causes import because
from prunelint.findings.finding import Rule
from prunelint.findings.steps import flux
from prunelint.findings.why_record import AnswerRecord
from prunelint.flux.inventory import inventory_of
from prunelint.flux.objects import Key
from prunelint.flux.state import Owner, State
from prunelint.manifests.identity import ObjectId
from prunelint.plan.planner import make_plan
from prunelint.plan.records import Plan
from prunelint.plan.supposing import without_object

_SHOWS = {
    Standing.IN_INVENTORY: "It is there, and in the inventory of {holder}.",
    Standing.OTHER_MAKER: "It is there, and {maker} made it: ask `why` of that.",
    Standing.INHERITED_LABELS: "A controller made it, and it only inherited the labels of {owner}. "
    "Flux neither applies nor prunes it.",
    Standing.NO_INVENTORY: "It is there, with the labels of {owner}, which records no inventory. "
    "Flux before 0.18 has none.",
    Standing.FORGOTTEN: "It is there, with the labels of {owner}{gone}, but it is in no inventory.",
    Standing.FLUX1_MARK: "It is there, with the mark of Flux v1.",
    Standing.UNLABELLED: "It is there, with no Kustomization's labels. Flux does not manage it.",
}


class Sighting(NamedTuple):
    cluster: str
    seen: Seen
    ownership: Ownership


class Lookout:
    def __init__(self, today: Today, states: Mapping[str, State], rules: Sequence[Rule]) -> None:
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
        watch, ownership = self._today.read[cluster]
        return list(existing(leftovers, watch.observer, ownership))

    def find(self, query: Query) -> list[Sighting]:
        found = []
        for name, (_, ownership) in self._today.read.items():
            found += [Sighting(name, seen, ownership) for seen in self._matches(name, query)]
        return found

    def is_beyond_git(self, sighting: Sighting) -> bool:
        """Whether it belongs to something else now, so that history need not be searched."""
        cluster, seen, ownership = sighting
        owners = [self._states[cluster].owners.get(h.spec.key) for h in ownership.holders(seen)]
        if owners:
            return any(owner and any(p.holds_objects for p in owner.unbuilt) for owner in owners)
        return ownership.standing(seen) in (Standing.OTHER_MAKER, Standing.INHERITED_LABELS)

    def supposed(self, sighting: Sighting) -> Plan | None:
        """For the removal of one that an inventory holds, from its chain of live owners."""
        cluster, seen, ownership = sighting
        state, owners, chain = self._states[cluster], [], list(_chain(seen, ownership))
        if not chain:
            return None
        # A Kustomization starts empty, and is filled from its inventory when it is planned.
        itself = ownership.appliers.get(Key("", seen.id))
        chain, held = ([itself, *chain], []) if itself else (chain, [unwritten(seen)])
        for applier, parent in zip(chain, [*chain[1:], None], strict=False):
            written = state.owners.get(applier.spec.key)
            spec = (
                written.spec if written else applier.spec._replace(observed=switches.ALL_OBSERVED)
            )
            owners.append(Owner(spec, parent.spec.key if parent else None, inventory_of(held)))
            held = [unwritten(applier.seen)]
        return self.plan(cluster, Key("", seen.id), state.with_owners(reversed(owners)))

    def unowned(self, sighting: Sighting) -> AnswerRecord:
        """For one that no inventory holds."""
        cluster, seen, _ = sighting
        answer = AnswerRecord(
            cluster, str(seen.id), None, False, None, None, (), "", None, None, None, True, None
        )
        return self._as_leftover(answer, sighting)

    def _as_leftover(self, answer: AnswerRecord, sighting: Sighting) -> AnswerRecord:
        """Unchanged, unless Flux has forgotten the object."""
        cluster, seen, ownership = sighting
        observer = self._today.read[cluster][0].observer
        forgotten = Forgotten(self._today.project.settings, self._rules, observer)
        is_forgotten = ownership.standing(seen) is Standing.FORGOTTEN and not seen.is_terminating
        each = forgotten.leftover(seen, self._states[cluster], ownership) if is_forgotten else None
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
        if key.target or has_variable(key):
            reason = "it is on another cluster" if key.target else "its name holds a variable"
            return answer._replace(cluster_shows=f"Not read: {reason}.")
        watch, ownership = self._today.read[answer.cluster]
        seen = watch.observer.get(watch.observer.located(key.id))
        if isinstance(seen, Unreadable):
            return answer._replace(cluster_shows=f"Not analysed: {seen.why}.")
        if seen is None:
            return answer._replace(in_cluster=False, cluster_shows="It is not there.")
        is_explained = answer.in_git or any(answer.id in each.objects for each in answer.findings)
        if answer.removed_by and not is_explained:
            # Git says that it went. Something that Git never saw has kept it.
            answer = self._as_leftover(answer, Sighting(answer.cluster, seen, ownership))
        return answer._replace(
            in_cluster=True,
            in_inventory=bool(ownership.holders(seen)),
            cluster_shows=_in_words(seen, ownership),
        )

    def _matches(self, cluster: str, query: Query) -> Iterator[Seen]:
        watch, ownership = self._today.read[cluster]
        observer, answers = watch.observer, []
        if not query.kind:
            answers = observer.get_all(filter(query.matches, ownership.ids))
        for kind, api in observer.reader.catalogue.apis.items() if query.kind else ():
            is_meant = query.kind in (api.plural, *api.short_names)
            spelt = query._replace(kind="") if is_meant else query
            if not api.can_be_listed or not spelt.is_of_kind(*kind):
                continue
            if query.namespace or not api.is_namespaced:
                answers.append(observer.get(observer.located(ObjectId(*kind, *query[2:]))))
                continue
            try:
                answers += observer.reader.list(kind, name=query.name)
            except Unreadable as problem:
                answers.append(problem)
        for answer in answers:
            if isinstance(answer, Unreadable):
                self.refusal = InputError(
                    f"{query} is not in Git or its history, and the cluster was not read for "
                    f"{observer.resource(answer.kind)}: {answer.why}.",
                    "Check that this identity has `get` and `list` on that kind.",
                )
            elif answer:
                yield answer


def _chain(seen: Seen, ownership: Ownership) -> Iterator[Applier]:
    passed = {seen.id}
    while holder := next((h for h in ownership.holders(seen) if h.seen.id not in passed), None):
        yield holder
        seen = holder.seen
        passed.add(seen.id)


def _in_words(seen: Seen, ownership: Ownership) -> str:
    holders, owner, maker = ownership.holders(seen), labelled_owner(seen), other_maker(seen)
    words = _SHOWS[ownership.standing(seen)].format(
        holder=holders[0].spec.key.id.label if holders else "",
        owner=owner.id.label if owner else "",
        maker=maker.id.label if maker else "",
        gone="" if owner in ownership.appliers else " (which is not in this cluster)",
    )
    if holders and holders[0].spec.suspend:
        resume = flux("resume", holders[0].spec.key).text(None)
        words += f" That is suspended, and prunes nothing until `{resume}`."
    return f"{words} It is being deleted." if seen.is_terminating else words
