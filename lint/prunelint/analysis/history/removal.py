"""The answers of `why` for an object that left Git, from a replay of its removal."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING

from prunelint import limits
from prunelint.analysis import notices
from prunelint.analysis.answers import answer_for, single_match
from prunelint.analysis.history.deletions import takers
from prunelint.analysis.history.ledger import Ledger
from prunelint.analysis.history.replay import CommitPlans, commit_record
from prunelint.analysis.project import Project
from prunelint.analysis.query import Query
from prunelint.analysis.sites import site_of
from prunelint.findings.judging import object_records
from prunelint.findings.leftovers import by_commit
from prunelint.findings.locating import Ends
from prunelint.model.objects import Key
from prunelint.model.state import State
from prunelint.plan.leftovers import is_declared
from prunelint.plan.records import Fate, Outcome, Plan
from prunelint.records.why import AnswerRecord

if TYPE_CHECKING:
    from prunelint.analysis.live.why import LiveWhy


def after_its_removal(
    project: Project,
    steps: Iterator[CommitPlans],
    query: Query,
    states: Mapping[str, State],
    ledger: Ledger,
    live_why: LiveWhy | None,
    assumed: dict[str, None],
) -> Iterator[AnswerRecord]:
    """The answers for a removed object, replayed from its removal until its fate is settled.

    It adds to `assumed` the notices on the roots and sources that the answers rest on.
    """
    latest: dict[tuple[str, Key], AnswerRecord] = {}
    for step in islice(steps, limits.LAST_GOOD_BUILD_COMMITS):
        ledger.enter(step)
        latest.update(_outcomes(step, query))
        assumed.update(dict.fromkeys(_assumptions(step, query, live_why.read if live_why else ())))
        if live_why:
            live_why.deletions.enter(step)
        if latest and all(answer.fate != Fate.BLOCKED.value for answer in latest.values()):
            break
    single_match(query, (key.id for _, key in latest))
    for (name, _), answer in latest.items():
        site, ids = site_of(project, name, states.get(name)), {each.id for each in answer.objects}
        left = [
            each
            for cluster, each in ledger.entries()
            if cluster == name and str(each.left.key.id) in ids
            if not (name in states and is_declared(each.left, states[name]))
        ]
        found = [(site, each) for each in (live_why.existing(name, left) if live_why else left)]
        findings = (finding for group in by_commit(found) for finding in group.findings)
        yield answer._replace(findings=tuple(findings))


def _assumptions(step: CommitPlans, query: Query, read: Collection[str]) -> Iterator[str]:
    plans = {
        pair: plan._replace(outcomes=own)
        for pair, plan in step.plans.items()
        if (own := {key: each for key, each in plan.outcomes.items() if query.matches(key.id)})
    }
    for pair in plans:
        yield from (f"At {step.commit.id[:7]}: {each}" for each in notices.about_root(pair))
    unread = [plan for plan in plans.values() if plan.head.root.name not in read]
    bases = [plan.base for plan in unread]
    yield from notices.assumed_roots([e.root.name for e in bases if notices.assumes_prune(e)])
    yield from notices.assumed_sources((plan, plan.base.settings.sources) for plan in unread)


def _outcomes(step: CommitPlans, query: Query) -> Iterator[tuple[tuple[str, Key], AnswerRecord]]:
    ends = Ends(step.commit.before, step.commit.after)
    for pair, plan in step.plans.items():
        name = plan.head.root.name
        cases = (case for d in step.doubts if pair in d.plans for case in d.plans[pair].cases)
        doubted = {item.key for case in cases for item in case.objects}
        plan = plan._replace(
            outcomes={
                key: each._replace(reason=each.reason._replace(certain=False))
                if key in doubted
                else each
                for key, each in plan.outcomes.items()
            }
        )
        for key in (key for key in plan.outcomes if query.matches(key.id)):
            alone = plan._replace(outcomes=_with_cascade(key, plan))
            itself = [key] * (key in plan.assumed_not_suspended)
            yield (
                (name, key),
                answer_for(name, key, plan, ends)._replace(
                    in_git=False,
                    removed_by=commit_record(step.commit),
                    objects=tuple(object_records(alone, name, ends)),
                    unless_suspended=tuple(str(k.id) for k in (*itself, *takers(key, plan))),
                ),
            )


def _with_cascade(key: Key, plan: Plan) -> dict[Key, Outcome]:
    """An object's outcome, and those of the objects that its removal cascades to."""
    outcomes = {key: plan.outcomes[key]}
    while more := {
        k: v for k, v in plan.outcomes.items() if v.via in outcomes and k not in outcomes
    }:
        outcomes |= more
    return outcomes
