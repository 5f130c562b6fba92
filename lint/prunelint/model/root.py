"""A cluster's root: the directory that Flux syncs first, and how that is configured."""

from __future__ import annotations

from typing import Literal, NamedTuple

from prunelint.manifests.identity import ObjectId
from prunelint.manifests.place import Place
from prunelint.model.kinds import OwnerKind
from prunelint.model.objects import KUSTOMIZATION, SOURCE_GROUP, Key
from prunelint.model.versions import FLUX1, VersionRange

BOOTSTRAP_KUSTOMIZATION = Key("", ObjectId(*KUSTOMIZATION, "flux-system", "flux-system"))
BOOTSTRAP_SOURCE = Key("", ObjectId("GitRepository", SOURCE_GROUP, "flux-system", "flux-system"))

RootKind = Literal["kustomization", "flux-instance", "flux-v1", "assumed", "named"]


class Flux1Settings(NamedTuple):
    """The flags of a Flux v1 daemon that decide what it applies and garbage-collects."""

    paths: tuple[str, ...]
    collects_garbage: bool
    dry_run: bool = False
    generates_manifests: bool = False
    default_namespace: str = "default"
    from_chart: bool = False
    collection_place: Place | None = None
    paths_place: Place | None = None
    allowed_namespaces: tuple[str, ...] = ()
    """The namespaces that it may touch. Empty means all."""
    excluded_kinds: tuple[str, ...] = ()
    """The kinds that it ignores, as patterns of `apiVersion/kind`."""


class AssumedSource(NamedTuple):
    """A source that is taken to be this repository, if a cluster's manifests do not define it."""

    kind: str
    name: str
    folder: str
    """The folder of the repository that its artifact is made from."""


class Root(NamedTuple):
    """A cluster's entry point: the directory that its top Kustomization or Flux v1 syncs."""

    directory: str
    kind: RootKind
    place: Place | None = None
    """Where Git declares it, if it does."""
    key: Key = BOOTSTRAP_KUSTOMIZATION
    source: Key = BOOTSTRAP_SOURCE
    url: str = ""
    branch: str = ""
    folder: str = ""
    """The folder of the repository that the source's artifact is made from."""
    flux: VersionRange | None = None
    daemon: Flux1Settings | None = None
    manifests: tuple[Place, ...] = ()
    """Where the unbuilt manifests of its Kustomization and source are."""
    assumed_sources: tuple[AssumedSource, ...] = ()
    tags: str = ""
    """The tags that its GitRepository follows: a semver range, or `refs/tags/NAME`."""

    @property
    def name(self) -> str:
        return self.directory or "."

    @property
    def path(self) -> str:
        """The directory, relative to the source's artifact."""
        return self.directory.removeprefix(self.folder).lstrip("/")

    @property
    def owner_kind(self) -> OwnerKind:
        return OwnerKind.FLUX1 if self.daemon else OwnerKind.KUSTOMIZATION

    @property
    def is_declared(self) -> bool:
        """Whether a manifest in Git declares it, as opposed to a guess or the user's setting."""
        return self.kind not in ("assumed", "named")

    def assumed_folder(self, source: Key) -> str | None:
        """The folder that a source is assumed to be made from, or None if it is not assumed."""
        name = source.id.kind, source.id.name
        return next((each.folder for each in self.assumed_sources if each[:2] == name), None)

    def runs_flux1(self, given: VersionRange | None) -> bool:
        """Whether Git shows Flux v1 here, or the user gives such a version for an unknown root."""
        is_given = given is not None and given.has(FLUX1) and not self.is_declared
        return self.owner_kind is OwnerKind.FLUX1 or is_given
