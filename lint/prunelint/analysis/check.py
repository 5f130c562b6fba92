"""`check`: from a range to a report."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from prunelint.analysis import notices, unseen
from prunelint.analysis.allowed import allowances_of
from prunelint.analysis.changed_files import may_reach_a_build
from prunelint.analysis.followed import gets_the_change, push_it_first
from prunelint.analysis.project import NO_ROOT, Project, Selection, name_the_root
from prunelint.analysis.releases.planning import End, plan_with_releases
from prunelint.analysis.releases.remarks import about_releases, unrendered_records
from prunelint.analysis.root_changes import (
    as_retired,
    gets_a_plan,
    removes_without_a_root,
    with_root_changes,
)
from prunelint.analysis.states import both_ends, following, interim_states
from prunelint.analysis.tenancy.repositories import Repositories
from prunelint.config import trailers
from prunelint.config.load import FILE_NAMES, load_settings
from prunelint.errors import InputError
from prunelint.findings.advice import how_to_allow
from prunelint.findings.describing import cluster_record
from prunelint.findings.judging import finding_records, judge, object_records
from prunelint.findings.locating import Ends
from prunelint.findings.rule import Rule
from prunelint.flux.desired_state import Cluster, desired_state
from prunelint.flux.roots.pairing import Pair, pair_roots
from prunelint.git.comparison import Comparison
from prunelint.git.hooks import hook_of
from prunelint.git.landing import Landing
from prunelint.git.ranges import choose
from prunelint.git.repository import Repository
from prunelint.model.kinds import OwnerKind
from prunelint.model.state import State
from prunelint.plan.planner import make_plan, without
from prunelint.plan.records import Plan
from prunelint.records.check import FAILING, SEVERITIES, ClusterRecord, FailOn, Report, Threshold

if TYPE_CHECKING:
    from prunelint.analysis.live.overlay import ClusterOverlay
    from prunelint.cluster.reader import Connect


class Request(NamedTuple):
    """What `check` is asked to compare, and with which options."""

    revisions: str | None = None
    base: str | None = None
    staged: bool = False
    fail_on: FailOn | None = None
    selection: Selection = Selection()
    environment: Mapping[str, str] = {}
    connect: Connect | None = None
    """Opens a cluster. Set only for `--live`."""
    needs_clusters: bool = True
    """Whether the report must list the clusters. If not, builds are skipped where they can be."""


class _Built(NamedTuple):
    """What the builds of a check yield, gathered cluster by cluster."""

    plans: dict[str, Plan]
    clusters: list[ClusterRecord]
    states: list[State]
    notices: list[str]


def check(repository: Repository, request: Request, rules: Sequence[Rule]) -> Report:
    """Plans the change for each cluster, and judges the plans by the rules."""
    landing = Landing(repository, request.revisions or request.base, request.environment)
    repositories = Repositories(repository, request.selection, landing)
    comparison = choose(
        repository,
        request.revisions,
        base=request.base,
        staged=request.staged,
        environment=request.environment,
        followed=repositories.followed,
    )
    ends = Ends(comparison.base.snapshot, comparison.head.snapshot)
    rule_names = [rule.name for rule in rules]
    settings = load_settings(ends.head, rule_names)
    project = Project(repository, settings, request.selection, repositories)
    found = _pairs(project, ends)
    pairs = [
        pair
        for pair in found
        if repositories.tenancy or gets_the_change(comparison, pair.before or pair.after)
    ]
    overlays, unread = _overlays(project, pairs, request.connect)

    built = _Built({}, [], [], [])
    needs_builds = repositories.reads_others or _needs_builds(request, pairs, ends)
    for pair in pairs if needs_builds else ():
        _build(built, project, comparison, pair, overlays)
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
    plans_for = partial(_plans_of_a_part, project, overlays)
    allowed = allowances_of(project, comparison, plans, plans_for, rules, given)
    judgements = [
        each
        for name, plan in plans.items()
        for each in judge(plan, name, rules, settings.levels(name), allowed)
    ]
    fail_on = request.fail_on or settings.fail_on or "error"
    levels = {name: request.fail_on or own.fail_on or fail_on for name, own in settings_of.items()}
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
        *comparison.notices,
        *built.notices,
        *([] if found else [f"{NO_ROOT}, so nothing was checked. {name_the_root(ends.head)}"]),
        *(
            f"This change edits {name}, whose new policy is the one used here."
            for name in FILE_NAMES
            if parent.files.get(name) != ends.head.files.get(name)
        ),
        *project.notices(),
        *allowed.notices,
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
        fail_on=fail_on,
        notices=tuple(dict.fromkeys(all_notices)),
        clusters=tuple(built.clusters),
        objects=tuple(
            item for name, plan in plans.items() for item in object_records(plan, name, shown)
        ),
        findings=tuple(findings),
        unseen=not_seen,
        unrendered=unrendered_records(plans),
        thresholds=tuple(Threshold(*each) for each in levels.items() if each[1] != fail_on),
        repositories=repositories.records(),
    )
    return repositories.shown(report, built.states)


def _pairs(project: Project, ends: Ends) -> list[Pair]:
    old, new = project.roots(ends.base), project.roots(ends.head)
    project.check_selection([*old, *new], ends)
    if removes_without_a_root(old, new, *ends):
        cause = f"{NO_ROOT}, and this change removes a Kubernetes object."
        raise InputError(cause, name_the_root(ends.base))
    return [pair for pair in pair_roots(ends.base, old, ends.head, new) if project.selects(*pair)]


def _needs_builds(request: Request, pairs: list[Pair], ends: Ends) -> bool:
    has_flux1 = any(root and root.owner_kind is OwnerKind.FLUX1 for pair in pairs for root in pair)
    return request.needs_clusters or bool(request.connect) or has_flux1 or may_reach_a_build(*ends)


def _overlays(
    project: Project, pairs: list[Pair], connect: Connect | None
) -> tuple[dict[str, ClusterOverlay], list[str]]:
    if connect is None:
        return {}, []
    from prunelint.analysis.live.contexts import overlay

    return overlay(project, [pair for pair in pairs if all(pair)], connect)


def _build(
    built: _Built,
    project: Project,
    comparison: Comparison,
    pair: Pair,
    overlays: Mapping[str, ClusterOverlay],
) -> None:
    """Adds one cluster. It gets a plan unless it is new, or is Flux v1 and goes."""
    before, after = pair
    root = after or before
    assert root
    base, head = comparison.base.snapshot, comparison.head.snapshot
    old, new = project.at_both_ends(before or root, base, root, head)
    if gets_a_plan(pair):
        plan_for = partial(_plan, project, before=old, after=new)
        plan = plan_for(comparison, overlay=overlays.get(root.name))
        built.plans[root.name] = plan = plan if after else as_retired(plan)
        built.notices.extend(push_it_first(comparison, plan, partial(plan_for, overlay=None)))
        states = [plan.base, plan.head]
    else:
        states = [desired_state(base, old) if before else desired_state(head, new)]
    built.clusters.append(cluster_record(root.name, states[0]))
    built.states.extend(states)


def _plans_of_a_part(
    project: Project, overlays: Mapping[str, ClusterOverlay], part: Comparison
) -> Iterable[Plan]:
    """The plans for the first commits of the range."""
    base, head = part.base.snapshot, part.head.snapshot
    built = _Built({}, [], [], [])
    for pair in pair_roots(base, project.roots(base), head, project.roots(head)):
        if project.selects(*pair):
            _build(built, project, part, pair, overlays)
    not_seen = unseen.unseen_files(base, head, built.states)
    return unseen.with_unseen_removals(built.plans, not_seen, base, head).values()


def _plan(
    project: Project,
    comparison: Comparison,
    before: Cluster,
    after: Cluster,
    overlay: ClusterOverlay | None,
) -> Plan:
    repository, files = project.repository, comparison.head.snapshot
    if overlay:
        before, after = overlay.with_live_inputs(comparison.base.snapshot, before, files, after)
    base, head = both_ends(repository, comparison.base, before, files, after)
    interim = partial(interim_states, repository, comparison, before)
    planner = partial(overlay.plan if overlay else make_plan, interim=interim)
    start = End(comparison.base.snapshot, before, base)

    def plan_until(end: End) -> Plan:
        plan = plan_with_releases(planner, start, end, project.charts)
        return with_root_changes(plan, end.snapshot)

    plan = plan_until(End(files, after, head))
    if comparison.committed and (plan.outcomes or plan.cases or plan.unrendered):
        # What the earlier commits bring was judged when they were made.
        committed = comparison.committed.snapshot
        cluster = after if committed.is_directory(after.root.directory) else before
        earlier = End(committed, cluster, following(base, committed, cluster))
        return without(plan, plan_until(earlier))
    return plan
