"""The table of immutable fields, held to a real API server."""

import copy

import pytest

from prunelint.kustomize.resource import Resource, put
from prunelint.manifests.place import Place
from prunelint.model.immutable import refused_change
from prunelint.model.inventory import declare

CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
PODS = {
    "selector": {"matchLabels": {"app": "a"}},
    "template": {
        "metadata": {"labels": {"app": "a", "tier": "b"}},
        "spec": {"containers": [{"name": "a", "image": "a"}]},
    },
}
TEMPLATES = [{"metadata": {"name": "data"}, "spec": CLAIM}]
RBAC = "rbac.authorization.k8s.io"
KINDS = {
    "PersistentVolumeClaim": ("v1", {"spec": CLAIM}),
    "Deployment": ("apps/v1", {"spec": PODS}),
    "DaemonSet": ("apps/v1", {"spec": PODS}),
    "StatefulSet": ("apps/v1", {"spec": {**PODS, "volumeClaimTemplates": TEMPLATES}}),
    "RoleBinding": (f"{RBAC}/v1", {"roleRef": {"apiGroup": RBAC, "kind": "Role", "name": "a"}}),
    "StorageClass": ("storage.k8s.io/v1", {"provisioner": "example.com/a"}),
}
SOURCE = {"apiGroup": "example.com", "kind": "Restore", "name": "a"}
SIZE = "spec.volumeClaimTemplates.0.spec.resources.requests.storage"

# The kind, a field, its value before and after (None for unset), and whether that is refused.
CHANGES = [
    ("PersistentVolumeClaim", "spec.storageClassName", "a", "b", True),
    ("PersistentVolumeClaim", "spec.storageClassName", "", "b", True),
    ("PersistentVolumeClaim", "spec.storageClassName", None, "b", False),
    ("PersistentVolumeClaim", "spec.dataSourceRef", SOURCE, {**SOURCE, "name": "b"}, True),
    ("PersistentVolumeClaim", "spec.accessModes", ["ReadWriteOnce"], ["ReadWriteMany"], True),
    ("PersistentVolumeClaim", "spec.volumeName", "a", "b", True),
    ("PersistentVolumeClaim", "spec.volumeName", None, "b", False),
    ("PersistentVolumeClaim", "spec.volumeMode", None, "Filesystem", False),
    ("PersistentVolumeClaim", "spec.volumeMode", None, "Block", True),
    ("Deployment", "spec.selector.matchLabels.tier", None, "b", True),
    ("Deployment", "spec.selector.matchExpressions", None, [], False),
    ("DaemonSet", "spec.selector.matchLabels.tier", "b", None, True),
    ("StatefulSet", SIZE, "1Gi", "2Gi", True),
    ("StatefulSet", SIZE, "1Gi", "1024Mi", False),
    ("StatefulSet", "spec.volumeClaimTemplates.0.spec.storageClassName", None, "b", True),
    ("StatefulSet", "spec.volumeClaimTemplates.0.spec.volumeMode", None, "Filesystem", False),
    ("StatefulSet", "spec.serviceName", "a", "b", True),
    ("StatefulSet", "spec.podManagementPolicy", None, "OrderedReady", False),
    ("StatefulSet", "spec.podManagementPolicy", None, "Parallel", True),
    ("RoleBinding", "roleRef.kind", "Role", "ClusterRole", True),
    ("StorageClass", "parameters.type", None, "ssd", True),
    ("StorageClass", "reclaimPolicy", None, "Delete", False),
    ("StorageClass", "reclaimPolicy", None, "Retain", True),
    ("StorageClass", "volumeBindingMode", None, "WaitForFirstConsumer", True),
]


def manifest(kind, field, value):
    api_version, body = KINDS[kind]
    metadata = {"name": "fixed"} | ({} if kind == "StorageClass" else {"namespace": "default"})
    data = {"apiVersion": api_version, "kind": kind, "metadata": metadata, **copy.deepcopy(body)}
    keys = tuple(int(key) if key.isdigit() else key for key in field.split("."))
    return data if value is None else put(data, keys, value)


@pytest.mark.parametrize(("kind", "field", "old", "new", "is_refused"), CHANGES)
def test_a_change_is_refused_where_the_server_refuses_it(server, kind, field, old, new, is_refused):
    before, after = manifest(kind, field, old), manifest(kind, field, new)
    items = (declare(Resource.of(each, Place("a.yaml", "")), "") for each in (before, after))
    assert bool(refused_change(*items)) == is_refused
    server.apply(before)
    try:
        if is_refused:
            with pytest.raises(AssertionError, match="Invalid"):
                server.apply(after)
        else:
            server.apply(after)
    finally:
        server.clear()
