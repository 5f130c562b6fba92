"""Groups the findings that several clusters share, so that each is shown once."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from prunelint.records.check import FindingRecord
from prunelint.report.clusters import is_production
from prunelint.report.ranking import rank


def across_clusters(findings: Iterable[FindingRecord]) -> list[tuple[FindingRecord, list[str]]]:
    """Each distinct finding with the clusters that have it: the worst first, then production's."""
    groups: dict[FindingRecord, list[FindingRecord]] = {}
    for finding in sorted(
        findings, key=lambda each: (*rank(each), not is_production(each.cluster))
    ):
        groups.setdefault(finding.in_any_cluster, []).append(finding)
    return [(_merged(group), [each.cluster for each in group]) for group in groups.values()]


def _merged(group: Sequence[FindingRecord]) -> FindingRecord:
    """One finding for all, in which each step has the commands of every cluster."""
    steps = []
    for variants in zip(*(each.fix for each in group), strict=True):
        first, *others = dict.fromkeys(variants)
        commands = [line for each in others for line in each.split("\n")[1:]]
        steps.append("\n".join([first, *commands]))
    return group[0]._replace(fix=tuple(steps))
