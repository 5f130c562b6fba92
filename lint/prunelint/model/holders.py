"""The kinds whose deletion destroys more than Git shows: data, or other objects that they own.

Each row has its evidence, which reports quote. The first row that matches a kind decides.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from prunelint.manifests.fields import dig, mapping, sequence, text
from prunelint.model import owned
from prunelint.model.apis import is_built_in
from prunelint.model.objects import Declared

Switch = Callable[[Any], bool]
"""Whether a manifest lets its deletion destroy the data."""


class Holder(NamedTuple):
    """A row of the table: some kinds, and what their deletion does."""

    group: str
    """The API group, or a domain that it is under."""
    kinds: str
    evidence: str
    """What the deletion destroys, as a sentence. Empty for a kind that holds no data."""
    destroys: Switch = lambda _: True
    to_keep: str = ""
    """The setting with which the data outlives the object."""
    owns: Callable[[Declared], owned.Owned] | None = None
    cleans_up: bool = False
    """Whether its finalizer needs the objects that it names."""


def _when(path: str, *values: str) -> Switch:
    return lambda data: text(data, "spec", *path.split(".")).lower() in values


def _unless(path: str, *values: str) -> Switch:
    return lambda data: not _when(path, *values)(data)


def _stores(field: str, keeper: str) -> Switch:
    return lambda data: bool(dig(data, "spec", *field.split("."))) and _unless(keeper, "true")(data)


def _deletes_claims(data: Any) -> bool:
    policy = _when("persistentVolumeClaimRetentionPolicy.whenDeleted", "delete")
    return policy(data) and bool(sequence(data, "spec", "volumeClaimTemplates"))


def _has_claim_finalizer(data: Any) -> bool:
    return any(str(each).endswith("-pvc") for each in sequence(data, "metadata", "finalizers"))


def _is_not_orphaned(data: Any) -> bool:
    actions = dig(data, "spec", "managementPolicies")
    is_managed = not isinstance(actions, list) or "*" in actions or "Delete" in actions
    return is_managed and _unless("deletionPolicy", "orphan", "retain")(data)


def _is_not_detached(data: Any) -> bool:
    policy = text(data, "metadata", "annotations", "serviceoperator.azure.com/reconcile-policy")
    return policy not in ("skip", "detach-on-delete")


def _has_claims(data: Any) -> bool:
    """Whether Strimzi keeps the object's data in claims that it deletes."""
    parts = (dig(data, "spec", *part, "storage") for part in ((), ("kafka",), ("zookeeper",)))
    volumes = (each for part in parts for each in (part, *sequence(part, "volumes")))
    return any(dig(volume, "deleteClaim") is True for volume in volumes)


_CLAIMS = "Its operator deletes its volumes with it."
_POOL = "Rook deletes its pools, with all that is stored in them."
_ORPHAN = "deletionPolicy: Orphan"

