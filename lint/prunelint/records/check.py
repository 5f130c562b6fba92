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
    """A cluster, with its Flux and Kubernetes versions where they are known."""

    name: str
    flux_version: str | None
    kubernetes_version: str | None


class RepositoryRecord(NamedTuple):
    """A commit of another repository, or of another branch, that stood still for the run."""

    id: str
    """What the `repository` of other records calls it."""
    role: Literal["fleet", "clone", "own"]
    name: str
    ref: str
    commit: str
    date: str


class ObjectRecord(NamedTuple):
    """One object's fate and its cause, with the place of its manifest."""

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
    other_fate: str | None = None
    """The fate if a race goes the other way, or `kept` if nothing then happens to it."""
    holds_data: bool | None = None
    """Whether its deletion destroys data. None in a report that was saved without this field."""
    probable_id: str | None = None
    """Its id if the variables in it, which only the cluster knows, take their defaults."""
    repository: str | None = None
    """Where `path` is, if not in the revisions that are compared: a `RepositoryRecord.id`."""

    @property
    def fates(self) -> str:
        """The fate in words, such as `deleted` or `deleted, or orphaned`."""
        return f"{self.fate}, or {self.other_fate}" if self.other_fate else self.fate


class FindingRecord(NamedTuple):
    """One finding of a rule: its message, objects, location and fix."""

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
    """The steps of the fix. Each is a line of prose, with `code` in backticks, then commands."""
    path: str | None
    line: int | None
    revision: Revision
    excerpt: str | None
    allowed: str | None
    """The reason given by the allowance that covers it, if one does."""
    detail: str | None = None
    """An explanation of the Flux behaviour behind the finding."""
    repository: str | None = None
    """Where `path` is, if not in the revisions that are compared: a `RepositoryRecord.id`."""

    @property
    def in_any_cluster(self) -> FindingRecord:
        """The finding without its cluster, and without its commands, which name the cluster.

        Findings that are then equal are shown as one.
        """
        prose = tuple(step.partition("\n")[0] for step in self.fix)
        return self._replace(cluster="", fingerprint="", fix=prose)


class UnrenderedRecord(NamedTuple):
    """A HelmRelease whose chart was not rendered."""

    cluster: str
    id: str
    values_from: tuple[str, ...] = ()
    """The ids of the ConfigMaps and Secrets that had its values at the base."""


class Threshold(NamedTuple):
    """The least severity that fails in one cluster."""

    cluster: str
    fail_on: FailOn


class StageRecord(NamedTuple):
    """One merge of a remedy."""

    name: str
    """`prepare`, `withdraw`, `change` or `finish`."""
    edits: tuple[str, ...]
    """What it does beyond the change as it was written, in words."""
    patch: str
    """For `git apply`, from the stage before. `check` gives it only for those before the change."""
    withheld: tuple[str, ...]
    """Changed files that the patch leaves out, such as one with a Secret's values."""
    verify: tuple[str, ...]
    """How to see that Flux has applied it. Each is a line of prose, then commands."""


class RemedyRecord(NamedTuple):
    """The stages that take a change through with no error, and the command that prepares them."""

    command: str
    stages: tuple[StageRecord, ...]


class Report(NamedTuple):
    """The result of `check`: the fates and findings of one change, in all clusters."""

    compared: str
    base: str | None
    head: str | None
    fail_on: FailOn
    notices: tuple[str, ...]
    """Remarks on the run itself. Each is a line of prose, then any commands."""
    clusters: tuple[ClusterRecord, ...]
    objects: tuple[ObjectRecord, ...]
    findings: tuple[FindingRecord, ...]
    version: str = __version__
    unseen: tuple[str, ...] = ()
    """The changed files with Kubernetes objects that no build used."""
    thresholds: tuple[Threshold, ...] = ()
    """The clusters in which another severity than `fail_on` holds."""
    remedy: RemedyRecord | None = None
    unrendered: tuple[UnrenderedRecord, ...] = ()
    """The Helm releases that are upgraded or uninstalled, and whose objects are not known."""
    repositories: tuple[RepositoryRecord, ...] = ()

    def total(self, severity: Severity) -> int:
        """The number of findings of this severity that no allowance covers."""
        return sum(item.severity == severity and item.allowed is None for item in self.findings)

    def fate_total(self, fate: str) -> int:
        return sum(item.fate == fate for item in self.objects)

    @property
    def fails(self) -> bool:
        """Whether a finding that is not allowed reaches its cluster's threshold."""
        own = dict(self.thresholds)
        return any(
            item.allowed is None and item.severity in FAILING[own.get(item.cluster, self.fail_on)]
            for item in self.findings
        )

    @property
    def summary(self) -> str:
        """The totals on one line, such as `1 deleted, 2 orphaned. 1 error.`

        A finding that several clusters share counts once, as it is shown once.
        """
        fates = [f"{number} {fate}" for fate in FATES if (number := self.fate_total(fate))]
        shown = self._replace(findings=tuple({item.in_any_cluster for item in self.findings}))
        findings = [count(number, name) for name in SEVERITIES if (number := shown.total(name))]
        if allowed := sum(item.allowed is not None for item in shown.findings):
            findings.append(f"{allowed} allowed")
        unseen = f" {count(len(self.unseen), 'changed file')} not seen." if self.unseen else ""
        if not fates and not findings:
            is_whole = not (unseen or self.unrendered)
            return "Nothing is removed." if is_whole else f"No built object is removed.{unseen}"
        listed, found = ", ".join(fates) or "No object listed", ", ".join(findings) or "No findings"
        return f"{listed}. {found}.{unseen}"
