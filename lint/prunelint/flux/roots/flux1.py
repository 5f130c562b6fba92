"""Reads Flux v1's settings from its Deployment, or from a release of its chart."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from prunelint.files import Snapshot, clean, is_hidden
from prunelint.flux import image_tags
from prunelint.flux.roots.references import FileReferences
from prunelint.flux.roots.scan import FluxFileIndex, Topic
from prunelint.manifests.fields import dig, mapping, sequence, text
from prunelint.manifests.identity import ObjectId
from prunelint.manifests.place import Place
from prunelint.model.objects import Key
from prunelint.model.root import (
    Flux1Settings,
    Root,
)
from prunelint.model.versions import parse_range

UNDECLARED = Key("", ObjectId("Deployment", "apps", "flux", "flux"))
"""The key of a daemon that has no manifest in Git."""


def declared_root(document: Any, place: Place) -> Root | None:
    """The root that a Flux v1 Deployment, or its chart's values, declare."""
    kind, group = text(document, "kind"), text(document, "apiVersion").rpartition("/")[0]
    name, namespace = (text(document, "metadata", field) for field in ("name", "namespace"))
    root = Root("", "flux-v1", place, Key("", ObjectId(kind, group, namespace, name)))
    if not kind:  # the chart's values, in a file of their own
        is_values = dig(document, "syncGarbageCollection") is not None
        found = _from_values(document, place, root._replace(key=UNDECLARED)) if is_values else None
    else:
        found = (_from_chart if kind == "HelmRelease" else _from_pod)(document, place, root)
    if found is None or found.daemon is None:
        return None
    return found._replace(directory=posixpath.commonpath(found.daemon.paths))


def _from_pod(document: Any, place: Place, root: Root) -> Root | None:
    keys = ("spec", "template", "spec", "containers")
    for index, container in enumerate(sequence(document, *keys)):
        image = re.search(r"(?:^|/)flux(?::([^@]+))?(?:@|$)", text(container, "image"))
        at = place.at(*keys, index, "args")
        flags = _flags(sequence(container, "args"), at)
        if "git-url" in flags and (image or text(container, "name") == "flux"):
            daemon = _daemon(flags, at)
            return root._replace(
                url=flags["git-url"][-1][0],
                branch=flags.get("git-branch", [("master", at)])[-1][0],
                flux=parse_range(image[1] or "") if image else None,
                daemon=daemon,
            )
    return None


def _from_chart(document: Any, at: Place, root: Root) -> Root | None:
    chart = mapping(document, "spec", "chart", "spec") or mapping(document, "spec", "chart")
    if (text(chart, "name") or text(chart, "chart")) != "flux":
        return None
    root = root._replace(flux=image_tags.of_flux1_chart(text(chart, "version")))
    return _from_values(dig(document, "spec", "values"), at.at("spec", "values"), root)


def _from_values(values: Any, at: Place, root: Root) -> Root | None:
    if not text(values, "git", "url"):
        return None
    flags = _flags(sequence(values, "additionalArgs"), at.at("additionalArgs"))
    for flag, keys in {
        "git-path": ("git", "path"),
        "sync-garbage-collection": ("syncGarbageCollection", "enabled"),
        "sync-garbage-collection-dry": ("syncGarbageCollection", "dry"),
        "manifest-generation": ("manifestGeneration",),
    }.items():
        if dig(values, *keys) is not None:
            flags.setdefault(flag, []).append((text(values, *keys), at.at(*keys)))
    return root._replace(
        url=text(values, "git", "url"),
        branch=text(values, "git", "branch") or "master",
        flux=parse_range(text(values, "image", "tag")) or root.flux,
        daemon=_daemon(flags, at)._replace(from_chart=True),
    )


def _flags(arguments: list[Any], at: Place) -> dict[str, list[tuple[str, Place]]]:
    flags: dict[str, list[tuple[str, Place]]] = {}
    words = [*map(str, arguments), "--"]
    for index, word in enumerate(words[:-1]):
        if word.startswith("--"):
            name, has_value, value = word[2:].partition("=")
            if not has_value:
                value = "true" if words[index + 1].startswith("-") else words[index + 1]
            flags.setdefault(name, []).append((value, at.at(index)))
    return flags


def _daemon(flags: dict[str, list[tuple[str, Place]]], at: Place) -> Flux1Settings:
    def last(name: str) -> tuple[str, Place]:
        return flags.get(name, [("", at)])[-1]

    def is_on(name: str) -> bool:
        return last(name)[0].lower() in ("true", "t", "1")

    def every(*names: str) -> tuple[str, ...]:
        values = (value for name in names for value, _ in flags.get(name, ()))
        return tuple(part.strip() for value in values for part in value.split(","))

    dry_run = is_on("sync-garbage-collection-dry")
    return Flux1Settings(
        paths=tuple(map(clean, every("git-path"))) or ("",),
        collects_garbage=is_on("sync-garbage-collection"),
        dry_run=dry_run,
        generates_manifests=is_on("manifest-generation"),
        default_namespace=last("k8s-default-namespace")[0] or "default",
        collection_place=last("sync-garbage-collection" + "-dry" * dry_run)[1],
        paths_place=last("git-path")[1],
        allowed_namespaces=every("k8s-allow-namespace", "k8s-namespace-whitelist"),
        excluded_kinds=every("k8s-unsafe-exclude-resource"),
    )


def daemon_roots(
    snapshot: Snapshot, found: FluxFileIndex, references: FileReferences
) -> Iterator[Root]:
    """The roots of the Flux v1 daemons that may sync this repository."""
    for document, place in found.documents(snapshot, Topic.FLUX1):
        root = None if is_hidden(place.path) else declared_root(document, place)
        if root and root.daemon:
            paths = [path for path in root.daemon.paths if path]
            if any(map(snapshot.is_directory, paths)) or not references.is_elsewhere(root.url):
                yield root
