"""The sources and ConfigMaps that a build needs, and that only the cluster has."""

from __future__ import annotations

from collections.abc import Iterator

from prunelint.cluster.kustomizations import as_manifest
from prunelint.cluster.reader import LiveObject
from prunelint.model.objects import Declared, Key
from prunelint.model.state import Owner, State

_CONFIG_MAP = ("ConfigMap", "")


def missing(base: State, head: State) -> dict[Key, bool]:
    """The sources and ConfigMaps that Git lacks, each with whether it is optional.

    Only the Kustomizations that the change touches count, or all if `base` is `head`.
    """
    found: dict[Key, bool] = {}
    for state, other in ((base, head), (head, base)):
        for owner in state.owners.values():
            if base is head or owner != other.owners.get(owner.key):
                for each in state.lineage(owner):
                    found.update(_needs(each, state))
    return {key: found[key] for key in found if not key.target and not key.id.has_variable}


def stand_in(key: Key, live_object: LiveObject | None, is_optional: bool) -> Declared | None:
    """A live object as a build input. An optional ConfigMap that is absent counts as empty."""
    if live_object is None and is_optional:
        live_object = LiveObject(key.id, "v1", {}, {}, False, False, frozenset(), {})
    return as_manifest(live_object) if live_object else None


def _needs(owner: Owner, state: State) -> Iterator[tuple[Key, bool]]:
    for key, is_optional in owner.spec.variable_sources:
        if key.kind == _CONFIG_MAP and key not in state.providers:
            yield key, is_optional
    source = owner.spec.source
    is_assumed = source not in state.providers and state.root.assumed_folder(source) is not None
    if is_assumed or any(part.kind == "undefined-source" for part in owner.unbuilt):
        yield source, False
