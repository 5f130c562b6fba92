"""The report of `check`. Every format is made from this record alone."""

from __future__ import annotations

from typing import Literal, NamedTuple

from prunelint import __version__
from prunelint.words import count

SCHEMA = 1

Severity = Literal["error", "warning", "note"]
FailOn = Literal["error", "warning", "never"]
Revision = Literal["base", "head"]

SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
FAILING: dict[FailOn, tuple[Severity, ...]] = {
    "error": SEVERITIES[:1],
    "warning": SEVERITIES[:2],
    "never": (),
}
FATES = ("deleted", "orphaned", "blocked", "moved", "recreated", "unknown")


class ClusterRecord(NamedTuple):
    name: str
    flux_version: str | None
    kubernetes_version: str | None


class ObjectRecord(NamedTuple):
    cluster: str
    id: str
    fate: str
    cause: str
    certain: bool
    target: str | None
    via: str | None
    new_owner: str | None
    owner: str | None
    path: str | None
    line: int | None
    revision: Revision


class FindingRecord(NamedTuple):
    rule: str
    severity: Severity
    cluster: str
    target: str | None
    cause: str
    certain: bool
    evidence: str
    fingerprint: str
    objects: tuple[str, ...]
    message: str
    fix: tuple[str, ...]
    """Steps. The first line of each is prose, with `code` in backticks; the rest are commands."""
    path: str | None
    line: int | None
    revision: Revision
    excerpt: str | None
    allowed: str | None
    detail: str | None = None
    """Why Flux behaves so, as prose."""


class Report(NamedTuple):
    compared: str
    base: str | None
    head: str | None
    fail_on: FailOn
    notices: tuple[str, ...]
    """Each is laid out like a step of a fix."""
    clusters: tuple[ClusterRecord, ...]
    objects: tuple[ObjectRecord, ...]
    findings: tuple[FindingRecord, ...]
    version: str = __version__

    def total(self, severity: Severity) -> int:
        """The findings of a severity that nothing allows."""
        return sum(item.severity == severity and item.allowed is None for item in self.findings)

    def fate_total(self, fate: str) -> int:
        return sum(item.fate == fate for item in self.objects)

    @property
    def fails(self) -> bool:
        return any(map(self.total, FAILING[self.fail_on]))

    @property
    def summary(self) -> str:
        """Such as `1 deleted, 2 orphaned. 1 error.`"""
        fates = [f"{number} {fate}" for fate in FATES if (number := self.fate_total(fate))]
        findings = [count(number, name) for name in SEVERITIES if (number := self.total(name))]
        if allowed := sum(item.allowed is not None for item in self.findings):
            findings.append(f"{allowed} allowed")
        if not fates and not findings:
            return "Nothing is removed."
        return f"{', '.join(fates) or 'No object listed'}. {', '.join(findings) or 'No findings'}."
