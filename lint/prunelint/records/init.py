"""The report of `init`."""

from __future__ import annotations

from typing import Literal, NamedTuple


class FoundRecord(NamedTuple):
    """A cluster, and how much of it was built."""

    name: str
    flux_version: str | None
    found_by: str
    owners: int
    objects: int
    failing: int
    not_built: int
    """How many of its owners are not wholly built."""


class FileRecord(NamedTuple):
    """A file that was written, or that was kept because it has `what` already."""

    path: str
    what: str
    action: Literal["created", "extended", "kept"]


class InitReport(NamedTuple):
    """The result of `init`."""

    clusters: tuple[FoundRecord, ...]
    files: tuple[FileRecord, ...]
    notices: tuple[str, ...]