# fmt: off
_TABLE = (
    Holder("", "Namespace", "Kubernetes deletes all that a Namespace holds.",
           owns=owned.by_namespace),
    Holder("apiextensions.k8s.io", "CustomResourceDefinition",
           "Kubernetes deletes every object of a CRD's kind.", owns=owned.by_definition),
    Holder("", "PersistentVolumeClaim",
           "Unless its reclaim policy is Retain, a volume's data is lost."),
    Holder("", "PersistentVolume", "Unless its reclaim policy is Retain, a volume's data is lost.",
           _unless("persistentVolumeReclaimPolicy", "retain"),
           "persistentVolumeReclaimPolicy: Retain"),
    Holder("apps", "StatefulSet", "With `whenDeleted: Delete`, its claims are deleted with it.",
           _deletes_claims, "persistentVolumeClaimRetentionPolicy.whenDeleted: Retain"),

    Holder("postgresql.cnpg.io", "Cluster", "A CloudNativePG Cluster owns its volumes."),
    Holder("postgresql.cnpg.io", "Database", "CloudNativePG drops the database.",
           _when("databaseReclaimPolicy", "delete"), "databaseReclaimPolicy: retain"),
    Holder("acid.zalan.do", "postgresql", _CLAIMS),
    Holder("postgres-operator.crunchydata.com", "PostgresCluster",
           "A PostgresCluster owns its volumes, those of its backups too."),
    Holder("percona.com",
           "PerconaXtraDBCluster PerconaServerMongoDB PerconaServerMySQL PerconaPGCluster",
           "Its `delete-...-pvc` finalizer deletes its volumes.", _has_claim_finalizer),
    Holder("mariadb.com", "Database", "The MariaDB operator drops the database.",
           _unless("cleanupPolicy", "skip"), "cleanupPolicy: Skip"),
    Holder("mariadb.mmontes.io", "Database", "The MariaDB operator drops the database."),
    Holder("mariadb.com", "MariaDB", "Its databases stop, and its volumes may go with it.",
           _unless("storage.pvcRetentionPolicy.whenDeleted", "retain")),
    Holder("kafka.strimzi.io", "Kafka KafkaNodePool",
           "With `deleteClaim: true`, Strimzi deletes its volumes.", _has_claims,
           "deleteClaim: false"),
    Holder("kafka.strimzi.io", "KafkaTopic", "Strimzi deletes the topic and its messages.",
           lambda data: text(data, "metadata", "annotations", "strimzi.io/managed") != "false"),
    Holder("rabbitmq.com", "RabbitmqCluster", "A RabbitmqCluster owns its volumes."),
    Holder("rabbitmq.com", "Queue Vhost", "The operator deletes it in RabbitMQ, with its messages.",
           _unless("deletionPolicy", "retain"), "deletionPolicy: retain"),
    Holder("elasticsearch.k8s.elastic.co", "Elasticsearch", _CLAIMS,
           _unless("volumeClaimDeletePolicy", "deleteonscaledownonly"),
           "volumeClaimDeletePolicy: DeleteOnScaledownOnly"),
    Holder("redis.opstreelabs.in", "Redis RedisCluster RedisReplication", _CLAIMS,
           _stores("storage", "storage.keepAfterDelete"), "storage.keepAfterDelete: true"),
    Holder("databases.spotahome.com", "RedisFailover", _CLAIMS,
           _stores("redis.storage.persistentVolumeClaim", "redis.storage.keepAfterDeletion"),
           "redis.storage.keepAfterDeletion: true"),
    Holder("app.redislabs.com", "RedisEnterpriseCluster RedisEnterpriseDatabase",
           "The Redis Enterprise operator deletes its data."),

    Holder("ceph.rook.io", "CephCluster", "Every volume and bucket in Ceph depends on it."),
    Holder("ceph.rook.io", "CephBlockPool", _POOL),
    Holder("ceph.rook.io", "CephFilesystem", "Rook deletes the filesystem.",
           _unless("preserveFilesystemOnDelete", "true"), "preserveFilesystemOnDelete: true"),
    Holder("ceph.rook.io", "CephObjectStore", _POOL,
           _unless("preservePoolsOnDelete", "true"), "preservePoolsOnDelete: true"),
    Holder("objectbucket.io", "ObjectBucketClaim",
           "Unless its class has the reclaim policy Retain, the bucket is deleted."),
    Holder("longhorn.io", "Volume", "Longhorn deletes the volume's replicas."),
    Holder("longhorn.io", "Backup BackupVolume", "Longhorn deletes it from the backup store."),
    Holder("minio.min.io", "Tenant", "Its buckets go offline, and its volumes may go with it."),

    Holder("apiextensions.crossplane.io", "CompositeResourceDefinition",
           "It owns its CRDs, so every composite and claim goes, with what they provision.",
           owns=owned.by_composite_definition),
    Holder("pkg.crossplane.io", "Provider",
           "A Provider owns its CRDs, so every object of their kinds goes.",
           owns=owned.by_provider),
    Holder("pkg.crossplane.io", "Configuration",
           "A Configuration owns its definitions, so every composite and claim of theirs goes."),
    Holder("infra.contrib.fluxcd.io", "Terraform", "Its controller runs `destroy`.",
           _when("destroyResourcesOnDeletion", "true"), "destroyResourcesOnDeletion: false",
           cleans_up=True),
    Holder("app.terraform.io", "Module", "Its operator starts a destroy run.",
           lambda data: _when("destroyOnDeletion", "true")(data)
           or _when("deletionPolicy", "destroy")(data)),
    Holder("app.terraform.io", "Workspace", "Its operator deletes the workspace and its state.",
           _when("deletionPolicy", "destroy", "force"), "deletionPolicy: retain"),
    Holder("resources.azure.com", "ResourceGroup",
           "Azure Service Operator deletes the resource group, with all that is in it.",
           _is_not_detached),
    Holder("azure.com", "StorageAccount FlexibleServer FlexibleServersDatabase Database",
           "Azure Service Operator deletes it in Azure.", _is_not_detached),
    Holder("cluster.x-k8s.io", "Cluster",
           "Cluster API deletes the workload cluster, with its machines.", owns=owned.by_cluster,
           cleans_up=True),
    Holder("install.istio.io", "IstioOperator", "", cleans_up=True),

    Holder("bitnami.com", "SealedSecret", "", owns=owned.by_sealed_secret),
    Holder("external-secrets.io", "ExternalSecret", "", owns=owned.by_external_secret),
)
# fmt: on

_MANAGED = Holder(
    "", "", "Crossplane deletes the external resource that it manages.", _is_not_orphaned, _ORPHAN
)
_BY_NAME = Holder("", "", "Going by its kind's name, it holds data.", _is_not_orphaned)


def holder_of(item: Declared) -> Holder | None:
    """The row for an object's kind, whatever the object's own switch says."""
    kind, group = item.key.kind
    if row := _row(kind, group):
        return row
    if is_built_in(group) or group.endswith(".fluxcd.io"):
        return None
    if item.resource and "forProvider" in mapping(item.resource.data, "spec"):
        return _MANAGED
    return _BY_NAME if kind.endswith(("Bucket", "Database", "Volume")) else None


def data_lost_with(item: Declared) -> str:
    """The evidence that deleting the object destroys data, or "".

    An object that is known only from the cluster is taken to have no switch that spares it.
    """
    row = holder_of(item)
    if row is None or item.resource is None:
        return row.evidence if row and row.kinds != "StatefulSet" else ""
    return row.evidence if row.destroys(item.resource.data) else ""


def owned_by(item: Declared) -> owned.Owned | None:
    """What is deleted with the object, whatever Flux's markers say. None for most kinds."""
    row = _row(*item.key.kind)
    return row.owns(item) if row and row.owns else None


def cleans_up(item: Declared) -> bool:
    """Whether the object has a finalizer that needs its operator, and what the object names."""
    row = _row(*item.key.kind)
    return bool(row and row.cleans_up and item.resource and row.destroys(item.resource.data))


@lru_cache(maxsize=4096)
def _row(kind: str, group: str) -> Holder | None:
    for row in _TABLE:
        is_in_group = group == row.group or (row.group and group.endswith(f".{row.group}"))
        if is_in_group and kind in row.kinds.split():
            return row
    return None
