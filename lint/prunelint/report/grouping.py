"""Groups the findings that several clusters share, so that each is shown once."""

from __future__ import annotations

from collections.abc import Iterable

from prunelint.records.check import FindingRecord


def across_clusters(findings: Iterable[FindingRecord]) -> list[tuple[FindingRecord, list[str]]]:
    """Each distinct finding, in order, with the clusters that have it."""
    groups: dict[FindingRecord, tuple[FindingRecord, list[str]]] = {}
    for finding in findings:
        shared = finding._replace(cluster="", fingerprint="")
        groups.setdefault(shared, (finding, []))[1].append(finding.cluster)
    return list(groups.values())
