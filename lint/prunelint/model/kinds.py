"""Typed records of the kinds that affect pruning: owners, sources, bindings and CRDs."""

from __future__ import annotations

import re
from enum import Enum, auto
from typing import Any, NamedTuple

from prunelint.files import clean
from prunelint.manifests.fields import dig, mapping, sequence, text
from prunelint.manifests.identity import has_variable
from prunelint.manifests.place import Place
from prunelint.model.objects import (
    KUSTOMIZATION,
    OPERATOR_GROUP,
    OWNER_NAME_LABEL,
    OWNER_NAMESPACE_LABEL,
    SOURCE_GROUP,
    Declared,
    Key,
)

SERVICE_ACCOUNT = ("ServiceAccount", "")
PAUSE_ANNOTATION = f"{OPERATOR_GROUP}/reconcile"


class OwnerKind(Enum):
    """The kinds of owner, which apply and prune objects. Each has a builder and a controller."""

    KUSTOMIZATION = auto()
    FLUX1 = auto()
    RESOURCE_SET = auto()
    FLUX_INSTANCE = auto()
    """It is an owner only in the plan of a change that makes it prune."""
    HELM_RELEASE = auto()
    """It is an owner only where its objects were asked for, by `--charts` or `--live`."""

    @property
    def is_of_the_operator(self) -> bool:
        return self in (OwnerKind.RESOURCE_SET, OwnerKind.FLUX_INSTANCE)


class Credentials(NamedTuple):
    """The service account and kubeconfig that a Kustomization or HelmRelease applies with."""

    service_account: str = ""
    kubeconfig: Key | None = None

    @property
    def target(self) -> str:
        """The kubeconfig's name, without the hash that a generator changes at every edit."""
        name = self.kubeconfig.id.qualified_name if self.kubeconfig else ""
        return name and re.sub(r"-[245-9bcdfghkmt]{10}$", "", name)


class VariableSource(NamedTuple):
    """A ConfigMap or Secret in `spec.postBuild.substituteFrom`."""

    key: Key
    optional: bool


class OwnerSpec(NamedTuple):
    """An owner's spec: what it builds, and the settings that decide what it deletes.

    The fields are named as in a Flux Kustomization. Another kind of owner fills those that it has.
    """

    key: Key
    path: str
    source: Key
    prune: bool | None
    """None where a variable that only the cluster knows decides it."""
    declared: Declared | None = None
    declared_by: Place | None = None
    """Where the owner is configured if it has no manifest, such as in a FluxInstance."""
    suspend: bool = False
    deletion_policy: str = ""
    depends_on: tuple[Key, ...] = ()
    credentials: Credentials = Credentials()
    variable_sources: tuple[VariableSource, ...] = ()
    observed: frozenset[str] = frozenset()
    """The fields whose live value differs from Git, plus `inventory` if the live one was used."""
    source_is_suspended: bool = False
    """Whether its source is suspended in the cluster, although not in Git."""
    overwritten_owner_label: str = ""
    """The Flux owner label, if any, that `commonMetadata` sets to another value."""
    kind: OwnerKind = OwnerKind.KUSTOMIZATION

    @property
    def target(self) -> str:
        """The cluster that it applies to: a kubeconfig's name, or "" for the local one."""
        return self.credentials.target or self.key.target

    def at(self, *keys: str | int) -> Place | None:
        """Where a field of `spec` is set, or `declared_by` if there is no manifest."""
        if self.declared and self.kind.is_of_the_operator and keys == ("suspend",):
            return self.declared.at("metadata", "annotations", PAUSE_ANNOTATION)
        return self.declared.at("spec", *keys) if self.declared else self.declared_by

    @property
    def suspension(self) -> str:
        """The line of its manifest that suspends it."""
        return f"{PAUSE_ANNOTATION}: disabled" if self.kind.is_of_the_operator else "suspend: true"


