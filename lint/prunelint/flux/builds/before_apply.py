"""Turns the output of a build into the objects that Flux applies."""

from __future__ import annotations

from collections.abc import Iterator

from prunelint.kustomize.build import Build
from prunelint.kustomize.failures import Failure, Gap
from prunelint.kustomize.resource import Resource
from prunelint.manifests.fields import dig, mapping, sequence, text

_DECRYPT = ("metadata", "annotations", "kustomize.toolkit.fluxcd.io/decrypt")


def as_applied(built: Build, kustomization: Resource | None) -> Build:
    """The build with lists flattened, nameless objects dropped and `commonMetadata` set.

    It fails if a Secret is encrypted and the Kustomization has no `spec.decryption`.
    """
    objects, gaps = [], list(built.gaps)
    for resource in _objects(built.resources):
        if resource.kind.startswith("ENC[") or resource.name.startswith("ENC["):
            path = resource.origin.path
            message = f"{path}: the kind or the name of an object is encrypted"
            gaps.append(Gap("encrypted-input", path, message, resource.origin._replace(line=1)))
        else:
            objects.append(resource)
    is_unreliable = any(gap.affects_others for gap in gaps)
    if built.failure and not is_unreliable:
        return Build(failure=built.failure, gaps=tuple(gaps))
    refusal = None if is_unreliable else next(_undecrypted(objects, kustomization), None)
    return Build(_with_common_metadata(objects, kustomization), refusal, tuple(gaps))


def _objects(resources: tuple[Resource, ...]) -> Iterator[Resource]:
    """The objects, with lists flattened. Flux silently drops any whose name is not a string."""
    for resource in resources:
        if isinstance(resource.data.get("items"), list):
            for index, item in enumerate(sequence(resource.data, "items")):
                if text(item, "metadata", "name"):
                    yield Resource.of(item, resource.place_of("items", index))
        elif (
            resource.name
            and isinstance(dig(resource.data, "metadata", "name"), str)
            and (resource.group, resource.kind) != ("kustomize.config.k8s.io", "Kustomization")
        ):
            yield resource


def _undecrypted(objects: list[Resource], kustomization: Resource | None) -> Iterator[Failure]:
    """Failures for SOPS Secrets without `spec.decryption`. An undeclared root may have a key."""
    if kustomization is None or dig(kustomization.data, "spec", "decryption"):
        return
    for resource in objects:
        is_encrypted = "sops" in resource.data and resource.kind == "Secret" and not resource.group
        # Only an encrypted `data` is refused. `stringData` is applied as it stands.
        is_refused = is_encrypted and mapping(resource.data, "data")
        if is_refused and text(resource.data, *_DECRYPT).lower() != "disabled":
            message = (
                f"{resource.origin.path}: {resource.label} is encrypted, "
                f"but {kustomization.label} has no `spec.decryption`"
            )
            yield Failure("undecrypted-secret", message, resource.place_of("sops"))


def _with_common_metadata(
    objects: list[Resource], kustomization: Resource | None
) -> tuple[Resource, ...]:
    if kustomization is None:
        return tuple(objects)
    common = mapping(kustomization.data, "spec", "commonMetadata")
    for part in ("labels", "annotations"):
        for key in mapping(common, part):
            value = text(common, part, key)
            place = kustomization.place_of("spec", "commonMetadata", part, key)
            objects = [each.setting(("metadata", part, key), value, place) for each in objects]
    return tuple(objects)
