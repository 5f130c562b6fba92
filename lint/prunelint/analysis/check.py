"""`check`: from a range to a report."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from prunelint.analysis import notices, unseen
from prunelint.analysis.allowed import allowances_of
from prunelint.analysis.planning import plan_clusters, plans_of_a_part
from prunelint.analysis.releases.remarks import about_releases, unrendered_records
from prunelint.analysis.remedy.subject import Subject, may_have_a_remedy
from prunelint.analysis.scope import Request, Scope, scope_of
from prunelint.config import trailers
from prunelint.config.load import FILE_NAMES
from prunelint.findings.advice import how_to_allow
from prunelint.findings.judging import finding_records, judge, object_records
from prunelint.findings.locating import Ends
from prunelint.findings.rule import Rule
from prunelint.git.hooks import hook_of
from prunelint.git.repository import Repository
from prunelint.records.check import FAILING, SEVERITIES, Report

if TYPE_CHECKING:
    from prunelint.analysis.live.overlay import ClusterOverlay


def check(repository: Repository, request: Request, rules: Sequence[Rule]) -> Report:
    """Plans the change for each cluster, and judges the plans by the rules."""
    return report_of(scope_of(repository, request, [rule.name for rule in rules]), rules)


def report_of(scope: Scope, rules: Sequence[Rule]) -> Report:
    """The report of a check whose range and clusters are known."""
    return report_and_subject(scope, rules, seeks_a_remedy=True)[0]


def report_and_subject(
    scope: Scope, rules: Sequence[Rule], seeks_a_remedy: bool
) -> tuple[Report, Subject]:
    """The report of a check, and the change as the search for a remedy needs it."""
    request, project, comparison, found, pairs, _ = scope
    repository, repositories, settings = project.repository, project.repositories, project.settings
    ends = Ends(comparison.base.snapshot, comparison.head.snapshot)
    overlays, unread = _overlays(scope)
    built = plan_clusters(scope, overlays)
    plans = built.plans
    settings_of = {name: project.cluster(plan.head.root).settings for name, plan in plans.items()}
    contexts = {name: project.context(name) for name in plans}

    is_partial = bool(request.selection.paths) or pairs != found
    is_partial |= any(overlay.absent for overlay in overlays.values())
    # What earlier commits touched was named when they were made.
    parent = (comparison.committed or comparison.base).snapshot
    not_seen = unseen.unseen_files(*ends, built.states)
    not_seen = tuple(path for path in not_seen if parent.blob(path) != ends.head.blob(path))
    if not is_partial:
        plans = unseen.with_unseen_removals(plans, not_seen, parent, ends.head)

    live_notices = [
        notice
        for name, overlay in overlays.items()
        for notice in overlay.notices(name, comparison.base.commit)
    ]

    given = trailers.from_environment(request.environment)
    plans_for = partial(plans_of_a_part, project, overlays)
    allowed = allowances_of(project, comparison, plans, plans_for, rules, given)
    subject = Subject(
        scope,
        {} if overlays or comparison.committed else plans,
        lambda plan, name: judge(plan, name, rules, settings.levels(name), allowed),
    )
    judgements = [each for name, plan in plans.items() for each in subject.judge(plan, name)]
    about_allowances, remedy = allowed.notices, None
    if seeks_a_remedy and may_have_a_remedy(judgements):
        from prunelint.analysis.remedy.advice import with_remedy

        judgements, remedy = with_remedy(subject, judgements)
    levels = {name: scope.fail_on_in(plan.head.root) for name, plan in plans.items()}
    failing = [
        each
        for each in judgements
        if each.allowed is None and each.severity in FAILING[levels[each.cluster]]
    ]
    hook = hook_of(repository, comparison, request.environment) if failing else None
    advice = how_to_allow.advice(failing, hook, given)
    # The head's lines are those of the branch's own commit, not of a merge made in memory.
    shown = Ends(ends.base, comparison.unmerged or ends.head)
    findings = sorted(
        finding_records(judgements, shown, contexts, advice),
        key=lambda f: (f.allowed is not None, SEVERITIES.index(f.severity), f.rule, f.cluster),
    )
    read = [name for name in overlays if overlays[name].is_read]
    all_notices = [
        *scope.notices(),
        *built.notices,
        *(
            f"This change edits {name}, whose new policy is the one used here."
            for name in FILE_NAMES
            if parent.files.get(name) != ends.head.files.get(name)
        ),
        *project.notices(),
        *about_allowances,
        *(notice for pair in pairs for notice in notices.about_root(pair)),
        *unseen.notice(not_seen, is_partial),
        *notices.about_guesses(
            plans, {name: each.sources for name, each in settings_of.items()}, read
        ),
        *unread,
        *live_notices,
        *about_releases(plans.values(), bool(project.charts)),
        *notices.about_plans(plans, contexts, read),
        *repositories.notices(),
    ]
    report = Report(
        compared=comparison.description,
        base=comparison.base.commit,
        head=comparison.head.commit,
        fail_on=scope.fail_on,
        notices=tuple(dict.fromkeys(all_notices)),
        clusters=tuple(built.clusters),
        objects=tuple(
            item for name, plan in plans.items() for item in object_records(plan, name, shown)
        ),
        findings=tuple(findings),
        unseen=not_seen,
        remedy=remedy,
        unrendered=unrendered_records(plans),
        thresholds=scope.thresholds([plan.head.root for plan in plans.values()]),
        repositories=repositories.records(),
    )
    return repositories.shown(report, built.states), subject


def _overlays(scope: Scope) -> tuple[dict[str, ClusterOverlay], list[str]]:
    if scope.request.connect is None:
        return {}, []
    from prunelint.analysis.live.contexts import overlay

    return overlay(scope.project, list(filter(all, scope.pairs)), scope.request.connect)
