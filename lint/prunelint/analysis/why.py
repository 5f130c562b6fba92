"""`why`: who owns an object, and what removing it would do or did."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date
from itertools import islice
from typing import TYPE_CHECKING

from prunelint import limits
from prunelint.analysis import meaning_it, notices
from prunelint.analysis.audit import Ledger, by_commit, site_of
from prunelint.analysis.check import cluster_record
from prunelint.analysis.departure import last_departure
from prunelint.analysis.history import Progress, Step, commit_record, walk
from prunelint.analysis.project import Project, Selection
from prunelint.analysis.query import Query
from prunelint.analysis.states import with_last_good_builds
from prunelint.config.load import load_settings
from prunelint.errors import InputError
from prunelint.findings import allowances
from prunelint.findings.causes import explanation
from prunelint.findings.describing import owner_record, tracking
from prunelint.findings.finding import Rule
from prunelint.findings.judging import finding_records, judge, object_records
from prunelint.findings.locating import Ends
from prunelint.findings.why_record import AnswerRecord, WhyReport
from prunelint.flux.objects import Key
from prunelint.flux.state import State, with_common_scopes
from prunelint.flux.walk import desired_state
from prunelint.git.comparison import side
from prunelint.git.history import Commit
from prunelint.git.repository import DEEPEN, Repository
from prunelint.manifests.identity import ObjectId
from prunelint.plan.leftovers import is_declared
from prunelint.plan.planner import make_plan
from prunelint.plan.records import Fate, Outcome, Plan
from prunelint.plan.supposing import without_object
from prunelint.words import listing

if TYPE_CHECKING:
    from prunelint.analysis.live.reader import Connect
    from prunelint.analysis.live.why import Lookout, Sighting


def why(
    repository: Repository,
    query: Query,
    selection: Selection,
    rules: Sequence[Rule],
    progress: Callable[[str], Progress],
    connect: Connect | None = None,
) -> WhyReport:
    """`progress` is given what to say while history is searched."""
    head = side(repository, tip := repository.resolve("HEAD"))
    settings = load_settings(repository.working_tree(), [rule.name for rule in rules])
    project, today = Project(repository, settings, selection), {}
    live = None
    if connect:
        from prunelint.analysis.live.today import Today
        from prunelint.analysis.live.why import Lookout

        live = Today(project, head, connect)
    for cluster in live.clusters if live else project.clusters(head.snapshot):
        state = desired_state(head.snapshot, cluster)
        state = with_last_good_builds(repository, head, cluster, state)
        today[cluster.root.name] = with_common_scopes(state)[0]
    clusters = tuple(cluster_record(name, state) for name, state in today.items())
    ids = {key.id for state in today.values() for key in state.objects}
    lookout = Lookout(live, today, rules) if live else None
    ends = Ends(head.snapshot, head.snapshot)

    def report(answers: Iterable[AnswerRecord], said: Iterable[str] = ()) -> WhyReport:
        if lookout:
            answers, said = map(lookout.shown, answers), (*lookout.notices, *said)
        return WhyReport(tip, tuple(said), clusters, tuple(answers))

    if wanted := _the_one(query, ids):
        plans = [
            (name, key, lookout.plan(name, key, state) if lookout else _removal(state, key))
            for name, state in today.items()
            for key in sorted(key for key in state.objects if key.id == wanted)
        ]
        answers = [_in_git(project, *each, ends, rules) for each in plans]
        contexts = {name: site_of(project, name, None).context for name in today}
        read = lookout.read if lookout else ()
        said = notices.about_plans({name: plan for name, _, plan in plans}, contexts, read)
        return report(answers, said)

    sightings = lookout.find(query) if lookout else []
    if lookout and sightings and all(map(lookout.is_beyond_git, sightings)):
        return report(_sighted(project, query, lookout, sightings, ends, rules))

    near = [str(each) for each in query.near(ids)]
    guess = f"Did you mean {', '.join(near)}?" if near else ""
    unwanted = {root.name for root in project.roots(head.snapshot)} - today.keys()
    shown = progress(f"{query} is not in Git now. {guess}".rstrip())
    commits = shown(repository.history(tip, oldest_first=False), repository.count_history(tip))
    if commit := last_departure(project, commits, query, unwanted):
        history = repository.history(tip, commit.parent)
        if answers := list(_departed(project, history, query, today, unwanted, rules, lookout)):
            return report(answers)
    if lookout and sightings:
        return report(_sighted(project, query, lookout, sightings, ends, rules))
    if commit:
        raise InputError(
            f"{query} was last built before {commit.id[:7]}, but Flux never saw it leave: its "
            "root was removed, or stopped building.",
            f"`prunelint check {commit.id[:7]}` shows that change.",
        )
    if lookout and lookout.refusal:
        raise lookout.refusal
    if lookout and lookout.read:
        raise InputError(
            f"{query} is not in Git, and was not found in its history or in the cluster.",
            guess or "Check its spelling, and give its kind, as in deployment/web.",
        )
    raise InputError(
        f"{query} is not in Git, and was not found in its history.",
        guess
        or (DEEPEN if repository.is_shallow else "")
        or "`prunelint tree --objects` lists what is built. For what a chart or a foreign source "
        "made, add `--live`.",
    )


def _the_one(query: Query, ids: Iterable[ObjectId], is_matched: bool = False) -> ObjectId | None:
    found = sorted(set(ids if is_matched else filter(query.matches, ids)))
    if len(found) > 1:
        raise InputError(
            f"{query} may mean {listing(list(map(str, found)), 20)}.",
            "Give one of these ids, or the namespace with `-n`.",
        )
    return found[0] if found else None


def _removal(state: State, key: Key) -> Plan:
    return make_plan(state, without_object(state, key))


def _sighted(
    project: Project,
    query: Query,
    lookout: Lookout,
    sightings: Sequence[Sighting],
    ends: Ends,
    rules: Sequence[Rule],
) -> Iterator[AnswerRecord]:
    """For an object that only the cluster shows."""
    _the_one(query, (each.seen.id for each in sightings), is_matched=True)
    for each in sightings:
        if plan := lookout.supposed(each):
            key = Key("", each.seen.id)
            yield _in_git(project, each.cluster, key, plan, ends, rules)._replace(in_git=False)
        else:
            yield lookout.unowned(each)


def _in_git(
    project: Project, cluster: str, key: Key, plan: Plan, ends: Ends, rules: Sequence[Rule]
) -> AnswerRecord:
    settings, names = project.settings, [rule.name for rule in rules]
    allowed = allowances.gather(settings, (), names, date.today())
    judgements = list(judge(plan, cluster, rules, settings.rules, allowed))
    contexts = {cluster: site_of(project, cluster, None).context}
    advice = meaning_it.advice(judgements, "never", {}, None)
    return _answer(cluster, key, plan, ends)._replace(
        objects=tuple(object_records(plan, cluster, ends)),
        findings=tuple(finding_records(judgements, ends, contexts, advice)),
    )


def _departed(
    project: Project,
    history: Iterator[Commit],
    query: Query,
    today: Mapping[str, State],
    unwanted: set[str],
    rules: Sequence[Rule],
    lookout: Lookout | None,
) -> Iterator[AnswerRecord]:
    """From the commit that dropped it, on to the one that settled its fate."""
    ledger = Ledger(project.settings, rules)
    latest: dict[tuple[str, Key], AnswerRecord] = {}
    steps = walk(project, history, lambda root: root.name not in unwanted)
    for step in islice(steps, limits.LAST_GOOD_BUILD_COMMITS):
        ledger.enter(step)
        latest.update(_outcomes(step, query))
        if latest and all(answer.fate != Fate.BLOCKED.value for answer in latest.values()):
            break
    _the_one(query, (key.id for _, key in latest))
    for (name, _), answer in latest.items():
        site, ids = site_of(project, name, today.get(name)), {each.id for each in answer.objects}
        left = [
            each
            for cluster, each in ledger.entries()
            if cluster == name and str(each.left.key.id) in ids
            if not (name in today and is_declared(each.left, today[name]))
        ]
        found = [(site, each) for each in (lookout.existing(name, left) if lookout else left)]
        findings = (finding for group in by_commit(found) for finding in group.findings)
        yield answer._replace(findings=tuple(findings))


def _outcomes(step: Step, query: Query) -> Iterator[tuple[tuple[str, Key], AnswerRecord]]:
    ends = Ends(step.commit.before, step.commit.after)
    for plan in step.plans.values():
        name = plan.head.root.name
        for key in (key for key in plan.outcomes if query.matches(key.id)):
            alone = plan._replace(outcomes=_family(key, plan))
            yield (
                (name, key),
                _answer(name, key, plan, ends)._replace(
                    in_git=False,
                    removed_by=commit_record(step.commit),
                    objects=tuple(object_records(alone, name, ends)),
                ),
            )


def _family(key: Key, plan: Plan) -> dict[Key, Outcome]:
    """An object's outcome, and those of all that goes with it."""
    family = {key: plan.outcomes[key]}
    while more := {k: v for k, v in plan.outcomes.items() if v.via in family and k not in family}:
        family |= more
    return family


def _answer(cluster: str, key: Key, plan: Plan, ends: Ends) -> AnswerRecord:
    outcome = plan.outcomes[key]
    owner, location = plan.base.owners[outcome.owner], ends.locate(outcome.object.place)
    return AnswerRecord(
        cluster=cluster,
        id=str(key.id),
        target=key.target or None,
        in_git=True,
        path=location.path,
        line=location.line,
        owners=tuple(owner_record(each, ends) for each in plan.base.lineage(owner)),
        tracking=tracking(owner, plan.base),
        removed_by=None,
        fate=outcome.fate.value,
        cause=outcome.cause.value,
        certain=outcome.reason.certain,
        explanation=explanation(outcome),
    )
