"""The report of `audit`."""

from __future__ import annotations

from typing import NamedTuple

from prunelint import __version__
from prunelint.records.check import (
    FAILING,
    ClusterRecord,
    FailOn,
    FindingRecord,
    ObjectRecord,
    RepositoryRecord,
)


class CommitRecord(NamedTuple):
    """A Git commit, as a report shows it."""

    id: str
    parent: str | None
    date: str
    subject: str


class LeftoversRecord(NamedTuple):
    """The objects that one commit left in the cluster, with their findings.

    In these records, the revision `base` means the commit's parent.
    """

    commit: CommitRecord | None
    """None for leftovers that were found in the cluster, not in the history."""
    objects: tuple[ObjectRecord, ...]
    findings: tuple[FindingRecord, ...]


class UnjudgedRecord(NamedTuple):
    """A commit that the audit could not analyse, and why."""

    commit: str
    cause: str


class AuditReport(NamedTuple):
    """The result of `audit`: what a range of commits left behind, grouped by commit."""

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
    unseen: tuple[str, ...] = ()
    """The files that lost objects while no cluster built them."""
    partial: bool = False
    """Whether the audit was interrupted. It then holds only what was found so far."""
    shallow: bool = False
    """Whether the clone lacks the start of the range."""
    version: str = __version__
    repositories: tuple[RepositoryRecord, ...] = ()

    @property
    def findings(self) -> list[FindingRecord]:
        return [finding for group in self.leftovers for finding in group.findings]

    @property
    def fails(self) -> bool:
        """Whether a finding that is not allowed reaches the `fail_on` severity."""
        failing = FAILING[self.fail_on]
        return any(each.allowed is None and each.severity in failing for each in self.findings)
