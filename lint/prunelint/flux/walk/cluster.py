"""What a cluster's desired state is built from, besides the files."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from prunelint.config.settings import ClusterSettings
from prunelint.flux.sources.origin import Origin
from prunelint.model.objects import Declared, Key
from prunelint.model.root import Root


class Cluster(NamedTuple):
    """The inputs to a cluster's desired state, other than the files."""

    root: Root
    settings: ClusterSettings
    origin: Origin
    live_objects: Mapping[Key, Declared] = {}
    """Sources and ConfigMaps that only the cluster has."""
    leaves_out: Callable[[str], bool] | None = None
    """If set, a Kustomization whose directories all pass this test counts as empty."""
