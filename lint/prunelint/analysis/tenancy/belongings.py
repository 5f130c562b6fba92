"""Divides a cluster into what belongs to a team, and what is the fleet's or another tenant's."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from prunelint.analysis.tenancy.team import builds_from_here
from prunelint.manifests.fields import text
from prunelint.manifests.place import FieldKey
from prunelint.model.elsewhere import Elsewhere
from prunelint.model.kinds import SERVICE_ACCOUNT, spec_of
from prunelint.model.objects import Declared, Key
from prunelint.model.state import Owner, State


class Belongings(NamedTuple):
    """A team's part of one cluster."""

    owners: frozenset[Key]
    """The owners that build from its repository, and those below them."""
    objects: frozenset[Key]
    """Their objects, the owners above them, and what the fleet declares for their use."""
    paths: frozenset[str]
    """The files of other repositories that declare or patch those objects."""


def belongings(state: State, is_ours: Callable[[str], bool]) -> Belongings:
    """The team's part of a state. `is_ours` says whether a URL is that of its repository."""

    @cache
    def is_our_source(key: Key) -> bool:
        url = text(spec_of(state.objects.get(key)), "url")
        return bool(url) and is_ours(url)

    ours: dict[Key, Owner] = {}
    releases = [each for each in state.helm_releases.values() if is_our_source(each.chart_source)]
    keys = {key for each in releases for key in (each.key, each.chart_source)}
    for key, owner in state.owners.items():
        is_direct = builds_from_here(owner) or is_our_source(owner.spec.source)
        if is_direct or owner.parent in ours or key in keys:
            ours[key] = owner
    holders = [owner for each in releases for owner in state.owners_of[each.key]]
    line = {o.key: o for each in (*ours.values(), *holders) for o in state.lineage(each)}
    keys.update(line, (owner.spec.source for owner in line.values()))
    for owner in ours.values():
        keys.update(_needs(owner))
        # A Kustomization of the team's may build the fleet's files, other tenants included.
        keys.update(
            k
            for k, item in owner.objects.items()
            if _is_local(item) or all(each.key in ours for each in state.owners_of[k])
        )
    homes = _namespaces(state, ours, {*line, *keys})
    above = (owner for owner in line.values() if homes)
    keys.update(key for owner in above for key in owner.objects if key.id.namespace in homes)
    keys.update({key.namespace_key for key in keys})
    items = (state.objects[key] for key in keys if key in state.objects)
    paths = {path for item in items if not _is_local(item) for path in _files(item)}
    paths.update(place.path for place in (state.root.place, *state.root.manifests) if place)
    return Belongings(frozenset(ours), frozenset(keys), frozenset(paths))


def _needs(owner: Owner) -> Iterator[Key]:
    spec = owner.spec
    yield from (each.key for each in spec.variable_sources)
    if spec.credentials.service_account:
        yield spec.key.beside(SERVICE_ACCOUNT, spec.credentials.service_account)
    if spec.credentials.kubeconfig:
        yield spec.credentials.kubeconfig
    if spec.declared and _is_local(spec.declared):
        yield from spec.depends_on


def _namespaces(state: State, ours: dict[Key, Owner], known: set[Key]) -> set[str]:
    """The namespaces in which the fleet declares this tenant, and no other."""
    others = (key for key in (*state.owners, *state.helm_releases) if key not in known)
    shared = {key.id.namespace for key in (state.root.key, *others)}
    return {key.id.namespace for key, owner in ours.items() if owner.parent not in ours} - shared


def _is_local(item: Declared) -> bool:
    pin = item.place.pin if item.place else ""
    return not isinstance(pin, Elsewhere) or pin.role == "own"


def _files(item: Declared) -> set[str]:
    fields = _fields(item.resource.data) if item.resource else ()
    return {place.path for place in (item.place, *(item.at(*keys) for keys in fields)) if place}


def _fields(node: Any, keys: tuple[FieldKey, ...] = ()) -> Iterator[tuple[FieldKey, ...]]:
    if isinstance(node, dict | list):
        for key, value in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _fields(value, (*keys, key))
    else:
        yield keys