class Definition(NamedTuple):
    """A CustomResourceDefinition."""

    declared: Declared
    kind: tuple[str, str]
    is_cluster_scoped: bool
    served: tuple[str, ...]


def spec_of(declared: Declared | None) -> dict[str, Any]:
    """An object's raw `spec`, or an empty mapping."""
    return mapping(declared.resource.data, "spec") if declared and declared.resource else {}


def source_key(key: Key, reference: Any) -> Key:
    """The key of the source that a `sourceRef` in the object at `key` names."""
    kind = (text(reference, "kind"), SOURCE_GROUP)
    return key.beside(kind, text(reference, "name"), text(reference, "namespace"))


def read_credentials(key: Key, spec: dict[str, Any]) -> Credentials:
    kubeconfig = None
    if name := text(spec, "kubeConfig", "secretRef", "name"):
        kubeconfig = key.beside(("Secret", ""), name)
    elif name := text(spec, "kubeConfig", "configMapRef", "name"):
        kubeconfig = key.beside(("ConfigMap", ""), name)
    return Credentials(text(spec, "serviceAccountName"), kubeconfig)


def read_kustomization(declared: Declared) -> OwnerSpec:
    key, spec = declared.key, spec_of(declared)
    return OwnerSpec(
        key=key,
        path=clean(text(spec, "path")),
        source=source_key(key, spec.get("sourceRef")),
        prune=None if has_variable(text(spec, "prune")) else spec.get("prune") is True,
        declared=declared,
        suspend=spec.get("suspend") is True,
        deletion_policy=text(spec, "deletionPolicy"),
        depends_on=tuple(
            key.beside(KUSTOMIZATION, text(entry, "name"), text(entry, "namespace"))
            for entry in sequence(spec, "dependsOn")
        ),
        credentials=read_credentials(key, spec),
        variable_sources=tuple(
            VariableSource(
                key.beside((text(entry, "kind"), ""), text(entry, "name")),
                dig(entry, "optional") is True,
            )
            for entry in sequence(spec, "postBuild", "substituteFrom")
        ),
        overwritten_owner_label=_overwritten_owner_label(key, spec),
    )


def changed_fields(before: OwnerSpec, after: OwnerSpec) -> set[str]:
    """The top-level fields of `spec` that differ between two manifests."""
    old, new = spec_of(before.declared), spec_of(after.declared)
    return {field for field in {*old, *new} if old.get(field) != new.get(field)}


def read_definition(declared: Declared) -> Definition:
    spec = spec_of(declared)
    versions = sequence(spec, "versions")
    served = [text(version, "name") for version in versions if dig(version, "served") is not False]
    return Definition(
        declared,
        (text(spec, "names", "kind"), text(spec, "group")),
        text(spec, "scope") == "Cluster",
        tuple(filter(None, served if versions else [text(spec, "version")])),
    )


def bound_accounts(binding: Declared) -> set[Key]:
    """The service accounts that a RoleBinding or ClusterRoleBinding names."""
    accounts = set()
    for subject in sequence(binding.resource.data, "subjects") if binding.resource else ():
        name, namespace = text(subject, "name"), text(subject, "namespace")
        if name.startswith("system:serviceaccount:"):
            namespace, _, name = name.removeprefix("system:serviceaccount:").partition(":")
        elif text(subject, "kind") != "ServiceAccount":
            continue
        accounts.add(binding.key.beside(SERVICE_ACCOUNT, name, namespace))
    return accounts


def is_suspended(source: Declared) -> bool:
    return spec_of(source).get("suspend") is True


def _overwritten_owner_label(key: Key, spec: dict[str, Any]) -> str:
    for label, own in ((OWNER_NAME_LABEL, key.id.name), (OWNER_NAMESPACE_LABEL, key.id.namespace)):
        value = text(spec, "commonMetadata", "labels", label)
        if value and value != own and not has_variable(value + own):
            return label
    return ""
