"""What the Flux Operator makes of a FluxInstance: the root, its source and Flux's CRDs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from prunelint.files import Snapshot
from prunelint.kustomize.failures import Failure
from prunelint.kustomize.file import read_patches
from prunelint.kustomize.patch_all import patched
from prunelint.kustomize.resource import Keys, Resource, Trace
from prunelint.manifests.fields import dig, mapping, sequence, text
from prunelint.manifests.identity import has_variable
from prunelint.manifests.place import Place
from prunelint.manifests.reader import parse
from prunelint.model.installation import Instance
from prunelint.model.inventory import declare
from prunelint.model.kinds import OwnerSpec, read_kustomization, spec_of
from prunelint.model.objects import (
    FLUX_INSTANCE,
    HELM_RELEASE,
    KUSTOMIZE_GROUP,
    OPERATOR_GROUP,
    SOURCE_GROUP,
    Declared,
    Key,
    LookUp,
)
from prunelint.model.root import Root

# Each component's API group, and the kinds that it defines there with their plurals.
_COMPONENTS = {
    "source-controller": (
        SOURCE_GROUP,
        "GitRepository:gitrepositories OCIRepository:ocirepositories Bucket:buckets "
        "HelmRepository:helmrepositories HelmChart:helmcharts",
    ),
    "kustomize-controller": (KUSTOMIZE_GROUP, "Kustomization:kustomizations"),
    "helm-controller": ("helm.toolkit.fluxcd.io", "HelmRelease:helmreleases"),
    "notification-controller": (
        "notification.toolkit.fluxcd.io",
        "Alert:alerts Provider:providers Receiver:receivers",
    ),
    "image-reflector-controller": (
        "image.toolkit.fluxcd.io",
        "ImageRepository:imagerepositories ImagePolicy:imagepolicies",
    ),
    "image-automation-controller": (
        "image.toolkit.fluxcd.io",
        "ImageUpdateAutomation:imageupdateautomations",
    ),
    "source-watcher": ("source.extensions.fluxcd.io", "ArtifactGenerator:artifactgenerators"),
}
_DEFAULT_COMPONENTS = list(_COMPONENTS)[:4]


def built_instance(snapshot: Snapshot, item: Declared, look_up: LookUp) -> Instance | None:
    """The instance, if the object is a FluxInstance or a release of its chart with known values."""
    if item.resource is None or item.key.target:
        return None
    if item.key.kind == FLUX_INSTANCE:
        return _instance(snapshot, item.resource, item.key)
    if item.key.kind != HELM_RELEASE:
        return None
    layers: list[tuple[Any, Place]] = []
    for entry in sequence(spec_of(item), "valuesFrom"):
        holder = look_up(item.key.beside((text(entry, "kind"), ""), text(entry, "name")))
        if (
            not (holder and holder.resource)
            or holder.id.kind != "ConfigMap"
            or text(entry, "targetPath")
        ):
            return None
        keys = "data", text(entry, "valuesKey") or "values.yaml"
        values = _below(holder.resource.data, (*keys, "instance"))
        layers.append((values, holder.resource.place_of(*keys, "instance")))
    keys_of_own = "spec", "values", "instance"
    layers.append((dig(item.resource.data, *keys_of_own), item.resource.place_of(*keys_of_own)))
    chart = text(spec_of(item), "chart", "spec", "chart") or text(spec_of(item), "chartRef", "name")
    layers = [(values, place) for values, place in layers if mapping(values)]
    if not layers and chart != "flux-instance":
        return None
    layers = layers or [({}, item.resource.place_of("spec"))]
    spec: dict[str, Any] = {}
    for values, _ in layers:
        for name, value in values.items():
            spec[name] = mapping(spec, name) | value if isinstance(value, dict) else value
    namespace = text(spec_of(item), "targetNamespace") or item.id.namespace
    return _instance(snapshot, _manifest(spec, namespace, layers), item.key)


def written_instance(snapshot: Snapshot, root: Root) -> Instance | None:
    """The instance that declares a root, as its file has it. The cluster may not build that."""
    if root.kind != "flux-instance" or root.place is None:
        return None
    place = root.place._replace(keys=root.place.keys[:-2])
    spec = _below(snapshot.derive(place.blob, parse).documents[place.document], place.keys)
    return _instance(snapshot, _manifest(spec, root.key.id.namespace, [(spec, place)]), None)


def patched_sync(instance: Instance | None, root: Root) -> dict[Key, Declared]:
    """The root's Kustomization and source, each if a FluxInstance makes and patches it."""
    keys = (root.key, root.source) if root.kind == "flux-instance" else ()
    return {key: instance.objects[key] for key in keys if instance and key in instance.patched}


