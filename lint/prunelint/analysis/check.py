"""`check`: from a range to a report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import date
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from prunelint.analysis import notices
from prunelint.analysis.changed_files import drops_an_object, may_reach_a_build
from prunelint.analysis.followed import followed_refs
from prunelint.analysis.project import NAME_THE_ROOT, NO_ROOT, Project, Selection
from prunelint.analysis.states import both_ends, following, interim_states
from prunelint.config import trailers
from prunelint.config.load import FILE_NAMES, load_settings
from prunelint.errors import InputError
from prunelint.findings import allowances
from prunelint.findings.advice import how_to_allow
from prunelint.findings.describing import cluster_record
from prunelint.findings.judging import finding_records, judge, object_records
from prunelint.findings.locating import Ends
from prunelint.findings.rule import Rule
from prunelint.flux.desired_state import Cluster, desired_state
from prunelint.flux.roots.pairing import Pair, pair_roots
from prunelint.git.comparison import Comparison
from prunelint.git.ranges import choose
from prunelint.git.repository import Repository
from prunelint.model.kinds import OwnerKind
from prunelint.plan.planner import make_plan, without
from prunelint.plan.records import Plan
from prunelint.records.check import SEVERITIES, FailOn, Report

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


def check(repository: Repository, request: Request, rules: Sequence[Rule]) -> Report:
    """Plans the change for each cluster, and judges the plans by the rules."""
    comparison = choose(
        repository,
        request.revisions,
        base=request.base,
        staged=request.staged,
        environment=request.environment,
        followed=partial(followed_refs, repository),
    )
    ends = Ends(comparison.base.snapshot, comparison.head.snapshot)
    rule_names = [rule.name for rule in rules]
    settings = load_settings(ends.head, rule_names)
    project = Project(repository, settings, request.selection)
    pairs = _pairs(project, ends)
    overlays, unread = _overlays(project, pairs, request.connect)

    plans: dict[str, Plan] = {}
    clusters, contexts = [], {}
    for before, after in pairs if _needs_builds(request, pairs, ends) else ():
        if before and after:
            old, new = project.cluster(after)._replace(root=before), project.cluster(after)
            plan = _plan(repository, comparison, old, new, overlays.get(after.name))
            plans[after.name] = plan
            clusters.append(cluster_record(after.name, plan.base))
            contexts[after.name] = new.settings.context
        elif root := before or after:
            state = desired_state(ends.base if before else ends.head, project.cluster(root))
            clusters.append(cluster_record(root.name, state))

    once = trailers.from_messages(comparison.messages)
    once += trailers.from_environment(request.environment)
    allowed = allowances.gather(settings, once, rule_names, date.today())
    judgements = [
        each
        for name, plan in plans.items()
        for each in judge(plan, name, rules, settings.rules, allowed)
    ]
    fail_on = request.fail_on or settings.fail_on or "error"
    paths = partial(_paths_of_the_commit, comparison) if comparison.in_commit_hook else None
    advice = how_to_allow.advice(judgements, fail_on, request.environment, paths)
    findings = sorted(
        finding_records(judgements, ends, contexts, advice),
        key=lambda f: (f.allowed is not None, SEVERITIES.index(f.severity), f.rule, f.cluster),
    )
    is_partial = request.selection.paths or any(overlay.absent for overlay in overlays.values())
    all_notices = [
        *comparison.notices,
        *([] if pairs else [f"{NO_ROOT}, so nothing was checked. {NAME_THE_ROOT}"]),
        *(
            f"This change edits {name}, whose new settings are the ones used here."
            for name in FILE_NAMES
            if ends.base.files.get(name) != ends.head.files.get(name)
        ),
        *allowed.notices,
        *(notice for pair in pairs for notice in notices.about_root(pair)),
        *([] if is_partial else notices.about_unbuilt_files(plans.values(), ends)),
        *unread,
        *(
            notice
            for name, overlay in overlays.items()
            for notice in overlay.notices(name, comparison.base.commit)
        ),
        *notices.about_plans(
            plans, contexts, [name for name in overlays if overlays[name].is_read]
        ),
    ]
    return Report(
        compared=comparison.description,
        base=comparison.base.commit,
        head=comparison.head.commit,
        fail_on=fail_on,
        notices=tuple(dict.fromkeys(all_notices)),
        clusters=tuple(clusters),
        objects=tuple(
            item for name, plan in plans.items() for item in object_records(plan, name, ends)
        ),
        findings=tuple(findings),
    )


def _pairs(project: Project, ends: Ends) -> list[Pair]:
    old, new = project.roots(ends.base), project.roots(ends.head)
    project.check_selection([*old, *new], ends)
    if not old and not new and drops_an_object(*ends):
        raise InputError(f"{NO_ROOT}, and this change removes a Kubernetes object.", NAME_THE_ROOT)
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


def _plan(
    repository: Repository,
    comparison: Comparison,
    before: Cluster,
    after: Cluster,
    overlay: ClusterOverlay | None,
) -> Plan:
    files = comparison.head.snapshot
    if overlay:
        before, after = overlay.with_live_inputs(comparison.base.snapshot, before, files, after)
    planner = overlay.plan if overlay else make_plan
    base, head = both_ends(repository, comparison.base, before, files, after)
    interim = partial(interim_states, repository, comparison, before)
    plan = planner(base, head, interim)
    if comparison.committed and (plan.outcomes or plan.cases):
        # What the earlier commits bring was judged when they were made.
        committed = comparison.committed.snapshot
        cluster = after if committed.is_directory(after.root.directory) else before
        return without(plan, planner(base, following(base, committed, cluster), interim))
    return plan


def _paths_of_the_commit(comparison: Comparison) -> list[str]:
    parent = comparison.committed or comparison.base
    return sorted(parent.snapshot.differences(comparison.head.snapshot))
