"""`why`: who owns an object, and what removing it would do or did."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import date
from itertools import islice
from typing import TYPE_CHECKING

from prunelint import limits
from prunelint.analysis import notices
from prunelint.analysis.history.deletions import takers
from prunelint.analysis.history.last_removal import last_removal
from prunelint.analysis.history.ledger import Ledger
from prunelint.analysis.history.replay import CommitPlans, Progress, commit_record, walk
from prunelint.analysis.history.steps import steps_of
from prunelint.analysis.not_in_git import Origins
from prunelint.analysis.project import Project, Selection, site_of
from prunelint.analysis.query import Query
from prunelint.analysis.releases.planning import End
from prunelint.analysis.releases.queries import last_drop, states_for
from prunelint.analysis.releases.remarks import about_removals
from prunelint.analysis.states import with_last_good_builds
from prunelint.config.load import load_settings
from prunelint.errors import InputError
from prunelint.findings import allowances
from prunelint.findings.advice import how_to_allow
from prunelint.findings.describing import cluster_record, owner_record, tracking
from prunelint.findings.explanations import explanation
from prunelint.findings.judging import finding_records, judge, object_records
from prunelint.findings.leftovers import by_commit
from prunelint.findings.locating import Ends
from prunelint.findings.rule import Rule
from prunelint.flux.desired_state import desired_state
from prunelint.git.arrivals import as_commits
from prunelint.git.comparison import side
from prunelint.git.history import Commit
from prunelint.git.repository import DEEPEN, Repository
from prunelint.manifests.identity import ObjectId
from prunelint.model.objects import Key
from prunelint.model.state import State, with_common_scopes
from prunelint.plan.leftovers import is_declared
from prunelint.plan.planner import make_plan
from prunelint.plan.records import Fate, Outcome, Plan
from prunelint.plan.what_if import without_object
from prunelint.records.why import AnswerRecord, WhyReport
from prunelint.words import listing

if TYPE_CHECKING:
    from prunelint.analysis.live.why import LiveMatch, LiveWhy
    from prunelint.cluster.reader import Connect


def why(
    repository: Repository,
    query: Query,
    selection: Selection,
    rules: Sequence[Rule],
    progress: Callable[[str], Progress],
    connect: Connect | None = None,
) -> WhyReport:
    """Reports an object's owners and fate, from Git, its history or the cluster.

    `progress` is called with a remark to show while history is searched.
    """
    head = side(repository, tip := repository.resolve("HEAD"))
    settings = load_settings(repository.working_tree(), [rule.name for rule in rules])
    project, built = Project(repository, settings, selection), {}
    live = None
    if connect:
        from prunelint.analysis.live.clusters import LiveClusters
        from prunelint.analysis.live.why import LiveWhy

        live = LiveClusters(project, head, connect)
    for cluster in live.clusters if live else project.clusters(head.snapshot):
        state = desired_state(head.snapshot, cluster)
        state = with_last_good_builds(repository, head, cluster, state)
        built[cluster.root.name] = End(head.snapshot, cluster, with_common_scopes(state)[0])
    states = {name: end.state for name, end in built.items()}
    clusters = tuple(cluster_record(name, state) for name, state in states.items())
    states = states_for(query, built, project.charts) if project.charts else states
    repositories = project.repositories
    privacy = repositories.privacy(states.values())
    known = {name: privacy.without_others(s) for name, s in states.items()} if privacy else states
    hides = privacy.hides if privacy else frozenset[ObjectId]().__contains__
    ids = {key.id for state in known.values() for key in state.objects}
    live_why = LiveWhy(live, states, rules) if live else None
    ends = Ends(head.snapshot, head.snapshot)

    def report(answers: Iterable[AnswerRecord], remarks: Iterable[str] = ()) -> WhyReport:
        if live_why:
            answers, remarks = (
                map(live_why.with_live_status, answers),
                (*live_why.notices, *remarks),
            )
        answers = tuple(answers)
        remarks = (*remarks, *repositories.notices(any(each.removed_by for each in answers)))
        whole = WhyReport(tip, remarks, clusters, answers, repositories=repositories.records())
        return privacy.applied_to(whole) if privacy else whole

    if wanted := _single_match(query, ids):
        plans = [
            (name, key, live_why.plan(name, key, state) if live_why else _plan_removal(state, key))
            for name, state in states.items()
            for key in sorted(key for key in state.objects if key.id == wanted)
        ]
        answers = [_in_git(project, *each, ends, rules) for each in plans]
        contexts = {name: project.context(name) for name in states}
        read = live_why.read if live_why else ()
        by_name = {name: plan for name, _, plan in plans}
        named = {name: state.settings.sources for name, state in states.items()}
        guesses = notices.about_guesses(by_name, named, read)
        charts = about_removals(by_name.values(), bool(project.charts))
        return report(answers, (*guesses, *charts, *notices.about_plans(by_name, contexts, read)))

    live_matches = live_why.find(query) if live_why else []
    if live_why and live_matches and all(map(live_why.is_beyond_git, live_matches)):
        return report(_only_in_the_cluster(project, query, live_why, live_matches, ends, rules))

    origins = Origins(query, head.snapshot, known, bool(project.charts))
    unwanted = {root.name for root in project.roots(head.snapshot)} - states.keys()
    with_progress = progress(f"{query} is not in Git now. {origins.hint}".rstrip())
    steps = steps_of(project, tip)

    def search(wanted: Query, until: int) -> Commit | None:
        commits = with_progress(as_commits(repository, steps[:until], oldest_first=False), until)
        return last_removal(project, commits, wanted, unwanted, hides)

    commit = search(origins.search, len(steps))
    if commit and origins.note_releases(project, commit, unwanted):
        # A release left Git there, and the object itself may have left there or earlier.
        commit = search(query, [step.id for step in steps].index(commit.id) + 1)
    if project.charts and not commit:
        commits = with_progress(as_commits(repository, steps, oldest_first=False), len(steps))
        commit = last_drop(project, commits, query, unwanted)
    if commit:
        start = [step.id for step in steps].index(commit.id) - commit.may_join
        history = as_commits(repository, steps[start:])
        replayed = walk(project, history, lambda root: root.name not in unwanted)
        ledger = Ledger(project, rules)
        since = islice(replayed, commit.may_join, None)
        assumed: dict[str, None] = {}
        found = _after_its_removal(project, since, query, states, ledger, live_why, assumed)
        if answers := list(found):
            now = () if live_why else origins.notices()
            return report(answers, (*now, *assumed, *ledger.notices(), *project.notices()))
    if live_why and live_matches:
        return report(_only_in_the_cluster(project, query, live_why, live_matches, ends, rules))
    if commit:
        raise InputError(
            f"{query} was last built before {commit.id[:7]}, but Flux never saw it leave: its "
            "root was removed, or stopped building.",
            f"`prunelint check {commit.id[:7]}` shows that change.",
        )
    if live_why and live_why.refusal:
        raise live_why.refusal
    if live_why and live_why.read:
        raise InputError(
            f"{query} is not in Git, and was not found in its history or in the cluster.",
            origins.guess or "Check its spelling, and give its kind, as in deployment/web.",
        )
    raise InputError(
        f"{query} is not {origins.where}, and was not found in its history.",
        origins.hint or (DEEPEN if repository.is_shallow else "") or origins.elsewhere,
    )


def _single_match(
    query: Query, ids: Iterable[ObjectId], is_matched: bool = False
) -> ObjectId | None:
    """The one id that the query matches, or None. Several are an error."""
    found = sorted(set(ids if is_matched else filter(query.matches, ids)))
    if len(found) > 1:
        raise InputError(
            f"{query} may mean {listing(list(map(str, found)), 20)}.",
            "Give one of these ids, or the namespace with `-n`.",
        )
    return found[0] if found else None


def _plan_removal(state: State, key: Key) -> Plan:
    return make_plan(state, without_object(state, key))


def _only_in_the_cluster(
    project: Project,
    query: Query,
    live_why: LiveWhy,
    live_matches: Sequence[LiveMatch],
    ends: Ends,
    rules: Sequence[Rule],
) -> Iterator[AnswerRecord]:
    """The answers for an object that is in the cluster but not in Git."""
    _single_match(query, (each.live_object.id for each in live_matches), is_matched=True)
    for each in live_matches:
        if plan := live_why.plan_from_live_owners(each):
            key = Key("", each.live_object.id)
            yield _in_git(project, each.cluster, key, plan, ends, rules)._replace(in_git=False)
        else:
            yield live_why.unowned(each)


def _in_git(
    project: Project, cluster: str, key: Key, plan: Plan, ends: Ends, rules: Sequence[Rule]
) -> AnswerRecord:
    settings, names = project.settings, [rule.name for rule in rules]
    allowed = allowances.gather(settings, (), names, date.today())
    judgements = list(judge(plan, cluster, rules, settings.levels(cluster), allowed))
    contexts = {cluster: project.context(cluster)}
    advice = how_to_allow.advice()
    return _answer(cluster, key, plan, ends)._replace(
        objects=tuple(object_records(plan, cluster, ends)),
        findings=tuple(finding_records(judgements, ends, contexts, advice)),
    )


def _after_its_removal(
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
    _single_match(query, (key.id for _, key in latest))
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
                _answer(name, key, plan, ends)._replace(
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
        repository=location.repository,
        owners=tuple(owner_record(each, ends) for each in plan.base.lineage(owner)),
        tracking=tracking(owner, plan.base),
        removed_by=None,
        fate=outcome.fate.value,
        cause=outcome.cause.value,
        certain=outcome.reason.certain,
        explanation=explanation(outcome),
    )
