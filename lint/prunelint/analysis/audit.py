"""`audit`: what history has left behind."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from prunelint.analysis.history.ledger import Ledger
from prunelint.analysis.history.replay import CommitPlans, Progress, walk
from prunelint.analysis.history.steps import steps_of
from prunelint.analysis.project import Project, Selection, site_of
from prunelint.config.load import load_settings
from prunelint.findings.describing import cluster_record
from prunelint.findings.leftovers import by_commit
from prunelint.findings.rule import Rule
from prunelint.flux.desired_state import desired_state
from prunelint.git.arrivals import as_commits
from prunelint.git.comparison import Side, short
from prunelint.git.ranges import history_range
from prunelint.git.repository import DEEPEN, Repository
from prunelint.plan.leftovers import is_declared
from prunelint.plan.records import Cause
from prunelint.records.audit import AuditReport, UnjudgedRecord
from prunelint.records.check import FailOn
from prunelint.words import count, listing

if TYPE_CHECKING:
    from prunelint.cluster.reader import Connect

_NOT_JUDGED = (Cause.BUILD_FAILED, Cause.NOT_BUILT, Cause.NO_GOOD_BUILD)


def audit(
    repository: Repository,
    revisions: str | None,
    selection: Selection,
    fail_on: FailOn | None,
    rules: Sequence[Rule],
    progress: Progress,
    connect: Connect | None = None,
) -> AuditReport:
    """Replays a range of history, and reports the objects that it left in each cluster."""
    since, tip = history_range(repository, revisions)
    settings = load_settings(repository.working_tree(), [rule.name for rule in rules])
    project, snapshot = Project(repository, settings, selection), repository.snapshot(tip)
    clusters, live = project.clusters(snapshot), None
    if connect:  # before the long walk, so that a wrong context fails at once
        from prunelint.analysis.live.audit import confirmed
        from prunelint.analysis.live.clusters import LiveClusters

        live = LiveClusters(project, Side(tip, snapshot), connect)
        clusters = live.clusters
    states = {each.root.name: desired_state(snapshot, each) for each in clusters}
    # A root that is gone may have moved, and be one of the selected.
    others = {root.name for root in project.roots(snapshot)} - states.keys()

    steps = steps_of(project, tip, since)
    total = sum(len(step.commits) for step in steps)
    commits = progress(as_commits(repository, steps), len(steps))
    ledger, unjudged = Ledger(project, rules), []
    for step in walk(project, commits, lambda root: root.name not in others):
        ledger.enter(step)
        if cause := step.problem or next(_unjudged_causes(step), None):
            unjudged.append(UnjudgedRecord(step.commit.id, cause))

    entries = [
        (name, leftover)
        for name, leftover in ledger.entries()
        if name in states or not selection.paths
        # The objects of a root that is gone may have found a new one later.
        if name in states or not any(is_declared(leftover.left, each) for each in states.values())
    ]
    entries, live_notices = confirmed(live, states, entries, rules) if live else (entries, [])
    sites = {name: site_of(project, name, states.get(name)) for name in dict(entries)}
    found = [(sites[name], leftover) for name, leftover in entries]
    retired = sorted({site.name for site, _ in found} - states.keys())
    span = f"{short(since)}..{short(tip)}" if since else f"up to {short(tip)}"
    return AuditReport(
        compared=f"Auditing {count(total, 'commit')}, {span}",
        base=since,
        head=tip,
        fail_on=fail_on or settings.audit_fail_on or "warning",
        notices=(
            *_notices(repository, since, tip, retired),
            *ledger.notices(),
            *project.notices(),
            *ledger.standing_allowances.notices,
            *live_notices,
        ),
        clusters=tuple(cluster_record(name, state) for name, state in states.items()),
        commit_count=total,
        unjudged=tuple(unjudged),
        leftovers=by_commit(found),
    )


def _unjudged_causes(step: CommitPlans) -> Iterator[str]:
    causes = (case.reason.cause for plan in step.plans.values() for case in plan.cases)
    return (cause.value for cause in causes if cause in _NOT_JUDGED)


def _notices(
    repository: Repository, since: str | None, tip: str, retired: Sequence[str]
) -> Iterator[str]:
    if boundary := repository.shallow_boundary(tip, since):
        yield f"This clone is shallow, so history up to {short(boundary)} was not read. {DEEPEN}"
    if retired:
        yield f"No longer a root, so perhaps no longer a cluster: {listing(retired, 8)}."
