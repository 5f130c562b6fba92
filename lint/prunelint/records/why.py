"""The report of `why`."""

from __future__ import annotations

from typing import NamedTuple

from prunelint import __version__
from prunelint.records.audit import CommitRecord
from prunelint.records.check import ClusterRecord, FindingRecord, ObjectRecord
from prunelint.records.tree import OwnerRecord


class AnswerRecord(NamedTuple):
    """One object in one cluster. Where it has left Git, this is how things stood just before."""

    cluster: str
    id: str
    target: str | None
    in_git: bool
    path: str | None
    line: int | None
    owners: tuple[OwnerRecord, ...]
    """Its own first, the root last."""
    tracking: str
    removed_by: CommitRecord | None
    fate: str | None
    """What its removal did, or would do. None for one that no Kustomization applied."""
    cause: str | None
    certain: bool
    explanation: str | None
    objects: tuple[ObjectRecord, ...] = ()
    """It, and all that goes with it."""
    findings: tuple[FindingRecord, ...] = ()
    in_cluster: bool | None = None
    """None, like the next two, where the cluster was not read."""
    in_inventory: bool | None = None
    cluster_shows: str | None = None


class WhyReport(NamedTuple):
    head: str
    notices: tuple[str, ...]
    clusters: tuple[ClusterRecord, ...]
    answers: tuple[AnswerRecord, ...]
    version: str = __version__
