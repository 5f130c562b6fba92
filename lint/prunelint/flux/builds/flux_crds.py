"""What Flux's own CRDs demand of a `spec`, as far as people trip over it. As of Flux 2.9.

A shape is `str`, `bool`, a Pattern, a Choice, Fields, `[shape]` for a list, or `{str: shape}` for a
mapping. A field that is not named here is not checked, unless its object `is_whole`.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from prunelint.model.objects import HELM_GROUP, KUSTOMIZE_GROUP, SOURCE_GROUP
from prunelint.model.versions import Version


class Pattern(NamedTuple):
    """A string of a certain form."""

    expression: str
    description: str


class Choice(NamedTuple):
    """An enum: each value, with the first Flux release that accepts it."""

    since: Mapping[str, Version]


class Fields(NamedTuple):
    """An object. `one_of` names two fields of which it must have exactly one."""

    shapes: Mapping[str, Any]
    required: tuple[str, ...] = ()
    one_of: tuple[str, ...] = ()
    is_whole: bool = False
    """Whether `shapes` names every field, so that any other is refused."""


def _choice(values: str, **later: Version) -> Choice:
    return Choice({**dict.fromkeys(values.split(), (0, 0, 0)), **later})


def _fields(required: str = "", one_of: str = "", **shapes: Any) -> Fields:
    return Fields(shapes, tuple(required.split()), tuple(one_of.split()))


def _whole(fields: Fields, others: str) -> Fields:
    """The object with the names of all its other fields, whose values are not checked."""
    shapes = {**dict.fromkeys(others.split()), **fields.shapes}
    return fields._replace(shapes=shapes, is_whole=True)


def _url(*schemes: str) -> Pattern:
    starts = " or ".join(f"{scheme}://" for scheme in schemes)
    return Pattern(f"({'|'.join(schemes)})://.*", f"a URL that starts with {starts}")


_DURATION = Pattern(r"([0-9]+(\.[0-9]+)?(ms|s|m|h))+", "a duration in h, m, s or ms, such as 10m")
_SHORT_DURATION = Pattern(r"([0-9]+(\.[0-9]+)?(ms|s|m))+", "a duration in m, s or ms, such as 60s")
_NAMED = _fields("name", name=str, namespace=str)
_PATCHES = [_fields("patch", patch=str)]
_IMAGES = [_fields("name", name=str, newTag=str)]
_CLOUD = _choice("generic aws azure gcp")
_CONFIG = _choice("ConfigMap Secret")
_CRDS = _choice("Skip Create CreateReplace")
_STRATEGY = _fields("name", name=_choice("RemediateOnFailure RetryOnFailure"))

# A missing `interval` is refused too, but is let pass: see docs/builds.md.
_SOURCE: dict[str, Any] = {
    "interval": _DURATION,
    "timeout": _SHORT_DURATION,
    "suspend": bool,
    "secretRef": _NAMED,
}
_APPLIER: dict[str, Any] = {
    "interval": _DURATION,
    "timeout": _DURATION,
    "suspend": bool,
    "targetNamespace": str,
    "dependsOn": [_NAMED],
    "kubeConfig": _fields(one_of="secretRef configMapRef", secretRef=_NAMED, configMapRef=_NAMED),
    "commonMetadata": _fields(labels={str: str}, annotations={str: str}),
    "healthCheckExprs": [_fields("apiVersion current")],
}
_CHART = _fields(
    "chart sourceRef",
    chart=str,
    version=str,
    interval=_DURATION,
    reconcileStrategy=_choice("ChartVersion Revision"),
    valuesFiles=[str],
    sourceRef=_fields("kind name", kind=_choice("HelmRepository GitRepository Bucket"), name=str),
)
_RELEASE = _fields(
    one_of="chart chartRef",
    chart=_fields("spec", spec=_CHART),
    chartRef=_fields(
        "kind name", kind=_choice("OCIRepository HelmChart", ExternalArtifact=(2, 7, 0)), name=str
    ),
    driftDetection=_fields(mode=_choice("enabled warn disabled"), ignore=[_fields("paths")]),
    install=_fields(crds=_CRDS, timeout=_DURATION, createNamespace=bool, strategy=_STRATEGY),
    upgrade=_fields(
        crds=_CRDS,
        timeout=_DURATION,
        strategy=_STRATEGY,
        remediation=_fields(strategy=_choice("rollback uninstall")),
    ),
    uninstall=_fields(deletionPropagation=_choice("background foreground orphan")),
    valuesFrom=[_fields("kind name", kind=_CONFIG, name=str, optional=bool)],
    postRenderers=[_fields(kustomize=_fields(patches=_PATCHES, images=_IMAGES))],
    **_APPLIER,
)
_KUSTOMIZATION = _fields(
    path=str,
    wait=bool,
    force=bool,
    retryInterval=_DURATION,
    sourceRef=_fields(
        "kind name",
        kind=_choice("GitRepository OCIRepository Bucket", ExternalArtifact=(2, 7, 0)),
        name=str,
    ),
    deletionPolicy=_choice("MirrorPrune Delete Orphan", WaitForTermination=(2, 6, 0)),
    decryption=_fields("provider", provider=_choice("sops"), secretRef=_NAMED),
    healthChecks=[_fields("kind name")],
    components=[str],
    patches=_PATCHES,
    images=_IMAGES,
    postBuild=_fields(
        substitute={str: str},
        substituteFrom=[_fields("kind name", kind=_CONFIG, name=str, optional=bool)],
    ),
    **_APPLIER,
)

SPECS: Mapping[tuple[str, str], Fields] = {
    (f"{KUSTOMIZE_GROUP}/v1", "Kustomization"): _whole(
        _KUSTOMIZATION,
        "buildMetadata ignore ignoreMissingComponents namePrefix nameSuffix prune "
        "serviceAccountName",
    ),
    (f"{HELM_GROUP}/v2", "HelmRelease"): _whole(
        _RELEASE,
        "maxHistory persistentClient postRenderStrategy releaseName rollback serviceAccountName "
        "storageNamespace test values waitStrategy",
    ),
    (f"{HELM_GROUP}/v2beta2", "HelmRelease"): _fields(one_of="chart chartRef"),
    (f"{SOURCE_GROUP}/v1", "HelmChart"): _CHART,
    (f"{SOURCE_GROUP}/v1", "GitRepository"): _fields(
        "url",
        url=_url("http", "https", "ssh"),
        provider=_choice("generic", azure=(2, 4, 0), github=(2, 5, 0), aws=(2, 9, 0)),
        ref=_fields(branch=str, tag=str, semver=str, name=str, commit=str),
        ignore=str,
        include=[_fields("repository", repository=_NAMED)],
        sparseCheckout=[str],
        **_SOURCE,
    ),
    (f"{SOURCE_GROUP}/v1", "OCIRepository"): _fields(
        "url",
        url=_url("oci"),
        provider=_CLOUD,
        ref=_fields(tag=str, semver=str, digest=str),
        layerSelector=_fields(operation=_choice("extract copy")),
        **_SOURCE,
    ),
    (f"{SOURCE_GROUP}/v1", "HelmRepository"): _fields(
        "url", url=_url("http", "https", "oci"), type=_choice("default oci"), **_SOURCE
    ),
    (f"{SOURCE_GROUP}/v1", "Bucket"): _fields("bucketName endpoint", provider=_CLOUD, **_SOURCE),
}
"""The shape of `spec`, by API version and kind."""
