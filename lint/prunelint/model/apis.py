"""Which versions of Flux and Kubernetes serve which API versions."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from prunelint.model.versions import ANY_FLUX, VersionRange


class Api(NamedTuple):
    """A removed Kubernetes API: the versions that serve it, and the API version to use instead."""

    served: VersionRange
    replacement: str | None


# Group, kinds, and each API version with the Flux versions that added and removed it.
_FLUX = [
    ("kustomize", "Kustomization", "v1alpha1 0.0-0.1, v1beta1 0.1-2.7, v1beta2 0.18-2.8, v1 2.0-"),
    ("helm", "HelmRelease", "v2alpha1 0.0-0.1, v2beta1 0.1-2.7, v2beta2 2.2-2.8, v2 2.3-"),
    ("source", "GitRepository", "v1alpha1 0.0-0.1, v1beta1 0.1-2.7, v1beta2 0.28-2.8, v1 2.0-"),
    (
        "source",
        "HelmRepository HelmChart",
        "v1alpha1 0.0-0.1, v1beta1 0.1-2.7, v1beta2 0.28-2.8, v1 2.3-",
    ),
    ("source", "Bucket", "v1beta1 0.1-2.7, v1beta2 0.28-2.8, v1 2.4-"),
    ("source", "OCIRepository", "v1beta2 0.32-2.8, v1 2.6-"),
    ("source", "ExternalArtifact", "v1 2.7-"),
    (
        "notification",
        "Alert Provider",
        "v1alpha1 0.0-0.1, v1beta1 0.1-2.7, v1beta2 0.38-2.9, v1beta3 2.2-",
    ),
    ("notification", "Receiver", "v1alpha1 0.0-0.1, v1beta1 0.1-2.7, v1beta2 0.38-2.9, v1 2.0-"),
    (
        "image",
        "ImageRepository ImagePolicy",
        "v1alpha1 0.5-0.37, v1alpha2 0.13-0.37, v1beta1 0.16-2.7, v1beta2 0.40-2.9, v1 2.7-",
    ),
    (
        "image",
        "ImageUpdateAutomation",
        "v1alpha1 0.5-0.37, v1alpha2 0.13-0.37, v1beta1 0.16-2.7, v1beta2 2.3-2.9, v1 2.7-",
    ),
]

# API version, kinds, the minor version of Kubernetes 1 that removed them, and their replacement:
# a version of the same group, or a whole API version.
_KUBERNETES = [
    ("extensions/v1beta1", "Deployment DaemonSet ReplicaSet", 16, "apps/v1"),
    ("extensions/v1beta1", "NetworkPolicy", 16, "networking.k8s.io/v1"),
    ("extensions/v1beta1", "PodSecurityPolicy", 16, "policy/v1beta1"),
    ("extensions/v1beta1", "Ingress", 22, "networking.k8s.io/v1"),
    ("apps/v1beta1", "Deployment StatefulSet ControllerRevision", 16, "v1"),
    ("apps/v1beta2", "Deployment StatefulSet DaemonSet ReplicaSet ControllerRevision", 16, "v1"),
    ("networking.k8s.io/v1beta1", "Ingress IngressClass", 22, "v1"),
    ("networking.k8s.io/v1beta1", "IPAddress ServiceCIDR", 37, "v1"),
    ("admissionregistration.k8s.io/v1beta1", "MutatingWebhookConfiguration", 22, "v1"),
    ("admissionregistration.k8s.io/v1beta1", "ValidatingWebhookConfiguration", 22, "v1"),
    ("admissionregistration.k8s.io/v1beta1", "ValidatingAdmissionPolicy", 34, "v1"),
    ("admissionregistration.k8s.io/v1beta1", "ValidatingAdmissionPolicyBinding", 34, "v1"),
    ("admissionregistration.k8s.io/v1beta1", "MutatingAdmissionPolicy", 40, "v1"),
    ("admissionregistration.k8s.io/v1beta1", "MutatingAdmissionPolicyBinding", 40, "v1"),
    ("apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", 22, "v1"),
    ("apiregistration.k8s.io/v1beta1", "APIService", 22, "v1"),
    ("certificates.k8s.io/v1beta1", "CertificateSigningRequest", 22, "v1"),
    ("certificates.k8s.io/v1beta1", "ClusterTrustBundle", 40, None),
    ("coordination.k8s.io/v1beta1", "Lease", 22, "v1"),
    ("coordination.k8s.io/v1beta1", "LeaseCandidate", 39, None),
    ("rbac.authorization.k8s.io/v1beta1", "Role RoleBinding", 22, "v1"),
    ("rbac.authorization.k8s.io/v1beta1", "ClusterRole ClusterRoleBinding", 22, "v1"),
    ("scheduling.k8s.io/v1beta1", "PriorityClass", 22, "v1"),
    ("storage.k8s.io/v1beta1", "StorageClass VolumeAttachment CSINode CSIDriver", 22, "v1"),
    ("storage.k8s.io/v1beta1", "CSIStorageCapacity", 27, "v1"),
    ("storage.k8s.io/v1beta1", "VolumeAttributesClass", 37, "v1"),
    ("batch/v1beta1", "CronJob", 25, "v1"),
    ("discovery.k8s.io/v1beta1", "EndpointSlice", 25, "v1"),
    ("events.k8s.io/v1beta1", "Event", 25, "v1"),
    ("autoscaling/v2beta1", "HorizontalPodAutoscaler", 25, "v2"),
    ("autoscaling/v2beta2", "HorizontalPodAutoscaler", 26, "v2"),
    ("policy/v1beta1", "PodDisruptionBudget", 25, "v1"),
    ("policy/v1beta1", "PodSecurityPolicy", 25, None),
    ("node.k8s.io/v1beta1", "RuntimeClass", 25, "v1"),
    ("flowcontrol.apiserver.k8s.io/v1beta1", "FlowSchema PriorityLevelConfiguration", 26, "v1"),
    ("flowcontrol.apiserver.k8s.io/v1beta2", "FlowSchema PriorityLevelConfiguration", 29, "v1"),
    ("flowcontrol.apiserver.k8s.io/v1beta3", "FlowSchema PriorityLevelConfiguration", 32, "v1"),
    ("resource.k8s.io/v1beta1", "DeviceClass ResourceClaim", 38, "v1"),
    ("resource.k8s.io/v1beta1", "ResourceClaimTemplate ResourceSlice", 38, "v1"),
    ("resource.k8s.io/v1beta2", "DeviceClass ResourceClaim", 39, "v1"),
    ("resource.k8s.io/v1beta2", "ResourceClaimTemplate ResourceSlice", 39, "v1"),
]

_BUILT_IN_GROUPS = frozenset(
    ["", "apps", "autoscaling", "batch", "extensions", "policy", "rbac.authorization.k8s.io"]
) | {
    f"{name}.k8s.io"
    for name in (
        *("admissionregistration", "apiextensions", "apiregistration", "certificates"),
        *("coordination", "discovery", "events", "flowcontrol.apiserver", "networking", "node"),
        *("resource", "scheduling", "storage"),
    )
}


def _parse_span(span: str) -> VersionRange:
    since, until = ((*map(int, (end or "999.0").split(".")), 0) for end in span.split("-"))
    return VersionRange(since, until)


FLUX_APIS = {
    (f"{group}.toolkit.fluxcd.io/{entry.split()[0]}", kind): _parse_span(entry.split()[1])
    for group, kinds, versions in _FLUX
    for kind in kinds.split()
    for entry in versions.split(", ")
}

REMOVED_KUBERNETES_APIS = {
    (api_version, kind): Api(
        VersionRange(until=(1, minor, 0)),
        new if new is None or "/" in new else f"{api_version.partition('/')[0]}/{new}",
    )
    for api_version, kinds, minor, new in _KUBERNETES
    for kind in kinds.split()
}


def is_built_in(group: str) -> bool:
    """Whether an API group is part of Kubernetes itself."""
    return group in _BUILT_IN_GROUPS


def newest_flux_api(kind: str, flux: VersionRange) -> str | None:
    """The newest API version of a Flux kind that these Flux versions may serve."""
    served = [api for (api, of), span in FLUX_APIS.items() if of == kind and flux.may_have(span)]
    return served[-1] if served else None


def flux_bounds(apis_in_use: Iterable[tuple[str, str]]) -> VersionRange:
    """The Flux versions that serve all these APIs; if none does, those that serve the newest."""
    bounds = ANY_FLUX
    for api in FLUX_APIS.keys() & apis_in_use:
        bounds = bounds.within(FLUX_APIS[api])
    return bounds if bounds.since < bounds.until else VersionRange(bounds.since)