def root_spec_of(root: Root, made: Mapping[Key, Declared]) -> OwnerSpec:
    """The spec of a FluxInstance's root, given what `patched_sync` returns."""
    if root.key not in made:
        return OwnerSpec(root.key, root.path, root.source, True, declared_by=root.place)
    spec = read_kustomization(made[root.key])
    return spec._replace(path=root.path) if has_variable(spec.path) else spec


def _below(data: Any, keys: Keys) -> Any:
    """The value at these keys, which may lead into a string that holds YAML."""
    for key in keys:
        if isinstance(data, str):
            data = next(iter(parse(data.encode(errors="replace")).documents), None)
        data = mapping(data).get(str(key))
    return data


def _manifest(spec: Any, namespace: str, layers: list[tuple[Any, Place]]) -> Resource:
    data = _object(f"{OPERATOR_GROUP}/v1", "FluxInstance", "flux", namespace, mapping(spec))
    return Resource.of(data, layers[-1][1], edits=(Trace(_traced, layers),))


def _traced(layers: list[tuple[Any, Place]], keys: Keys) -> Place:
    below = keys[1:] if keys[0] == "spec" else ()
    places = (place for values, place in reversed(layers) if below and below[0] in mapping(values))
    return next(places, layers[-1][1]).at(*below)


def _instance(snapshot: Snapshot, manifest: Resource, holder: Key | None) -> Instance | None:
    components = dig(manifest.data, "spec", "components")
    if has_variable(str(components)):
        manifest = manifest.setting(("spec", "components"), list(_COMPONENTS), None)
    written = sequence(manifest.data, "spec", "kustomize", "patches")
    places = [manifest.place_of("spec", each) for each in ("sync", "components", "kustomize")]

    def make() -> tuple[dict[Key, Declared], frozenset[Key]]:
        patches = read_patches(written, manifest.place_of("spec", "kustomize", "patches"))
        objects, changed = {}, set()
        for plain in _made(manifest):
            result = plain if isinstance(patches, Failure) else patched(snapshot, plain, patches)
            if result:
                item = declare(result, "")
                objects[item.key] = item
                changed |= {item.key} if result.data != plain.data else set()
        return objects, frozenset(changed)

    made = snapshot.remember((_instance, repr(manifest.data), *places), make)
    return Instance(declare(manifest, ""), holder, *made)


def _made(manifest: Resource) -> Iterator[Resource]:
    """The objects before patches, with only the fields that bear on pruning."""
    spec, namespace = mapping(manifest.data, "spec"), manifest.namespace or "flux-system"

    def at(data: dict[str, Any], *keys: str) -> Resource:
        place = manifest.place_of("spec", *keys)
        if common := mapping(spec, "commonMetadata"):
            data["metadata"] |= common
        return Resource.of(data, place, edits=(lambda _: place,))

    for component in sequence(spec, "components") or _DEFAULT_COMPONENTS:
        group, kinds = _COMPONENTS.get(str(component), ("", ""))
        for kind, plural in (each.split(":") for each in kinds.split()):
            defined = {"group": group, "names": {"kind": kind}, "scope": "Namespaced"}
            api, name = "apiextensions.k8s.io/v1", f"{plural}.{group}"
            yield at(_object(api, "CustomResourceDefinition", name, "", defined), "components")
    sync = mapping(spec, "sync")
    if not (text(sync, "url") or text(sync, "path")):
        return
    kind, name = text(sync, "kind") or "GitRepository", text(sync, "name") or namespace
    reference = {"name" if kind == "GitRepository" else "tag": text(sync, "ref")}
    source = {"interval": "1m", "url": text(sync, "url"), "ref": reference}
    if kind == "Bucket":
        source = {"interval": "1m", "endpoint": text(sync, "url"), "bucketName": text(sync, "ref")}
    yield at(_object(f"{SOURCE_GROUP}/v1", kind, name, namespace, source), "sync")
    root = {"interval": "10m0s", "path": text(sync, "path"), "prune": True}
    root["sourceRef"] = {"kind": kind, "name": name}
    yield at(_object(f"{KUSTOMIZE_GROUP}/v1", "Kustomization", name, namespace, root), "sync")


def _object(api: str, kind: str, name: str, namespace: str, spec: Any) -> dict[str, Any]:
    metadata = {"name": name, "namespace": namespace} if namespace else {"name": name}
    return {"apiVersion": api, "kind": kind, "metadata": metadata, "spec": spec}
