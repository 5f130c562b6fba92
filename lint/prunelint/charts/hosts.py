"""Which hosts a download may contact."""

from __future__ import annotations

from collections.abc import Collection
from fnmatch import fnmatchcase

from prunelint.flux.helm.unknown import Unavailable

_GITHUB_FILES = ("objects.githubusercontent.com", "release-assets.githubusercontent.com")
_DOCKER_HUB = (
    "registry-1.docker.io",
    "auth.docker.io",
    "production.cloudflare.docker.com",
    "production.cloudfront.docker.com",
)
# These services hand out every chart from other hosts of their own.
_PARTS_OF_SERVICES = {
    "ghcr.io": ("pkg-containers.githubusercontent.com",),
    "*.github.io": ("github.com", *_GITHUB_FILES),
    "github.com": _GITHUB_FILES,
    "docker.io": _DOCKER_HUB,
    "registry-1.docker.io": _DOCKER_HUB,
    "quay.io": ("cdn.quay.io", "cdn0[1-9].quay.io"),
}


def is_permitted(origin: str, named: Collection[str]) -> bool:
    """Whether `scheme://host[:port]` is named, or is a part of a public service that is.

    A host that is named with `http` may be asked with `https`, but not the reverse.
    """
    return (
        origin in named
        or origin.replace("https://", "http://", 1) in named
        or any(
            any(fnmatchcase(origin, f"https://{part}") for part in parts)
            and any(fnmatchcase(each, f"https://{service}") for each in named)
            for service, parts in _PARTS_OF_SERVICES.items()
        )
    )


def require(origin: str | None, named: Collection[str]) -> str:
    """The origin, if it may be contacted. Raises Unavailable."""
    if origin is None:
        raise Unavailable("invalid", "its chart's URL is not a plain HTTP or OCI address")
    if not is_permitted(origin, named):
        raise Unavailable("host-refused", f"it needs {origin}, which the base does not name")
    return origin
