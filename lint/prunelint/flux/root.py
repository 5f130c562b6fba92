"""Where a cluster starts to follow the repository."""

from __future__ import annotations

from typing import Literal, NamedTuple

from prunelint.flux.objects import KUSTOMIZATION, SOURCE_GROUP, Key
from prunelint.flux.releases import Releases
from prunelint.manifests.identity import ObjectId
from prunelint.manifests.place import Place

BOOTSTRAP_KUSTOMIZATION = Key("", ObjectId(*KUSTOMIZATION, "flux-system", "flux-system"))
BOOTSTRAP_SOURCE = Key("", ObjectId("GitRepository", SOURCE_GROUP, "flux-system", "flux-system"))

RootKind = Literal["kustomization", "flux-instance", "flux-v1", "assumed", "named"]


class Daemon(NamedTuple):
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
    flux: Releases | None = None
    daemon: Daemon | None = None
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
    def is_declared(self) -> bool:
        return self.kind not in ("assumed", "named")
