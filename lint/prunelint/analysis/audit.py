"""`audit`: what history has left behind."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from itertools import takewhile
from typing import TYPE_CHECKING

from prunelint.analysis.doubts import Doubts
from prunelint.analysis.history.ledger import Ledger
from prunelint.analysis.history.replay import Progress, walk
from prunelint.analysis.history.steps import steps_of
from prunelint.analysis.project import Project, Selection
from prunelint.analysis.releases.planning import End
from prunelint.analysis.sites import site_of
from prunelint.analysis.tenancy.repositories import Repositories
from prunelint.config.load import load_settings
from prunelint.findings.describing import cluster_record
from prunelint.findings.leftovers import JudgedLeftover, by_commit
from prunelint.findings.rule import Rule
from prunelint.flux.desired_state import desired_state
from prunelint.git.arrivals import Arrival, as_commits
from prunelint.git.comparison import Side, short
from prunelint.git.landing import Landing
from prunelint.git.ranges import history_range
from prunelint.git.repository import DEEPEN, Repository
from prunelint.model.state import State
from prunelint.plan.leftovers import is_declared
from prunelint.records.audit import AuditReport
from prunelint.records.check import FailOn
from prunelint.words import count, listing

if TYPE_CHECKING:
    from prunelint.cluster.reader import Connect


def audit(
    repository: Repository,
    revisions: str | None,
    selection: Selection,
    fail_on: FailOn | None,
    rules: Sequence[Rule],
    progress: Progress,
    connect: Connect | None = None,
    first_day: date | None = None,
) -> AuditReport:
    """Replays a range of history, and reports the objects that it left in each cluster.

    Commits from before `first_day` are left out. After Ctrl-C, the report is `partial`.
    """
    since, tip = history_range(repository, revisions)
    settings = load_settings(repository.working_tree(), [rule.name for rule in rules])
    repositories = Repositories(
        repository,
        selection,
        Landing(repository, (revisions or "").rpartition("..")[2].lstrip(".")),
    )
    project = Project(repository, settings, selection, repositories)
    snapshot = repository.snapshot(tip)
    clusters, live = project.clusters(snapshot), None
    if connect:  # before the long walk, so that a wrong context fails at once
        from prunelint.analysis.live.audit import confirmed
        from prunelint.analysis.live.clusters import LiveClusters

        live = LiveClusters(project, Side(tip, snapshot), connect)
        clusters = live.clusters
    states = {each.root.name: desired_state(snapshot, each) for each in clusters}
    rendered = dict(states)
    # A root that is gone may have moved, and be one of the selected.
    others = {root.name for root in project.roots(snapshot)} - states.keys()

    steps = steps_of(project, tip, since)
    if first_day:
        older = len(list(takewhile(lambda step: step.commits[-1].date < str(first_day), steps)))
        since, steps = steps[older - 1].id if older else since, steps[older:]
    total = sum(len(step.commits) for step in steps)
    boundary = repository.shallow_boundary(tip, since)
    ledger, doubts, done = Ledger(project, rules), Doubts(project, rules), 0

    def remaining() -> list[tuple[str, JudgedLeftover]]:
        return [
            (name, leftover)
            for name, leftover in ledger.entries()
            if name in states or not selection.paths
            # The objects of a root that is gone may have found a new one later.
            if name in states or not any(is_declared(leftover.left, s) for s in states.values())
        ]

    try:
        commits = progress(as_commits(repository, steps), len(steps))
        for step in walk(project, commits, lambda root: root.name not in others):
            ledger.enter(step)
            doubts.enter(step)
            done += 1
        entries, remarks, is_partial = remaining(), list[str](), False
        if project.charts and entries:  # a release that no commit changed since may have them
            for each in clusters:
                end = End(snapshot, each, states[each.root.name])
                rendered[each.root.name] = project.charts.releases.with_all(end)
            entries = list(_undeclared(entries, rendered))
        if live:
            entries, remarks = confirmed(live, states, entries, rules, doubts.deletions)
    except KeyboardInterrupt:  # which also ends Git's processes, so nothing more can be read
        entries = [(name, each.unsure()) for name, each in _undeclared(remaining(), states)]
        is_partial = True
        remarks = [_interruption(steps, done, bool(live))]
    read = live.read.keys() if live and not is_partial else ()
    sites = {name: site_of(project, name, rendered.get(name)) for name in dict(entries)}
    found = [(sites[name], leftover) for name, leftover in entries]
    retired = sorted({site.name for site, _ in found} - states.keys())
    span = f"{short(since)}..{short(tip)}" if since else f"up to {short(tip)}"
    report = AuditReport(
        compared=f"Auditing {count(total, 'commit')}, {span}",
        base=since,
        head=tip,
        fail_on=fail_on or settings.audit_fail_on or "warning",
        notices=(
            *_notices(boundary, retired),
            *doubts.notices(states, read),
            *ledger.notices(),
            *project.notices(),
            *ledger.standing_allowances.notices,
            *remarks,
            *repositories.notices(over_history=True),
        ),
        clusters=tuple(cluster_record(name, state) for name, state in states.items()),
        commit_count=total,
        unjudged=tuple(doubts.unjudged),
        leftovers=by_commit(found),
        unseen=tuple(doubts.unseen),
        partial=is_partial,
        shallow=bool(boundary),
        repositories=repositories.records(),
    )
    return repositories.shown(report, states.values())


def _undeclared(
    entries: Iterable[tuple[str, JudgedLeftover]], states: Mapping[str, State]
) -> Iterator[tuple[str, JudgedLeftover]]:
    """The leftovers, without those that today's states declare."""
    for name, leftover in entries:
        homes = [states[name]] if name in states else states.values()
        if not any(is_declared(leftover.left, state) for state in homes):
            yield name, leftover


def _interruption(steps: Sequence[Arrival], done: int, is_live: bool) -> str:
    unread = sum(len(step.commits) for step in steps[done:])
    return " ".join(
        [
            "The audit was interrupted.",
            *(
                f"It did not read {count(unread, 'commit')}, from {short(step.id)} on, which may "
                "have left more, or cleared some of these."
                for step in steps[done : done + 1]
            ),
            *["Nothing was looked up in the cluster."] * is_live,
        ]
    )


def _notices(boundary: str | None, retired: Sequence[str]) -> Iterator[str]:
    if boundary:
        yield f"This clone is shallow, so history up to {short(boundary)} was not read. {DEEPEN}"
    if retired:
        yield f"No longer a root, so perhaps no longer a cluster: {listing(retired, 8)}."
