"""How Flux is installed on a cluster."""

from __future__ import annotations

from typing import NamedTuple

from prunelint.model.versions import VersionRange


class Installation(NamedTuple):
    flux: VersionRange
    default_service_account: str = ""
    no_remote_bases: bool = False
    strict_substitution: bool | None = None
    """None leaves it to the release's default."""
    has_operator: bool = False
