"""Why a build fails, or is incomplete."""

from __future__ import annotations

from typing import Literal, NamedTuple

from prunelint.manifests.place import Place

REFUSED_SINCE_FLUX = {
    "duplicate-key": (0, 15, 0),
    "outdated-field": (2, 0, 0),
    "replacement-target-missing": (2, 0, 0),
    "empty-kustomization": (2, 2, 0),
}
"""Failures that older kustomize accepted, each with the first Flux release that refuses it."""


class Failure(NamedTuple):
    """Why the real build certainly fails."""

    code: str
    """Such as `path-not-found`, `missing-file`, `parse-error` or `duplicate-id`."""
    message: str
    """A clause that names the file and the cause. It never quotes a value from a manifest."""
    place: Place | None

    @property
    def depends_on_release(self) -> bool:
        """Whether the kustomize in early Flux versions accepted this."""
        return self.code in REFUSED_SINCE_FLUX


class Gap(NamedTuple):
    """A part that was not built, although the real build may well succeed."""

    code: Literal["remote-base", "unreadable", "unsupported", "limit", "encrypted-input"]
    subject: str
    """The URL, path or field that was not built. It is the same at any revision."""
    message: str
    place: Place | None
    affects_others: bool = False
    """Whether the objects that were built may be wrong too, besides some being missing."""


class Stop(Exception):
    """The exception that ends a build early. It never leaves this package."""

    def __init__(self, reason: Failure | Gap) -> None:
        self.reason = reason


def fails(code: str, cause: str, place: Place | None) -> Stop:
    """A Stop for an error on which kustomize fails too."""
    return Stop(Failure(code, f"{place.path}: {cause}" if place else cause, place))


def over_limit(cause: str, place: Place | None) -> Stop:
    """A Stop for input beyond one of prunelint's limits. It is a gap, not a failure."""
    path = place.path if place else "the build"
    return Stop(Gap("limit", path, f"{path}: {cause}", place, affects_others=True))


def unsupported(subject: str, place: Place) -> Gap:
    """A gap for a kustomize feature that prunelint does not implement."""
    message = f"{place.path}: prunelint does not build {subject}"
    return Gap("unsupported", subject, message, place, affects_others=True)
