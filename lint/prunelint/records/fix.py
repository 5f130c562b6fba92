"""The report of `fix`."""

from __future__ import annotations

from typing import NamedTuple

from prunelint import __version__
from prunelint.records.check import ClusterRecord, ObjectRecord, StageRecord


class BranchRecord(NamedTuple):
    """The branch that holds one stage."""

    name: str
    commit: str
    is_new: bool


class FixReport(NamedTuple):
    """The result of `fix`: the stages and the fates at their end, or why there is no way."""

    compared: str
    base: str | None
    head: str | None
    goal: str | None
    stages: tuple[StageRecord, ...]
    """Empty if the change needs nothing, or if `unsolved` is not empty."""
    branches: tuple[BranchRecord, ...]
    clusters: tuple[ClusterRecord, ...]
    objects: tuple[ObjectRecord, ...]
    unsolved: tuple[str, ...]
    """Each error, or fate other than the goal's, that no edit was found for."""
    notices: tuple[str, ...]
    version: str = __version__
