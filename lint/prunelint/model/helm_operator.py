"""The HelmReleases of Flux v1's Helm Operator."""

from __future__ import annotations

from prunelint.manifests.fields import text
from prunelint.model.helm_release import ReleaseId
from prunelint.model.kinds import spec_of
from prunelint.model.objects import Declared

_KINDS = (("HelmRelease", "helm.fluxcd.io"), ("HelmRelease", "flux.weave.works"))


def operator_release(declared: Declared | None) -> ReleaseId | None:
    """The release that the Helm Operator installs for an object, if it is such a HelmRelease."""
    if declared is None or declared.resource is None or declared.key.kind not in _KINDS:
        return None
    spec, namespace = spec_of(declared), declared.id.namespace
    target = text(spec, "targetNamespace") or namespace
    default_name = "-".join([*dict.fromkeys([namespace, target]), declared.id.name])
    return ReleaseId("", text(spec, "releaseName") or default_name, target, target)
