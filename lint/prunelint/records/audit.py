"""The report of `audit`."""

from __future__ import annotations

from typing import NamedTuple

from prunelint import __version__
from prunelint.records.check import FAILING, ClusterRecord, FailOn, FindingRecord, ObjectRecord


class CommitRecord(NamedTuple):
    id: str
    parent: str | None
    date: str
    subject: str


class LeftoversRecord(NamedTuple):
    """What one commit left behind. Its `base` is the commit's parent."""

    commit: CommitRecord | None
    """None for what only the cluster shows."""
    objects: tuple[ObjectRecord, ...]
    findings: tuple[FindingRecord, ...]


class UnjudgedRecord(NamedTuple):
    commit: str
    cause: str


class AuditReport(NamedTuple):
    compared: str
    base: str | None
    head: str
    fail_on: FailOn
    notices: tuple[str, ...]
    clusters: tuple[ClusterRecord, ...]
    commit_count: int
    unjudged: tuple[UnjudgedRecord, ...]
    leftovers: tuple[LeftoversRecord, ...]
    """Oldest first."""
    version: str = __version__

    @property
    def findings(self) -> list[FindingRecord]:
        return [finding for group in self.leftovers for finding in group.findings]

    @property
    def fails(self) -> bool:
        failing = FAILING[self.fail_on]
        return any(each.allowed is None and each.severity in failing for each in self.findings)
