"""The report of `tree`."""

from __future__ import annotations

from typing import NamedTuple

from prunelint import __version__
from prunelint.records.check import RepositoryRecord


class DeclaredRecord(NamedTuple):
    """An object that an owner builds, with the place of its manifest."""

    id: str
    target: str | None
    path: str | None
    line: int | None
    markers: tuple[str, ...]
    """The markers that change what Flux applies or deletes, as `name: value`."""
    repository: str | None = None


class OwnerRecord(NamedTuple):
    """An owner: a Kustomization, ResourceSet, FluxInstance, Helm release or Flux v1's daemon."""

    id: str
    parent: str | None
    path: str | None
    line: int | None
    builds: str
    source: str
    prune: bool | None
    """None if it is set by a variable that only the cluster knows."""
    suspend: bool
    deletion_policy: str | None
    service_account: str | None
    target: str | None
    depends_on: tuple[str, ...]
    object_count: int
    failure: str | None
    not_built: tuple[str, ...]
    objects: tuple[DeclaredRecord, ...] | None = None
    """The objects that it builds, or None if they were not asked for."""
    repository: str | None = None


class RootRecord(NamedTuple):
    """One cluster: how its root was found, and all its Kustomizations."""

    name: str
    flux_version: str | None
    kubernetes_version: str | None
    found_by: str
    """How the root was found: `kustomization`, `flux-instance`, `flux-v1`, `named` or `assumed`."""
    path: str | None
    line: int | None
    kustomizations: tuple[OwnerRecord, ...]
    """The root first, and every parent before its children."""
    assumed_sources: tuple[str, ...] = ()
    """The sources that Git does not define, and that are taken to be this repository."""
    repository: str | None = None


class TreeReport(NamedTuple):
    """The result of `tree`: each cluster's Kustomizations at one revision."""

    head: str | None
    clusters: tuple[RootRecord, ...]
    version: str = __version__
    notices: tuple[str, ...] = ()
    repositories: tuple[RepositoryRecord, ...] = ()
