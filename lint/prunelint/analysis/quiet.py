"""The report of a change that reaches no build. It imports nothing that builds, plans or judges."""

from __future__ import annotations

from collections.abc import Collection
from datetime import date

from prunelint.analysis.scope import Scope
from prunelint.config import trailers
from prunelint.model.root import Root
from prunelint.model.versions import parse_range
from prunelint.records.check import ClusterRecord, Report


def quiet_report(scope: Scope, rule_names: Collection[str], needs_versions: bool) -> Report | None:
    """The report, or None if it takes a build.

    With `needs_versions` it also takes one to find a version of Flux that a root does not state.
    """
    project, comparison, reach = scope.project, scope.comparison, scope.reach
    if not (reach and reach.is_nothing) or any(old != new for old, new in scope.pairs):
        return None
    roots = [root for _, root in scope.pairs if root]
    clusters = tuple(_as_stated(scope, root) for root in roots)
    if needs_versions and not all(c.flux_version for c in clusters) and reach.may_show_a_version:
        return None
    notices = [
        *scope.notices(),
        *project.notices(),
        *_about_allowances(scope, rule_names),
        *project.repositories.notices(),
    ]
    return Report(
        compared=comparison.description,
        base=comparison.base.commit,
        head=comparison.head.commit,
        fail_on=scope.fail_on,
        notices=tuple(dict.fromkeys(notices)),
        clusters=clusters,
        objects=(),
        findings=(),
        thresholds=scope.thresholds(roots),
        repositories=project.repositories.records(),
    )


def _as_stated(scope: Scope, root: Root) -> ClusterRecord:
    """A cluster with the versions that the settings, or the manifests of its root, give it."""
    settings = scope.project.cluster(root, scope.comparison.base.snapshot).settings
    flux = parse_range(settings.flux_version or "") or root.flux
    kubernetes = parse_range(settings.kubernetes_version or "")
    return ClusterRecord(root.name, flux and flux.stated, kubernetes and kubernetes.stated)


def _about_allowances(scope: Scope, rule_names: Collection[str]) -> tuple[str, ...]:
    """Notices of the allowances that are expired or invalid."""
    settings = scope.project.settings
    once = [each for c in scope.comparison.commits for each in trailers.from_message(c.text, c.id)]
    once += trailers.from_environment(scope.request.environment)
    if not (once or settings.allow):
        return ()
    from prunelint.findings.allowances import gather

    return gather(settings, once, rule_names, date.today()).notices
