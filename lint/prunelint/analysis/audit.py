"""`audit`: what history has left behind."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby
from typing import TYPE_CHECKING

from prunelint.analysis.check import cluster_record
from prunelint.analysis.history import Progress, Step, commit_record, walk
from prunelint.analysis.project import Project, Selection
from prunelint.config import trailers
from prunelint.config.load import load_settings
from prunelint.config.settings import Settings
from prunelint.findings import allowances
from prunelint.findings.aftermath import Leftover, Site, leftovers_of, leftovers_record
from prunelint.findings.audit_record import AuditReport, LeftoversRecord, UnjudgedRecord
from prunelint.findings.finding import Rule
from prunelint.findings.judging import judge
from prunelint.findings.locating import Ends
from prunelint.findings.record import FailOn
from prunelint.flux.state import State
from prunelint.flux.walk import desired_state
from prunelint.git.comparison import Side, short
from prunelint.git.ranges import history_range
from prunelint.git.repository import DEEPEN, Repository
from prunelint.plan.leftovers import cleared_by, is_declared, left_by
from prunelint.plan.records import Cause, Fate, Plan
from prunelint.words import count, listing

if TYPE_CHECKING:
    from prunelint.analysis.live.reader import Connect

_NOT_JUDGED = (Cause.BUILD_FAILED, Cause.NOT_BUILT, Cause.NO_GOOD_BUILD)


def audit(
    repository: Repository,
    revisions: str | None,
    selection: Selection,
    fail_on: FailOn,
    rules: Sequence[Rule],
    progress: Progress,
    connect: Connect | None = None,
) -> AuditReport:
    since, tip = history_range(repository, revisions)
    settings = load_settings(repository.working_tree(), [rule.name for rule in rules])
    project, snapshot = Project(repository, settings, selection), repository.snapshot(tip)
    clusters, live = project.clusters(snapshot), None
    if connect:  # before the long walk, so that a wrong context fails at once
        from prunelint.analysis.live.audit import confirmed
        from prunelint.analysis.live.today import Today

        live = Today(project, Side(tip, snapshot), connect)
        clusters = live.clusters
    today = {each.root.name: desired_state(snapshot, each) for each in clusters}
    # A root that is gone may have moved, and be one of the selected.
    others = {root.name for root in project.roots(snapshot)} - today.keys()

    total = repository.count_history(tip, since)
    commits = progress(repository.history(tip, since), total)
    ledger, unjudged = Ledger(settings, rules), []
    for step in walk(project, commits, lambda root: root.name not in others):
        ledger.enter(step)
        if cause := step.problem or next(_doubts(step), None):
            unjudged.append(UnjudgedRecord(step.commit.id, cause))

    entries = [
        (name, leftover)
        for name, leftover in ledger.entries()
        if name in today or not selection.paths
        # The objects of a root that is gone may have found a new one later.
        if name in today or not any(is_declared(leftover.left, each) for each in today.values())
    ]
    entries, said = confirmed(live, today, entries, rules) if live else (entries, [])
    found = [(site_of(project, name, today.get(name)), leftover) for name, leftover in entries]
    retired = sorted({site.name for site, _ in found} - today.keys())
    span = f"{short(since)}..{short(tip)}" if since else f"up to {short(tip)}"
    return AuditReport(
        compared=f"Auditing {count(total, 'commit')}, {span}",
        base=since,
        head=tip,
        fail_on=fail_on,
        notices=(*_notices(repository, since, tip, retired), *ledger.standing.notices, *said),
        clusters=tuple(cluster_record(name, state) for name, state in today.items()),
        commit_count=total,
        unjudged=tuple(unjudged),
        leftovers=by_commit(found),
    )


def site_of(project: Project, name: str, state: State | None) -> Site:
    context = project.overrides.over(project.settings.for_cluster(name)).context
    return Site(name, context, state.helm_releases if state else ())


def by_commit(found: Sequence[tuple[Site, Leftover]]) -> tuple[LeftoversRecord, ...]:
    groups = groupby(found, lambda entry: entry[1].commit)
    return tuple(leftovers_record(list(group)) for _, group in groups)


class Ledger:
    """The leftovers of each cluster, as the commits go by."""

    def __init__(self, settings: Settings, rules: Sequence[Rule]) -> None:
        self._settings, self._rules = settings, rules
        self._names = [rule.name for rule in rules]
        self._clusters: dict[str, dict[object, tuple[int, Leftover]]] = {}
        self._commits = 0
        self.standing = allowances.gather(settings, (), self._names, date.today())

    def enter(self, step: Step) -> None:
        self._commits += 1
        for (before, after), plan in step.plans.items():
            assert before and after
            known = self._clusters[after.name] = self._clusters.pop(before.name, {})
            if known and plan.base.owners != plan.head.owners:
                is_cleared = cleared_by(plan)
                for identity in [key for key, (_, each) in known.items() if is_cleared(each.left)]:
                    del known[identity]
            for each in self._left_by(step, after.name, plan):
                identity = (each.left.key, each.left.part)
                if each.left.fate is not Fate.BLOCKED or identity not in known:
                    known[identity] = self._commits, each

    def entries(self) -> list[tuple[str, Leftover]]:
        """Each with its cluster, oldest first."""
        numbered = [
            (number, name, each)
            for name, known in self._clusters.items()
            for number, each in known.values()
        ]
        numbered.sort(key=lambda entry: (*entry[:2], entry[2].left.key))
        return [entry[1:] for entry in numbered]

    def _left_by(self, step: Step, cluster: str, plan: Plan) -> Iterator[Leftover]:
        commit = step.commit
        if cases := tuple(case for case in plan.cases if left_by(case, plan)):
            once = trailers.from_messages([commit.message])
            allowed = allowances.gather(self._settings, once, self._names, date.today())
            plan = plan._replace(cases=cases)
            judgements = judge(plan, cluster, self._rules, self._settings.rules, allowed)
            ends = Ends(commit.before, commit.after)
            yield from leftovers_of(judgements, plan, commit_record(commit), ends)


def _doubts(step: Step) -> Iterator[str]:
    causes = (case.reason.cause for plan in step.plans.values() for case in plan.cases)
    return (cause.value for cause in causes if cause in _NOT_JUDGED)


def _notices(
    repository: Repository, since: str | None, tip: str, retired: Sequence[str]
) -> Iterator[str]:
    if boundary := repository.shallow_boundary(tip, since):
        yield f"This clone is shallow, so history up to {short(boundary)} was not read. {DEEPEN}"
    if retired:
        yield f"No longer a root, so perhaps no longer a cluster: {listing(retired, 8)}."
