"""What a Helm release holds beside its manifest: hooks, `crds/` and its StatefulSets' claims."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

from prunelint.manifests.fields import dig, mapping, sequence, text
from prunelint.model.helm_release import HelmRelease
from prunelint.model.kinds import OwnerKind, OwnerSpec, spec_of
from prunelint.model.objects import VOLUMES, Declared, Key

POLICY = "helm.sh/resource-policy"
HOOK = "helm.sh/hook"
STATEFUL_SET = ("StatefulSet", "apps")


class Role(Enum):
    """How Helm treats an object."""

    TEMPLATE = auto()
    """It is in the release's manifest, so an uninstall or an upgrade can delete it."""
    HOOK = auto()
    CRD_FOLDER = auto()
    """It is under `crds/`, and Helm never deletes it."""
    CLAIM = auto()
    """A StatefulSet of the release makes it, and Helm does not know it."""


class ReleaseContents(NamedTuple):
    """What a release's inventory knows beyond the objects themselves."""

    crd_folder: frozenset[Key] = frozenset()
    claims: Mapping[Key, Key] = {}
    """Each claim, with the StatefulSet that makes it."""
    doubts: tuple[str, ...] = ()
    """Clauses that say why the cluster may have other objects."""

    def role(self, item: Declared) -> Role:
        if item.key in self.crd_folder:
            return Role.CRD_FOLDER
        if item.key in self.claims:
            return Role.CLAIM
        return Role.HOOK if annotation(item, HOOK) else Role.TEMPLATE


class StatefulSet(NamedTuple):
    """The fields of a StatefulSet that name its claims, and decide whether they are deleted."""

    key: Key
    templates: tuple[str, ...]
    ordinals: range
    deletes_claims: bool
    """Whether the claims are deleted with the StatefulSet."""
    deletes_scaled_claims: bool
    """Whether a claim is deleted when its replica is scaled away."""

    @property
    def claims(self) -> list[Key]:
        return [
            self.key.beside(VOLUMES[0], f"{template}-{self.key.id.name}-{ordinal}")
            for template in self.templates
            for ordinal in self.ordinals
        ]

    def has_template_of(self, claim: Key) -> bool:
        start = claim.id.name.rpartition("-")[0]
        return any(start == f"{template}-{self.key.id.name}" for template in self.templates)


def read_stateful_set(declared: Declared) -> StatefulSet:
    spec = spec_of(declared)
    retention = mapping(spec, "persistentVolumeClaimRetentionPolicy")
    first = _number(dig(spec, "ordinals", "start"), 0)
    return StatefulSet(
        declared.key,
        tuple(text(each, "metadata", "name") for each in sequence(spec, "volumeClaimTemplates")),
        range(first, first + _number(spec.get("replicas"), 1)),
        retention.get("whenDeleted") == "Delete",
        retention.get("whenScaled") == "Delete",
    )


def as_owner(release: HelmRelease) -> OwnerSpec:
    """A HelmRelease as an owner. It is its own source, and always prunes."""
    return OwnerSpec(
        release.key,
        "",
        release.key,
        True,
        release.declared,
        suspend=release.suspend,
        credentials=release.credentials,
        kind=OwnerKind.HELM_RELEASE,
    )


def annotation(item: Declared, name: str) -> str:
    """An annotation of the manifest, or of the live object if that is all there is."""
    if item.resource:
        return text(item.resource.data, "metadata", "annotations", name)
    return item.live.annotations.get(name, "") if item.live else ""


def hook_words(item: Declared, suffix: str = "") -> set[str]:
    """A hook's events or, with the suffix `-delete-policy`, its delete policies."""
    return set(annotation(item, HOOK + suffix).lower().replace(",", " ").split())


def _number(value: object, default: int) -> int:
    return int(min(max(value, 0), 2**31)) if isinstance(value, int | float) else default
