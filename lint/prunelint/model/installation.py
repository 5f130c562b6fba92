"""How Flux is installed on a cluster."""

from __future__ import annotations

from typing import NamedTuple

from prunelint.model.versions import VersionRange


class Installation(NamedTuple):
    """A cluster's Flux version, and the controller flags that affect builds and pruning."""

    flux: VersionRange
    default_service_account: str = ""
    no_remote_bases: bool = False
    strict_substitution: bool | None = None
    """None means the default of that Flux version."""
    has_operator: bool = False
