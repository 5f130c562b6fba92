"""How much a finding matters, for the formats that a forge may cut short."""

from __future__ import annotations

from collections.abc import Iterable

from prunelint.records.check import SEVERITIES, FindingRecord, Severity


def level(finding: FindingRecord) -> Severity:
    """The finding's severity, except that an allowed finding is only a note."""
    return finding.severity if finding.allowed is None else "note"


def rank(finding: FindingRecord) -> tuple[bool, int]:
    """A sort key that puts errors first, and what is allowed last."""
    return finding.allowed is not None, SEVERITIES.index(finding.severity)


def worst_first(findings: Iterable[FindingRecord]) -> list[FindingRecord]:
    return sorted(findings, key=rank)
