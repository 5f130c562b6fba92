"""An owner's inventory: the objects that its build produces, as typed records."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from prunelint.kustomize.resource import Resource
from prunelint.manifests.fields import sequence, text
from prunelint.manifests.identity import ObjectId
from prunelint.model import kinds, operator
from prunelint.model.helm_release import HelmRelease, read_helm_release
from prunelint.model.objects import (
    DEFINITION,
    HELM_RELEASE,
    KUSTOMIZATION,
    RESOURCE_SET,
    SOURCE_GROUP,
    Declared,
    Key,
)
from prunelint.model.release_objects import ReleaseContents
from prunelint.model.scopes import is_cluster_scoped
from prunelint.model.unbuilt import Unbuilt

ARTIFACT_GENERATOR = ("ArtifactGenerator", "source.extensions.fluxcd.io")
SUPPLIERS = (operator.INPUT_PROVIDER, operator.EXTERNAL_ARTIFACT, ARTIFACT_GENERATOR)
_SECRET_MAKERS = frozenset({"ExternalSecret", "SealedSecret", "OnePasswordItem", "SopsSecret"})
_INSTALLATION_KINDS = frozenset({"FluxInstance", "HelmRelease", "OCIRepository"})
_INSTALLATION_NAMES = frozenset({"flux-system", "kustomize-controller"})


class Inventory(NamedTuple):
    """The objects that one owner applies, and the parts of its build that are unknown."""

    objects: Mapping[Key, Declared] = {}
    children: tuple[kinds.OwnerSpec, ...] = ()
    """The objects that are themselves owners, such as nested Kustomizations and ResourceSets."""
    helm_releases: tuple[HelmRelease, ...] = ()
    definitions: tuple[kinds.Definition, ...] = ()
    made: Mapping[Key, Declared] = {}
    """Secrets and artifacts that controllers create, each with the object that asks for it."""
    apis: frozenset[tuple[str, str]] = frozenset()
    """Each API version and kind in use."""
    installers: tuple[Declared, ...] = ()
    """The objects that may show how Flux itself is installed."""
    unbuilt: tuple[Unbuilt, ...] = ()
    path_generators: tuple[Declared, ...] = ()
    """ArtifactGenerators with a `pathPattern`. Their source's folders decide what they make."""
    suppliers: tuple[Declared, ...] = ()
    """The objects that a ResourceSet's inputs may come from."""
    inputs: tuple[Key, ...] = ()
    """The input providers that this build read."""
    release: ReleaseContents = ReleaseContents()
    """For a Helm release, which objects are not in its manifest."""

    @property
    def is_unreliable(self) -> bool:
        """Whether a part that was not built may change the objects that were."""
        return any(part.affects_others for part in self.unbuilt)

    def scoped(self, scopes: Mapping[tuple[str, str], bool]) -> Inventory:
        """A copy with namespaces corrected for the kinds that were given the wrong scope.

        `scopes` says of each of those whether it is cluster-scoped.
        """
        wrong = {
            kind
            for api_version, name in self.apis
            if (kind := (name, api_version.rpartition("/")[0])) in scopes
        }
        if not wrong:
            return self

        def corrected(declared: Declared) -> Declared:
            if declared.key.kind not in wrong or declared.resource is None:
                return declared
            namespace = "" if scopes[declared.key.kind] else declared.resource.namespace
            key = declared.key._replace(id=declared.id._replace(namespace=namespace))
            return declared._replace(key=key)

        objects = map(corrected, self.objects.values())
        return self._replace(objects={declared.key: declared for declared in objects})


def declare(resource: Resource, target: str, default_namespace: str = "") -> Declared:
    """A built resource with its key on a target cluster. Cluster-scoped kinds get no namespace."""
    kind, group = resource.kind, resource.group
    namespace = "" if is_cluster_scoped(group, kind) else resource.namespace or default_namespace
    key = Key(target, ObjectId(kind, group, namespace, resource.name))
    return Declared(key, resource.api_version, resource)


def inventory_of(declared: Iterable[Declared], unbuilt: Iterable[Unbuilt] = ()) -> Inventory:
    """The inventory of these objects, with owners, HelmReleases and CRDs parsed."""
    objects = {each.key: each for each in declared}
    by_kind: dict[tuple[str, str], list[Declared]] = {}
    for key, each in objects.items():
        if each.resource is not None:
            by_kind.setdefault(key.id.group_kind, []).append(each)
    return Inventory(
        objects,
        (
            *map(kinds.read_kustomization, by_kind.get(KUSTOMIZATION, ())),
            *map(operator.read_resource_set, by_kind.get(RESOURCE_SET, ())),
        ),
        tuple(map(read_helm_release, by_kind.get(HELM_RELEASE, ()))),
        tuple(map(kinds.read_definition, by_kind.get(DEFINITION, ()))),
        {
            key: maker
            for (kind, _), makers in by_kind.items()
            if kind in _SECRET_MAKERS or kind == "ArtifactGenerator"
            for maker in makers
            for key in _made_by(maker)
        },
        frozenset((each.api_version, key.id.kind) for key, each in objects.items()),
        tuple(filter(_may_install_flux, objects.values())),
        tuple(unbuilt),
        tuple(filter(_has_path_pattern, by_kind.get(ARTIFACT_GENERATOR, ()))),
        tuple(each for kind in SUPPLIERS for each in by_kind.get(kind, ())),
    )


def _has_path_pattern(generator: Declared) -> bool:
    return bool(text(kinds.spec_of(generator), "pathPattern"))


def _made_by(maker: Declared) -> list[Key]:
    spec = kinds.spec_of(maker)
    if _has_path_pattern(maker):
        return []
    if maker.id.kind == "ArtifactGenerator":
        names = [text(artifact, "name") for artifact in sequence(spec, "artifacts")]
        return [maker.key.beside(("ExternalArtifact", SOURCE_GROUP), name) for name in names]
    return [maker.key.beside(("Secret", ""), text(spec, "target", "name") or maker.id.name)]


def _may_install_flux(declared: Declared) -> bool:
    kind, _, _, name = declared.id
    return name in _INSTALLATION_NAMES or (
        kind in _INSTALLATION_KINDS and ("flux" in name or kind == "FluxInstance")
    )
