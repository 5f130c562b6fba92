"""The report of `why`."""

from __future__ import annotations

from typing import NamedTuple

from prunelint import __version__
from prunelint.records.audit import CommitRecord
from prunelint.records.check import ClusterRecord, FindingRecord, ObjectRecord, RepositoryRecord
from prunelint.records.tree import OwnerRecord


class AnswerRecord(NamedTuple):
    """Who owns one object in one cluster, and what its removal did or would do.

    For an object that has left Git, it describes the state just before the removal.
    """

    cluster: str
    id: str
    target: str | None
    in_git: bool
    path: str | None
    line: int | None
    owners: tuple[OwnerRecord, ...]
    """The chain of owners, from the object's own up to the root."""
    tracking: str
    removed_by: CommitRecord | None
    fate: str | None
    """What its removal did, or would do. None if no Kustomization applied it."""
    cause: str | None
    certain: bool
    explanation: str | None
    objects: tuple[ObjectRecord, ...] = ()
    """The object itself, and all others that its removal affects."""
    findings: tuple[FindingRecord, ...] = ()
    in_cluster: bool | None = None
    """Whether it exists in the cluster. None, like the next two, if the cluster was not read."""
    in_inventory: bool | None = None
    cluster_shows: str | None = None
    repository: str | None = None
    unless_suspended: tuple[str, ...] = ()
    """The deleted owners that took it, nearest first. A suspended one would have left it."""


class WhyReport(NamedTuple):
    """The result of `why`: an answer for each matching object in each cluster."""

    head: str
    notices: tuple[str, ...]
    clusters: tuple[ClusterRecord, ...]
    answers: tuple[AnswerRecord, ...]
    version: str = __version__
    repositories: tuple[RepositoryRecord, ...] = ()
