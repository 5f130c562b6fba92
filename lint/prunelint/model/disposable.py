"""What is known to hold nothing, so that advice may offer a command that deletes it."""

from __future__ import annotations

import re
from typing import Any

from prunelint.manifests.fields import mapping, text
from prunelint.model.kinds import spec_of
from prunelint.model.objects import SOURCE_GROUP, Declared, Key

# Applying the manifest again restores all that such an object was. A Secret is not here, since a
# controller may have filled it, nor a StatefulSet, which may take its claims with it.
_HOLD_NOTHING = {
    "": "ConfigMap Endpoints LimitRange ResourceQuota Service ServiceAccount",
    "admissionregistration.k8s.io": "MutatingWebhookConfiguration ValidatingWebhookConfiguration "
    "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding",
    "apps": "DaemonSet Deployment ReplicaSet",
    "autoscaling": "HorizontalPodAutoscaler",
    "autoscaling.k8s.io": "VerticalPodAutoscaler",
    "batch": "CronJob Job",
    "cilium.io": "CiliumClusterwideNetworkPolicy CiliumNetworkPolicy",
    "discovery.k8s.io": "EndpointSlice",
    "extensions": "DaemonSet Deployment Ingress NetworkPolicy PodSecurityPolicy ReplicaSet",
    "gateway.networking.k8s.io": "GRPCRoute HTTPRoute ReferenceGrant TCPRoute TLSRoute UDPRoute",
    "image.toolkit.fluxcd.io": "ImagePolicy ImageRepository ImageUpdateAutomation",
    "monitoring.coreos.com": "AlertmanagerConfig PodMonitor Probe PrometheusRule ScrapeConfig "
    "ServiceMonitor",
    "networking.istio.io": "DestinationRule ServiceEntry VirtualService",
    "networking.k8s.io": "Ingress IngressClass NetworkPolicy",
    "notification.toolkit.fluxcd.io": "Alert Provider Receiver",
    "policy": "PodDisruptionBudget PodSecurityPolicy",
    "rbac.authorization.k8s.io": "ClusterRole ClusterRoleBinding Role RoleBinding",
    "scheduling.k8s.io": "PriorityClass",
    SOURCE_GROUP: "Bucket GitRepository HelmChart HelmRepository OCIRepository",
    "traefik.containo.us": "IngressRoute IngressRouteTCP IngressRouteUDP Middleware",
    "traefik.io": "IngressRoute IngressRouteTCP IngressRouteUDP Middleware",
}
_NAMED_FOR_CRDS = re.compile(
    r"crd|operator|controller|cert-manager|crossplane|istio|cilium|calico|kyverno|gatekeeper|keda"
    r"|external-secrets|prometheus-stack|traefik|metallb|velero|volsync|argo|gateway|flux"
)
_NAMED_FOR_STORAGE = re.compile(
    r"sql|postgres|cnpg|-pg\b|maria|mongo|redis|valkey|elastic|opensearch|kafka|rabbit|nats|etcd"
    r"|cassandra|clickhouse|influx|minio|ceph|longhorn|openebs|csi|vault|harbor|loki|prometheus"
    r"|database|db\b|storage|volume"
)
_TELLING_WORDS = re.compile(r"crd|operator|database|db\b|sql|postgres|storage|volume")
_SETS_CRDS = re.compile(r"(?i:^crd)|CRD|Crd")
_SETS_STORAGE = re.compile(r"(?i)persisten|storage|volumeclaim|^pvcs?$")
_MOUNTS = ("configMap", "emptyDir", "hostPath", "nfs", "secret")
_DEEPEST_VALUE = 12


def holds_nothing(key: Key) -> bool:
    """Whether the kind is on the list of those whose deletion loses nothing beyond the manifest."""
    return key.id.kind in _HOLD_NOTHING.get(key.id.group, "").split()


def release_contents(release: Declared, chart: str = "", by_policy: bool = True) -> str:
    """`CRDs` or `storage` if a HelmRelease's chart, name or values show them, or else "".

    A `crds` policy counts only with `by_policy`: a patch often gives one to every release.
    """
    spec = spec_of(release)
    own = f"{release.id.name} {text(spec, 'releaseName')}"
    chart = chart or text(spec, "chart", "name")
    # A release is often named after the product that it serves, so only its chart names a product.
    names = " ".join([chart, *_TELLING_WORDS.findall(own)]) if chart else own
    values = _keys_in_use(spec.get("values"))
    policies = {text(mapping(spec, action), "crds") for action in ("install", "upgrade")}
    if _NAMED_FOR_CRDS.search(names) or (by_policy and policies - {"", "Skip"}):
        return "CRDs"
    if any(map(_SETS_CRDS.search, values)):
        return "CRDs"
    if _NAMED_FOR_STORAGE.search(names) or any(map(_SETS_STORAGE.search, values)):
        return "storage"
    return ""


def _keys_in_use(values: Any) -> set[str]:
    """The keys at every depth, except those that are turned off."""
    found: set[str] = set()
    level = [values]
    for _ in range(_DEEPEST_VALUE):
        below = {}  # by identity, since aliases may repeat a value many times
        for value in level:
            if isinstance(value, list):
                below.update({id(item): item for item in value})
            for key, item in value.items() if isinstance(value, dict) else ():
                if not (_is_off(item) or (key == "persistence" and _only_mounts(item))):
                    found.add(str(key))
                    below[id(item)] = item
        level = list(below.values())
    return found


def _is_off(value: Any) -> bool:
    return value is False or mapping(value).get("enabled") is False


def _only_mounts(value: Any) -> bool:
    """Whether this is a mapping of volumes, none of which the release itself creates."""
    return bool(mapping(value)) and all(
        _is_off(each) or text(each, "existingClaim") or text(each, "type") in _MOUNTS
        for each in value.values()
    )
