"""What a chart is told about the cluster: its version, and the APIs that it serves."""

from __future__ import annotations

from prunelint.charts.renderer import Capabilities
from prunelint.model import versions
from prunelint.model.state import State

# Helm knows these groups offline, but not the kinds in them, which charts ask for.
_BUILT_IN = {
    "v1": "ConfigMap Namespace PersistentVolumeClaim Secret Service ServiceAccount",
    "apiextensions.k8s.io/v1": "CustomResourceDefinition",
    "apps/v1": "DaemonSet Deployment StatefulSet",
    "autoscaling/v2": "HorizontalPodAutoscaler",
    "batch/v1": "CronJob Job",
    "networking.k8s.io/v1": "Ingress IngressClass NetworkPolicy",
    "policy/v1": "PodDisruptionBudget",
    "rbac.authorization.k8s.io/v1": "ClusterRole ClusterRoleBinding Role RoleBinding",
    "scheduling.k8s.io/v1": "PriorityClass",
    "storage.k8s.io/v1": "CSIDriver StorageClass",
}


def capabilities(base: State, *others: State) -> Capabilities:
    """What charts are told at both ends of a change, from the APIs that either defines or uses."""
    apis = {f"{api}/{kind}" for api, kinds in _BUILT_IN.items() for kind in kinds.split()}
    for state in (base, *others):
        apis.update(f"{api}/{kind}" for api, kinds in state.served.items() for kind in kinds)
        for owner in state.owners.values():
            apis.update(map("/".join, owner.inventory.apis))
        for (_, (kind, group)), definition in state.definitions.items():
            apis.update(f"{group}/{version}/{kind}" for version in definition.served)
    return Capabilities(
        base.kubernetes.stated or "",
        frozenset(apis),
        base.flux.has(versions.HOOKS_ARE_POST_RENDERED),
    )
