"""A chart in a Helm repository or an OCI registry, and the host that serves it."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

from prunelint.manifests.fields import dig, text

_EXACT = re.compile(r"v?[0-9]+\.[0-9]+\.[0-9]+(?:[-+][0-9A-Za-z.+-]+)?")
# Narrow on purpose: Python and Helm must agree on which host a URL names.
_URL = re.compile(
    r"(https?|oci)://([a-z0-9][a-z0-9._-]*|\[[0-9a-f:]+\])(?::([0-9]{1,5}))?(?:/[!-\[\]-~]*)?",
    re.IGNORECASE | re.ASCII,
)


@dataclass(frozen=True)
class RemoteChart:
    """A chart that must be downloaded. Its fields are as written, and not yet validated.

    Two are equal if a move from one to the other upgrades nothing: helm-controller compares the
    name and version, and not the repository.
    """

    repository: str = field(compare=False)
    """The URL, without the chart's name."""
    name: str
    version: str = field(compare=False)
    """A version or a range. Empty where a tag or a digest decides."""
    tag: str = field(default="", compare=False)
    digest: str = ""
    is_plain_http: bool = field(default=False, compare=False)
    values_files: tuple[str, ...] = ()
    ignores_missing_values_files: bool = field(default=False, compare=False)
    _release: tuple[str, ...] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        release: tuple[str, ...] = (self.repository, self.version, self.tag)
        if self.digest:
            release = ()
        elif _EXACT.fullmatch(self.version):
            release = (self.version.lstrip("v"),)
        object.__setattr__(self, "_release", release)

    @property
    def exact_version(self) -> str:
        """The one version that is asked for. Empty for a range, or a tag such as `latest`."""
        version = self.version or self.tag.replace("_", "+")
        return version if _EXACT.fullmatch(version) else ""

    @property
    def is_pinned(self) -> bool:
        return bool(self.digest or self.exact_version)

    @property
    def origin(self) -> str | None:
        return origin_of(self.repository, self.is_plain_http)

    @property
    def label(self) -> str:
        return f"{self.name} {self.version or self.tag or self.digest}"


def origin_of(url: str, is_plain_http: bool = False) -> str | None:
    """The `scheme://host[:port]` that a URL leads to. None if it is not a plain URL."""
    if not (match := _URL.fullmatch(url)):
        return None
    scheme, host, port = match[1].lower(), match[2].lower(), int(match[3] or 0)
    if scheme == "oci":
        scheme = "http" if is_plain_http else "https"
    is_default = port in (0, 443 if scheme == "https" else 80)
    return f"{scheme}://{host}" if is_default else f"{scheme}://{host}:{port}"


def of_oci_repository(spec: Any) -> RemoteChart:
    """The chart of an OCIRepository. A digest beats a range, which beats a tag."""
    repository, _, name = text(spec, "url").rstrip("/").rpartition("/")
    tag, _, digest = text(spec, "ref", "tag").partition("@")
    version = text(spec, "ref", "semver")
    if digest := text(spec, "ref", "digest") or ("" if version else digest):
        version = ""
    else:
        tag = "" if version else tag or "latest"
    return RemoteChart(repository, name, version, tag, digest, dig(spec, "insecure") is True)
