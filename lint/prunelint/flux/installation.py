"""Detects a cluster's Flux version and controller flags from its desired state."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from prunelint.files import Tree
from prunelint.flux import image_tags
from prunelint.flux.bootstrap import version_in_header
from prunelint.manifests.fields import dig, mapping, sequence, text
from prunelint.manifests.reader import parse
from prunelint.model.apis import flux_bounds
from prunelint.model.installation import Installation
from prunelint.model.inventory import Inventory
from prunelint.model.kinds import spec_of
from prunelint.model.objects import FLUX_INSTANCE, HELM_RELEASE, NAMESPACE, Declared, Key
from prunelint.model.versions import VersionRange, parse_range


def read_installation(
    inventories: Iterable[Inventory],
    look_up: Callable[[Key], Declared | None],
    tree: Tree,
    given: VersionRange | None,
    hint: VersionRange | None,
) -> Installation:
    """The Flux version and flags that the inventories show.

    `given` is the version that the user set, and wins. `hint` comes from the root's manifest.
    """
    inventories = list(inventories)
    installers = [
        found for each in inventories for found in each.installers if not found.key.target
    ]
    instances = [spec for found in installers for spec in _instance_specs(found, look_up)]
    controllers = [found for found in installers if found.id.name == "kustomize-controller"]

    bounds = flux_bounds(set().union(*(each.apis for each in inventories)))
    shown = [
        *(parse_range(text(spec, "distribution", "version")) for spec in instances),
        *(_shown_by(found, tree) for found in installers),
        *map(flux_version_of_image, controllers),
        hint,
    ]
    # A version that is too old for the APIs in use is not the one that runs.
    credible = (each for each in shown if each and each.until > bounds.since)
    flux = given or next(credible, bounds)
    if flux.may_have(bounds):
        flux = flux.within(bounds)

    flags = str([*map(spec_of, controllers), *(dig(spec, "kustomize") for spec in instances)])
    tenants = [
        mapping(spec, "cluster") for spec in instances if dig(spec, "cluster", "multitenant")
    ]
    accounts = re.findall(r"--default-service-account=([\w.-]+)", flags)
    accounts += [text(each, "tenantDefaultServiceAccount") or "default" for each in tenants]
    strict = re.search(r"StrictPostBuildSubstitutions=(true|false)", flags)
    return Installation(
        flux,
        accounts[0] if accounts else "",
        bool(tenants or re.search(r"--no-remote-bases(?!=false)", flags)),
        strict[1] == "true" if strict else None,
        bool(instances),
    )


def _instance_specs(found: Declared, look_up: Callable[[Key], Declared | None]) -> Iterator[Any]:
    """A FluxInstance's spec, or the same in the values of the flux-instance chart."""
    spec = spec_of(found)
    if found.key.kind == FLUX_INSTANCE:
        yield spec
    elif found.key.kind == HELM_RELEASE:
        documents = [spec.get("values")]
        for entry in sequence(spec, "valuesFrom"):
            holder = look_up(found.key.beside(("ConfigMap", ""), text(entry, "name")))
            if holder and holder.resource:
                values = text(
                    holder.resource.data, "data", text(entry, "valuesKey") or "values.yaml"
                )
                documents += parse(values.encode(errors="replace")).documents
        yield from filter(None, (mapping(values, "instance") for values in documents))


def _shown_by(found: Declared, tree: Tree) -> VersionRange | None:
    """The Flux version in an object's label, its file's header or its `flux-manifests` tag."""
    if found.resource is None:
        return None
    if text(spec_of(found), "url").endswith("/flux-manifests"):
        reference = mapping(spec_of(found), "ref")
        return parse_range((text(reference, "tag") or text(reference, "semver")).partition("@")[0])
    if found.key.kind not in (NAMESPACE, ("Deployment", "apps")):
        return None
    label = text(found.resource.data, "metadata", "labels", "app.kubernetes.io/version")
    return tree.derive(found.resource.origin.blob, version_in_header) or parse_range(label)


def flux_version_of_image(deployment: Declared) -> VersionRange | None:
    """The Flux versions that a kustomize-controller Deployment's image belongs to."""
    for container in sequence(spec_of(deployment), "template", "spec", "containers"):
        if tag := re.search(r"kustomize-controller:([^@]+)", text(container, "image")):
            return image_tags.of_controller(tag[1])
    return None
