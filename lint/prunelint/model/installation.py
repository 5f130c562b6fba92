"""How Flux is installed on a cluster."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from prunelint.model.objects import Declared, Key
from prunelint.model.versions import VersionRange


class Instance(NamedTuple):
    """A FluxInstance, with the root, source and CRDs that the Flux Operator makes for it."""

    declared: Declared
    holder: Key | None
    """The object that the cluster builds for it, if any: itself, or a release of its chart."""
    objects: Mapping[Key, Declared]
    patched: frozenset[Key]
    """The objects that its patches change."""


class Installation(NamedTuple):
    """A cluster's Flux version, and the controller flags that affect builds and pruning."""

    flux: VersionRange
    default_service_account: str = ""
    no_remote_bases: bool = False
    strict_substitution: bool | None = None
    """None means the default of that Flux version."""
    has_operator: bool = False
    instance: Instance | None = None
