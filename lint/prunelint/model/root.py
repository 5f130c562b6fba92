"""Where a cluster starts to follow the repository."""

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
    """Flux v1's settings."""

    paths: tuple[str, ...]
    collects_garbage: bool
    dry_run: bool = False
    generates_manifests: bool = False
    default_namespace: str = "default"
    from_chart: bool = False
    collection_place: Place | None = None
    paths_place: Place | None = None
    allowed_namespaces: tuple[str, ...] = ()
    """Empty for all."""
    excluded_kinds: tuple[str, ...] = ()
    """Patterns of `apiVersion/kind`."""


class Root(NamedTuple):
    directory: str
    kind: RootKind
    place: Place | None = None
    """What declares it."""
    key: Key = BOOTSTRAP_KUSTOMIZATION
    source: Key = BOOTSTRAP_SOURCE
    url: str = ""
    branch: str = ""
    folder: str = ""
    """The folder of the repository that the source's artifact is made from."""
    flux: VersionRange | None = None
    daemon: Flux1Settings | None = None
    manifests: tuple[Place, ...] = ()
    """Those of its Kustomization and source, as they are before any build."""

    @property
    def name(self) -> str:
        return self.directory or "."

    @property
    def path(self) -> str:
        """The directory, within the artifact."""
        return self.directory.removeprefix(self.folder).lstrip("/")

    @property
    def owner_kind(self) -> OwnerKind:
        return OwnerKind.FLUX1 if self.daemon else OwnerKind.KUSTOMIZATION

    @property
    def is_declared(self) -> bool:
        return self.kind not in ("assumed", "named")

    def runs_flux1(self, given: VersionRange | None) -> bool:
        """Whether Git shows Flux v1 here, or the user gives such a version for an unknown root."""
        is_given = given is not None and given.has(FLUX1) and not self.is_declared
        return self.owner_kind is OwnerKind.FLUX1 or is_given
