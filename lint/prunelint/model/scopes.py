"""Whether a kind has a namespace, where no CRD in the repository says.

kustomize stamps a namespace on every kind that it does not know, and the API server drops it again
from a cluster-scoped one. Most CRDs come from Helm charts, which are not built, so the well-known
ones are listed here.
"""

from __future__ import annotations

from functools import lru_cache

from prunelint.manifests import scopes

# By the end of the API group. Kinds that begin with "Cluster" need no entry.
_CLUSTER_SCOPED = {
    "cilium.io": """CiliumBGPAdvertisement CiliumBGPClusterConfig CiliumBGPNodeConfigOverride
        CiliumBGPPeerConfig CiliumBGPPeeringPolicy CiliumCIDRGroup CiliumClusterwideEnvoyConfig
        CiliumClusterwideNetworkPolicy CiliumEgressGatewayPolicy CiliumL2AnnouncementPolicy
        CiliumLoadBalancerIPPool CiliumPodIPPool TracingPolicy""",
    "crossplane.io": """CompositeResourceDefinition Composition Configuration ControllerConfig
        DeploymentRuntimeConfig EnvironmentConfig Function Provider ProviderConfig""",
    "upbound.io": "ProviderConfig",
    "gateway.networking.k8s.io": "GatewayClass",
    "policy.networking.k8s.io": "AdminNetworkPolicy BaselineAdminNetworkPolicy",
    "snapshot.storage.k8s.io": """VolumeSnapshotClass VolumeSnapshotContent
        VolumeGroupSnapshotClass""",
    "nfd.k8s-sigs.io": "NodeFeatureRule",
    "deviceplugin.intel.com": "GpuDevicePlugin QatDevicePlugin SgxDevicePlugin",
    "karpenter.sh": "NodePool Provisioner",
    "karpenter.k8s.aws": "AWSNodeTemplate EC2NodeClass",
    "kyverno.io": "GlobalContextEntry",
    "policies.kyverno.io": """DeletingPolicy GeneratingPolicy ImageValidatingPolicy MutatingPolicy
        ValidatingPolicy""",
    "templates.gatekeeper.sh": "ConstraintTemplate",
    "mutations.gatekeeper.sh": "Assign AssignImage AssignMetadata ModifySet",
    "projectcalico.org": """BGPConfiguration BGPPeer FelixConfiguration GlobalNetworkPolicy
        GlobalNetworkSet HostEndpoint IPPool""",
    "operator.tigera.io": "APIServer Installation",
    "trust.cert-manager.io": "Bundle",
    "tailscale.com": "Connector DNSConfig ProxyClass ProxyGroup Recorder",
    "capsule.clastix.io": "Tenant",
    "tuppr.home-operations.com": "KubernetesUpgrade TalosUpgrade",
}
_NAMESPACED_DESPITE_THE_NAME = frozenset(
    {"Cluster", "ClusterClass", "ClusterResourceSet", "ClusterResourceSetBinding"}
)
# Their "Cluster" kinds reach the whole cluster, but live in a namespace.
_NAMESPACED_GROUPS = ("logging.banzaicloud.io", "fleet.cattle.io", "logging.openshift.io")


@lru_cache(maxsize=4096)
def is_cluster_scoped(group: str, kind: str) -> bool:
    if scopes.is_cluster_scoped(group, kind) or group == "constraints.gatekeeper.sh":
        return True
    if kind.startswith("Cluster"):
        return kind not in _NAMESPACED_DESPITE_THE_NAME and group not in _NAMESPACED_GROUPS
    if group.endswith((".m.upbound.io", ".m.crossplane.io")):
        return False  # Crossplane 2 keeps its namespaced kinds in these
    return any(
        f".{group}".endswith(f".{ending}") and kind in kinds.split()
        for ending, kinds in _CLUSTER_SCOPED.items()
    )
