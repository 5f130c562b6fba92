"""A Flux HelmRelease as a typed record, and the identity of the release that it installs."""

from __future__ import annotations

import hashlib
from typing import Any, NamedTuple

from prunelint.manifests.fields import dig, sequence, text
from prunelint.manifests.identity import ObjectId, has_variable
from prunelint.manifests.place import Place
from prunelint.model.kinds import Credentials, read_credentials, source_key, spec_of
from prunelint.model.objects import NAMESPACE, Declared, Key

_LONGEST_NAME = 53


class ReleaseId(NamedTuple):
    """The identity of a Helm release: its cluster, name and namespaces."""

    cluster: str
    name: str
    target_namespace: str
    storage_namespace: str


class HelmRelease(NamedTuple):
    """The fields of a Flux HelmRelease that decide whether its release is uninstalled."""

    declared: Declared
    release: ReleaseId
    chart: str
    """The chart's name or path. Empty where `chart_source` is the chart itself."""
    chart_source: Key
    suspend: bool
    credentials: Credentials
    upgrades_renamed_chart_in_place: bool
    values: Any
    observed: frozenset[str] = frozenset()

    @property
    def key(self) -> Key:
        return self.declared.key

    @property
    def storage(self) -> Key:
        """The Namespace in which Helm keeps its record of the release."""
        return Key(self.release.cluster, ObjectId(*NAMESPACE, "", self.release.storage_namespace))

    @property
    def inputs(self) -> list[Key]:
        """The objects that it reads: its chart's source, then those of `valuesFrom`."""
        entries = sequence(spec_of(self.declared), "valuesFrom")
        values = (self.key.beside((text(each, "kind"), ""), text(each, "name")) for each in entries)
        return [self.chart_source, *values]

    @property
    def has_remote_chart(self) -> bool:
        """Whether its source is one that cannot be this repository."""
        return self.chart_source.id.kind in ("HelmRepository", "OCIRepository")

    @property
    def is_named(self) -> bool:
        """Whether `spec.releaseName` is set."""
        return bool(text(spec_of(self.declared), "releaseName"))

    def at(self, *keys: str | int) -> Place | None:
        """Where a field of `spec` is set."""
        return self.declared.at("spec", *keys)


def read_helm_release(declared: Declared) -> HelmRelease:
    key, spec = declared.key, spec_of(declared)
    credentials = read_credentials(key, spec)
    target_namespace = text(spec, "targetNamespace")
    default_name = f"{target_namespace}-{key.id.name}" if target_namespace else key.id.name
    return HelmRelease(
        declared=declared,
        release=ReleaseId(
            credentials.target or key.target,
            shortened(text(spec, "releaseName") or default_name),
            target_namespace or key.id.namespace,
            text(spec, "storageNamespace") or key.id.namespace,
        ),
        chart=text(spec, "chart", "spec", "chart"),
        chart_source=source_key(
            key, spec.get("chartRef") or dig(spec, "chart", "spec", "sourceRef")
        ),
        suspend=spec.get("suspend") is True,
        credentials=credentials,
        upgrades_renamed_chart_in_place=(
            text(spec, "upgrade", "chartNameChangeStrategy") == "InPlaceUpdate"
        ),
        values=spec.get("values"),
    )


def chart_of_source(source: Declared) -> str:
    """The chart name of a HelmChart, or the URL of an OCIRepository."""
    return text(spec_of(source), "chart") or text(spec_of(source), "url")


def shortened(name: str) -> str:
    """A release's name, cut to Helm's limit as helm-controller cuts it."""
    if len(name) <= _LONGEST_NAME or has_variable(name):
        return name
    return f"{name[:40]}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:12]}"
