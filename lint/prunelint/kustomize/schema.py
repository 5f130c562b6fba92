"""What kustomize knows of Kubernetes' own kinds. Its built-in schema is that of Kubernetes 1.21."""

from __future__ import annotations

from typing import Any, NamedTuple

from prunelint.manifests.scopes import is_cluster_scoped

_OLDEST = (
    "v1 apps/v1 autoscaling/v1 autoscaling/v2beta1 autoscaling/v2beta2 batch/v1 batch/v1beta1 "
    "extensions/v1beta1 flowcontrol.apiserver.k8s.io/v1beta1 policy/v1 policy/v1beta1"
)
_GROUPS = (
    "admissionregistration apiextensions apiregistration certificates coordination discovery "
    "events networking node rbac.authorization scheduling storage"
)
_API_VERSIONS = frozenset(_OLDEST.split()).union(
    f"{group}.k8s.io/{version}" for group in _GROUPS.split() for version in ("v1", "v1beta1")
)
_ENDS_OF_NEWER_KINDS = (
    "AdmissionPolicy",
    "AdmissionPolicyBinding",
    "AttributesClass",
    "CIDR",
    "IPAddress",
    "TrustBundle",
)


class Merged(NamedTuple):
    """A list that a patch merges into. Any other list is replaced whole."""

    keys: tuple[str, ...]
    """The merge keys that identify an item. A list of scalars has none."""
    item: Any = None


def is_known_as_cluster_scoped(api_version: str, kind: str) -> bool:
    """Whether kustomize's schema has the kind as cluster-scoped. It lacks newer kinds."""
    group = api_version.rpartition("/")[0]
    return (
        api_version in _API_VERSIONS
        and is_cluster_scoped(group, kind)
        and group != "extensions"
        and not kind.endswith(_ENDS_OF_NEWER_KINDS)
    )


_BY_NAME = Merged(("name",))
_METADATA = {"metadata": {"finalizers": Merged(()), "ownerReferences": Merged(("uid",))}}
_CONTAINERS = Merged(
    ("name",),
    {
        "env": _BY_NAME,
        "ports": Merged(("containerPort", "protocol")),
        "volumeDevices": Merged(("devicePath",)),
        "volumeMounts": Merged(("mountPath",)),
    },
)
_POD = {
    **_METADATA,
    "spec": {
        "containers": _CONTAINERS,
        "ephemeralContainers": _CONTAINERS,
        "hostAliases": Merged(("ip",)),
        "imagePullSecrets": _BY_NAME,
        "initContainers": _CONTAINERS,
        "topologySpreadConstraints": Merged(("topologyKey", "whenUnsatisfiable")),
        "volumes": _BY_NAME,
    },
}
_WORKLOAD = {**_METADATA, "spec": {"template": _POD}}
_WEBHOOKS = {**_METADATA, "webhooks": _BY_NAME}
_CRON_JOB = {**_METADATA, "spec": {"jobTemplate": _WORKLOAD}}
_MERGED_LISTS: dict[tuple[str, str], dict[str, Any]] = {
    ("v1", "Pod"): _POD,
    ("v1", "PodTemplate"): {**_METADATA, "template": _POD},
    ("v1", "ReplicationController"): _WORKLOAD,
    ("v1", "Service"): {**_METADATA, "spec": {"ports": Merged(("port", "protocol"))}},
    ("v1", "ServiceAccount"): {**_METADATA, "secrets": _BY_NAME},
    ("apps/v1", "DaemonSet"): _WORKLOAD,
    ("apps/v1", "Deployment"): _WORKLOAD,
    ("apps/v1", "ReplicaSet"): _WORKLOAD,
    ("apps/v1", "StatefulSet"): _WORKLOAD,
    ("batch/v1", "Job"): _WORKLOAD,
    ("batch/v1", "CronJob"): _CRON_JOB,
    ("batch/v1beta1", "CronJob"): _CRON_JOB,
    **{
        (f"admissionregistration.k8s.io/{version}", f"{kind}WebhookConfiguration"): _WEBHOOKS
        for version in ("v1", "v1beta1")
        for kind in ("Mutating", "Validating")
    },
}


def merged_lists(api_version: str, kind: str) -> dict[str, Any] | None:
    """The lists of a kind that patches merge into, as nested mappings in the object's shape.

    None if kustomize has no schema for the API version.
    """
    return _MERGED_LISTS.get(
        (api_version, kind), _METADATA if api_version in _API_VERSIONS else None
    )
