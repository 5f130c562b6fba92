"""The field specs that kustomize has built in, by their section in a file of `configurations`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache

from prunelint.kustomize.accumulator import Accumulator
from prunelint.kustomize.fieldspecs import FieldSpec, Type

_RBAC = "rbac.authorization.k8s.io"
_ADMISSION = "admissionregistration.k8s.io"
_CONTROLLERS = ("Deployment", "ReplicaSet", "DaemonSet", "StatefulSet", "ReplicationController")
_POD_TEMPLATES = {
    **{Type(kind): "spec/template/" for kind in _CONTROLLERS},
    Type("Job", "batch"): "spec/template/",
    Type("CronJob", "batch"): "spec/jobTemplate/spec/template/",
}
_CONTAINERS = ("containers", "initContainers")


def specs_for(accumulator: Accumulator, purpose: str) -> list[FieldSpec]:
    """The field specs of a section such as `namePrefix`: built-in ones, then declared ones."""
    declared = [spec for spec in accumulator.field_specs if spec.purpose == purpose]
    return distinct([*_built_in(purpose), *declared]) if declared else _built_in(purpose)


def distinct(specs: list[FieldSpec]) -> list[FieldSpec]:
    """The specs without duplicates.

    As in kustomize, a spec that covers an earlier one is dropped, although it may cover more.
    """
    kept = []
    earlier: dict[tuple[str, Type], list[Type]] = {}
    for spec in specs:
        types = earlier.setdefault((spec.path, spec.refers_to), [])
        if not any(map(spec.type.includes, types)):
            types.append(spec.type)
            kept.append(spec)
    return kept


@cache
def _built_in(purpose: str) -> list[FieldSpec]:
    return list(_SECTIONS[purpose]()) if purpose in _SECTIONS else []


def _in_pods(*paths: str, but: str = "") -> Iterator[FieldSpec]:
    pods = {Type("Pod"): "", Type("PodTemplate"): "template/", **_POD_TEMPLATES}
    for type_, start in pods.items():
        if type_.kind not in but.split():
            yield from (FieldSpec(f"{start}spec/{path}", Type(type_.kind)) for path in paths)


def _in(kinds: str, *paths: str, group: str = "", creates: bool = False) -> Iterator[FieldSpec]:
    for kind in kinds.split():
        yield from (FieldSpec(path, Type(kind, group), creates) for path in paths)


def _namespaces() -> Iterator[FieldSpec]:
    yield from _in("Namespace", "metadata/name", creates=True)
    yield FieldSpec("spec/service/namespace", Type("APIService", "apiregistration.k8s.io"), True)
    webhook = "spec/conversion/webhook/clientConfig/service/namespace"
    yield from _in("CustomResourceDefinition", webhook, group="apiextensions.k8s.io")


def _metadata(field: str) -> Iterator[FieldSpec]:
    yield FieldSpec(f"metadata/{field}", creates=True)
    yield FieldSpec(f"spec/jobTemplate/metadata/{field}", Type("CronJob", "batch"), True)
    for type_, start in _POD_TEMPLATES.items():
        yield FieldSpec(f"{start}metadata/{field}", type_, True)


def _template_labels() -> Iterator[FieldSpec]:
    yield from _metadata("labels")
    yield FieldSpec(
        "spec/volumeClaimTemplates[]/metadata/labels", Type("StatefulSet", "apps"), True
    )


def _common_labels() -> Iterator[FieldSpec]:
    yield from _template_labels()
    for kind in ("Service", "ReplicationController"):
        yield FieldSpec("spec/selector", Type(kind, version="v1"), True)
    selector = "spec/selector/matchLabels"
    yield from _in("Deployment ReplicaSet DaemonSet", selector, creates=True)
    yield from _in("StatefulSet", selector, group="apps", creates=True)
    yield from _in("Job", selector, group="batch")
    yield from _in("CronJob", f"spec/jobTemplate/{selector}", group="batch")
    yield from _in("PodDisruptionBudget", selector, group="policy")
    terms = ["topologySpreadConstraints"]
    for affinity in ("affinity/podAffinity", "affinity/podAntiAffinity"):
        terms.append(f"{affinity}/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm")
        terms.append(f"{affinity}/requiredDuringSchedulingIgnoredDuringExecution")
    paths = [f"spec/template/spec/{term}/labelSelector/matchLabels" for term in terms]
    yield from _in("Deployment StatefulSet", *paths, group="apps")
    paths = [f"spec/{peer}podSelector/matchLabels" for peer in ("", "ingress/from/", "egress/to/")]
    yield from _in("NetworkPolicy", *paths, group="networking.k8s.io")


def _variables() -> Iterator[FieldSpec]:
    yield from (FieldSpec("metadata/labels"), FieldSpec("metadata/annotations"))
    fields = ("args", "command", "env/value", "volumeMounts/mountPath")
    paths = [f"{containers}/{field}" for containers in _CONTAINERS for field in fields]
    yield from _in_pods(*paths, but="PodTemplate ReplicationController")
    yield from _in_pods(
        "volumes/nfs/server", but="PodTemplate ReplicationController CronJob StatefulSet"
    )
    yield from _in("Deployment", "spec/template/metadata/annotations")
    yield from _in("Ingress", "spec/rules/host", "spec/tls/hosts", "spec/tls/secretName")
    yield from _in("Service", "spec/ports/port", "spec/ports/targetPort")
    yield from _in("StatefulSet", "spec/volumeClaimTemplates/spec/nfs/server")
    yield from _in("PersistentVolume", "spec/nfs/server")


def _mounted(source: str, *paths: str) -> Iterator[FieldSpec]:
    yield from _in_pods(
        *paths,
        f"volumes/projected/sources/{source}/name",
        *[f"{containers}/env/valueFrom/{source}KeyRef/name" for containers in _CONTAINERS],
        *[f"{containers}/envFrom/{source}Ref/name" for containers in _CONTAINERS],
        but="ReplicationController",
    )
    yield from _in("Role ClusterRole", "rules/resourceNames")


def _name_references() -> Iterator[FieldSpec]:
    def to(target: Type, *groups: Iterator[FieldSpec]) -> Iterator[FieldSpec]:
        return (FieldSpec(s.path, s.type, refers_to=target) for group in groups for s in group)

    def in_running_pods(path: str) -> Iterator[FieldSpec]:
        return _in_pods(path, but="PodTemplate ReplicaSet")

    nginx = r"metadata/annotations/nginx.ingress.kubernetes.io\/"
    secret_parameters = ("secretName", "adminSecretName", "userSecretName", "secretRef")
    backends = ("rules/http/paths/backend/serviceName", "rules/http/paths/backend/service/name")
    backends_by_default = ("backend/serviceName", "defaultBackend/service/name")
    webhooks = "MutatingWebhookConfiguration ValidatingWebhookConfiguration"
    bindings = "RoleBinding ClusterRoleBinding"
    yield from to(
        Type("StorageClass", "storage.k8s.io", "v1"),
        _in("PersistentVolume PersistentVolumeClaim", "spec/storageClassName"),
        _in("StatefulSet", "spec/volumeClaimTemplates/spec/storageClassName"),
    )
    yield from to(
        Type("ServiceAccount", version="v1"),
        _in(bindings, "subjects", group=_RBAC),
        in_running_pods("serviceAccountName"),
    )
    yield from to(Type("Role", _RBAC), _in("RoleBinding", "roleRef/name", group=_RBAC))
    yield from to(Type("ClusterRole", _RBAC), _in(bindings, "roleRef/name", group=_RBAC))
    yield from to(
        Type("ConfigMap", version="v1"),
        _mounted("configMap", "volumes/configMap/name"),
        _in("Ingress", f"{nginx}fastcgi-params-configmap"),
    )
    yield from to(
        Type("Secret", version="v1"),
        _mounted("secret", "volumes/secret/secretName", "imagePullSecrets/name"),
        _in("Ingress", "spec/tls/secretName", f"{nginx}auth-secret", f"{nginx}auth-tls-secret"),
        _in("Ingress", r"metadata/annotations/ingress.kubernetes.io\/auth-secret"),
        _in("ServiceAccount", "imagePullSecrets/name"),
        _in("StorageClass", *[f"parameters/{name}" for name in secret_parameters]),
        _in("PersistentVolume", "spec/azureFile/secretName"),
    )
    yield from to(
        Type("Service", version="v1"),
        _in("StatefulSet", "spec/serviceName", group="apps"),
        _in("Ingress", *[f"spec/{path}" for path in (*backends, *backends_by_default)]),
        _in("APIService", "spec/service/name", group="apiregistration.k8s.io"),
        _in(webhooks, "webhooks/clientConfig/service", group=_ADMISSION),
    )
    yield from to(
        Type("PriorityClass", "scheduling.k8s.io", "v1"), in_running_pods("priorityClassName")
    )
    yield from to(
        Type("PersistentVolume", version="v1"),
        _in("PersistentVolumeClaim", "spec/volumeName"),
        _in("ClusterRole", "rules/resourceNames"),
    )
    yield from to(
        Type("PersistentVolumeClaim", version="v1"),
        in_running_pods("volumes/persistentVolumeClaim/claimName"),
    )
    for kind in ("Deployment", "StatefulSet", "ReplicaSet", "ReplicationController"):
        yield from to(Type(kind), _in("HorizontalPodAutoscaler", "spec/scaleTargetRef/name"))
    yield from to(
        Type("ValidatingAdmissionPolicy", _ADMISSION),
        _in("ValidatingAdmissionPolicyBinding", "spec/policyName", group=_ADMISSION),
    )


_SCALED = "Deployment ReplicaSet StatefulSet ReplicationController"
_SECTIONS: dict[str, Callable[[], Iterator[FieldSpec]]] = {
    "namespace": _namespaces,
    "namePrefix": lambda: iter([FieldSpec("metadata/name")]),
    "nameSuffix": lambda: iter([FieldSpec("metadata/name")]),
    "commonLabels": _common_labels,
    "templateLabels": _template_labels,
    "commonAnnotations": lambda: _metadata("annotations"),
    "replicas": lambda: _in(_SCALED, "spec/replicas", creates=True),
    "varReference": _variables,
    "nameReference": _name_references,
}
