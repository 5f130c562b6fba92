"""`why`: who owns an object, and what removing it would do or did."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from prunelint.analysis import notices
from prunelint.analysis.answers import if_removed, single_match
from prunelint.analysis.history.last_removal import last_removal
from prunelint.analysis.history.ledger import Ledger
from prunelint.analysis.history.removal import after_its_removal
from prunelint.analysis.history.replay import Progress, walk
from prunelint.analysis.history.steps import steps_of
from prunelint.analysis.not_in_git import Origins
from prunelint.analysis.project import Project, Selection
from prunelint.analysis.query import Query
from prunelint.analysis.releases.planning import End
from prunelint.analysis.releases.queries import last_drop, states_for
from prunelint.analysis.releases.remarks import about_removals
from prunelint.analysis.states import with_last_good_builds
from prunelint.config.load import load_settings
from prunelint.errors import InputError
from prunelint.findings.describing import cluster_record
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
from prunelint.plan.planner import make_plan
from prunelint.plan.records import Plan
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

    if wanted := single_match(query, ids):
        plans = [
            (name, key, live_why.plan(name, key, state) if live_why else _plan_removal(state, key))
            for name, state in states.items()
            for key in sorted(key for key in state.objects if key.id == wanted)
        ]
        answers = [if_removed(project, *each, ends, rules) for each in plans]
        contexts = {name: project.context(name) for name in states}
        read = live_why.read if live_why else ()
        by_name = {name: plan for name, _, plan in plans}
        named = {name: state.settings.sources for name, state in states.items()}
        guesses = notices.about_guesses(by_name, named, read)
        charts = about_removals(by_name.values(), bool(project.charts))
        assumptions = (*guesses, *charts, *notices.about_plans(by_name, contexts, read))
        return report(answers, (*assumptions, *_not_in([n for n in states if n not in by_name])))

    live_matches = live_why.find(query) if live_why else []
    if live_why and live_matches and all(map(live_why.is_beyond_git, live_matches)):
        return report(_only_in_the_cluster(project, query, live_why, live_matches, ends, rules))

    origins = Origins(query, head.snapshot, known, bool(project.charts))
    unwanted = {root.name for root in project.roots(head.snapshot)} - states.keys()
    with_progress = progress(f"{query} is not in Git now. {origins.hint}".rstrip())
    steps = steps_of(project, tip)

    def newest(until: int) -> Iterator[Commit]:
        return with_progress(as_commits(repository, steps[:until], oldest_first=False), until)

    def search(wanted: Query, until: int) -> Commit | None:
        return last_removal(project, newest(until), wanted, unwanted, hides)

    commit = (
        last_drop(project, newest(len(steps)), query, unwanted, hides) if project.charts else None
    )
    if not commit:
        commit = search(origins.search, len(steps))
        if commit and origins.note_releases(project, commit, unwanted):
            # A release left Git there, and the object itself may have left there or earlier.
            commit = search(query, [step.id for step in steps].index(commit.id) + 1)
    if commit:
        start = [step.id for step in steps].index(commit.id) - commit.may_join
        history = as_commits(repository, steps[start:])
        replayed = walk(project, history, lambda root: root.name not in unwanted)
        ledger = Ledger(project, rules)
        since = islice(replayed, commit.may_join, None)
        assumed: dict[str, None] = {}
        found = after_its_removal(project, since, query, states, ledger, live_why, assumed)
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


def _not_in(clusters: Sequence[str]) -> Iterator[str]:
    if clusters:
        yield (
            f"Git does not declare it for {listing(clusters)}. To see whether it was removed "
            "there, add `--cluster PATH`."
        )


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
    single_match(query, (each.live_object.id for each in live_matches), is_matched=True)
    for each in live_matches:
        if plan := live_why.plan_from_live_owners(each):
            key = Key("", each.live_object.id)
            yield if_removed(project, each.cluster, key, plan, ends, rules)._replace(in_git=False)
        else:
            yield live_why.unowned(each)
