"""What a build gives back."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple

from prunelint.manifests.place import Place

if TYPE_CHECKING:
    from prunelint.kustomize.resource import Resource

_ONCE_ACCEPTED = (
    "duplicate-key",
    "empty-kustomization",
    "outdated-field",
    "replacement-target-missing",
)


class Failure(NamedTuple):
    """Why the real build certainly fails."""

    code: str
    """Such as `path-not-found`, `missing-file`, `parse-error` or `duplicate-id`."""
    message: str
    """A clause that names the file and the cause. It never quotes a value from a manifest."""
    place: Place | None

    @property
    def depends_on_release(self) -> bool:
        """The kustomize in early Flux releases built this all the same."""
        return self.code in _ONCE_ACCEPTED


class Gap(NamedTuple):
    """A part that was not built, although the real build may well succeed."""

    code: Literal["remote-base", "unreadable", "unsupported", "limit", "encrypted-input"]
    subject: str
    """What it is, the same at any revision: a URL, a path or a field."""
    message: str
    place: Place | None
    taints: bool = False
    """The resources that were built may be wrong or incomplete too, not just joined by others."""


class Build(NamedTuple):
    resources: tuple[Resource, ...] = ()
    """Beside a failure that depends on the release, these are what early releases build."""
    failure: Failure | None = None
    gaps: tuple[Gap, ...] = ()


class Stop(Exception):
    """Ends a build early. It never leaves this package."""

    def __init__(self, reason: Failure | Gap) -> None:
        self.reason = reason


def fails(code: str, cause: str, place: Place | None) -> Stop:
    return Stop(Failure(code, f"{place.path}: {cause}" if place else cause, place))


def over_limit(cause: str, place: Place | None) -> Stop:
    path = place.path if place else "the build"
    return Stop(Gap("limit", path, f"{path}: {cause}", place, taints=True))


def unsupported(subject: str, place: Place) -> Gap:
    message = f"{place.path}: prunelint does not build {subject}"
    return Gap("unsupported", subject, message, place, taints=True)
