"""Groups the findings that several clusters share, so that each is shown once."""

from __future__ import annotations

from collections.abc import Iterable

from prunelint.records.check import FindingRecord
from prunelint.report.clusters import is_production
from prunelint.report.ranking import rank


def across_clusters(findings: Iterable[FindingRecord]) -> list[tuple[FindingRecord, list[str]]]:
    """Each distinct finding with the clusters that have it: the worst first, then production's."""
    groups: dict[FindingRecord, tuple[FindingRecord, list[str]]] = {}
    for finding in findings:
        groups.setdefault(finding.in_any_cluster, (finding, []))[1].append(finding.cluster)
    return sorted(
        groups.values(), key=lambda group: (*rank(group[0]), not any(map(is_production, group[1])))
    )
