"""Finds the fields of a source that prunelint does not know, and that may change its artifact."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from typing import Any

from prunelint.files import Caveat
from prunelint.model.objects import Key
from prunelint.quoting import quoted_name


def _fields(names: str, **nested: Any) -> dict[str, Any]:
    return dict.fromkeys(names.split()) | nested


_SOURCE = "interval timeout suspend ignore provider secretRef serviceAccountName accessFrom verify"
# As of Flux 2.9, with those that earlier API versions had.
_KNOWN = {
    "GitRepository": _fields(
        f"{_SOURCE} url recurseSubmodules sparseCheckout gitImplementation",
        ref=_fields("branch tag semver name commit"),
        include=_fields("repository fromPath toPath"),
    ),
    "OCIRepository": _fields(
        f"{_SOURCE} url insecure",
        ref=_fields("digest semver semverFilter tag"),
        layerSelector=_fields("mediaType operation"),
    ),
    "Bucket": _fields(f"{_SOURCE} bucketName endpoint insecure prefix region sts"),
    "ArtifactGenerator": _fields(
        "commonMetadata pathPattern",
        sources=_fields("alias kind name namespace"),
        artifacts=_fields("name revision originRevision", copy=_fields("from to exclude strategy")),
    ),
}
# Credentials and timing decide whether and when there is an artifact, but not what is in it.
_HARMLESS = ("SecretRef", "Interval", "Timeout")


def unknown_fields(source: Key, spec: Any) -> tuple[Caveat, ...]:
    """A caveat for each such field in a source's spec."""
    return tuple(
        Caveat(
            f"{source.id} {field}",
            f"{source.id.label} sets {quoted_name(field)}, a field that prunelint does not know",
            frozenset({hashlib.sha256(repr(value).encode()).hexdigest()}),
        )
        for field, value in _unknown(spec, _KNOWN.get(source.id.kind), "spec")
    )


def _unknown(node: Any, known: dict[str, Any] | None, path: str) -> Iterator[tuple[str, Any]]:
    if known is None:
        return
    for item in node if isinstance(node, list) else [node]:
        for name, value in item.items() if isinstance(item, dict) else ():
            if name in known:
                yield from _unknown(value, known[name], f"{path}.{name}")
            elif value is not None and not name.endswith(_HARMLESS):
                yield f"{path}.{name}", value
