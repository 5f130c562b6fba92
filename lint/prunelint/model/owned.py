"""What each owning kind of `holders` takes with it when it is deleted."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from prunelint.manifests.fields import dig, mapping, text
from prunelint.model.kinds import read_definition, spec_of
from prunelint.model.objects import Declared, Key

_SECRET = ("Secret", "")


class Owned(NamedTuple):
    """The objects that go with another, on the same cluster."""

    keys: tuple[Key, ...] = ()
    namespace: str = ""
    """Everything in this namespace."""
    kinds: tuple[tuple[str, str], ...] = ()
    """Every object of these kinds."""
    is_own_group: Callable[[str], bool] | None = None
    """Every object of the API groups for which this is true."""


def by_namespace(namespace: Declared) -> Owned:
    return Owned(namespace=namespace.id.name)


def by_definition(definition: Declared) -> Owned:
    return Owned(kinds=(read_definition(definition).kind,))


def by_composite_definition(definition: Declared) -> Owned:
    spec = spec_of(definition)
    names = (text(spec, field, "kind") for field in ("names", "claimNames"))
    return Owned(kinds=tuple((name, text(spec, "group")) for name in names if name))


def by_provider(provider: Declared) -> Owned:
    """The API groups that a package's name implies: `provider-aws-s3` has `s3.aws.upbound.io`."""
    image = re.split("[:@]", text(spec_of(provider), "package").rpartition("/")[2])[0]
    cloud, _, service = re.sub(r"^provider-((up)?jet-)?", "", image).partition("-")
    if cloud == "family":
        start = re.escape(service)
    else:
        start = re.escape(f"{service}.{cloud}") if service else rf"([^.]+\.)?{re.escape(cloud)}"
    pattern = re.compile(rf"{start}\.((m|jet)\.)?(upbound|crossplane)\.io")
    return Owned(is_own_group=lambda group: bool(pattern.fullmatch(group)))


def by_cluster(cluster: Declared) -> Owned:
    """The infrastructure and control plane of a Cluster API Cluster."""
    keys = []
    for field in ("infrastructureRef", "controlPlaneRef"):
        if to := mapping(spec_of(cluster), field):
            group = text(to, "apiGroup") or text(to, "apiVersion").rpartition("/")[0]
            keys.append(cluster.key.beside((text(to, "kind"), group), text(to, "name")))
    return Owned(tuple(keys))


def by_sealed_secret(sealed: Declared) -> Owned:
    skip = "sealedsecrets.bitnami.com/skip-set-owner-references"
    if dig(spec_of(sealed), "template", "metadata", "annotations", skip) == "true":
        return Owned()
    return Owned((sealed.key.beside(_SECRET, sealed.id.name),))


def by_external_secret(external: Declared) -> Owned:
    target = mapping(spec_of(external), "target")
    if text(target, "creationPolicy") not in ("", "Owner"):
        return Owned()
    return Owned((external.key.beside(_SECRET, text(target, "name") or external.id.name),))
