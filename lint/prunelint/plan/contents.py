"""Finds the declared objects that are deleted with another, such as those in a Namespace."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property

from prunelint.model.holders import owned_by
from prunelint.model.objects import DEFINITION, Declared, Key
from prunelint.model.state import State


class Contents:
    """Finds what goes with a Namespace, CRD or other holder. Its indexes are made on demand."""

    def __init__(self, state: State) -> None:
        self._state = state

    def of(self, holder: Declared) -> Iterator[Key]:
        """The objects of the state that go with `holder`."""
        target, owned = holder.key.target, owned_by(self._state.objects.get(holder.key, holder))
        if owned is None:
            return
        yield from (key for key in owned.keys if key in self._state.objects)
        if owned.namespace:
            yield from self._by_namespace.get((target, owned.namespace), ())
        kinds = list(owned.kinds)
        if holder.key.kind == DEFINITION and holder.resource is None:  # only the cluster has it
            definitions = self._state.definitions.values()
            kinds += (each.kind for each in definitions if each.declared.key == holder.key)
        if owned.is_own_group:
            kinds += (k for on, k in self._by_kind if on == target and owned.is_own_group(k[1]))
        for kind in kinds:
            yield from self._by_kind.get((target, kind), ())

    @cached_property
    def _by_namespace(self) -> Mapping[tuple[str, str], list[Key]]:
        found: dict[tuple[str, str], list[Key]] = {}
        for key in self._state.objects:
            found.setdefault((key.target, key.id.namespace), []).append(key)
        return found

    @cached_property
    def _by_kind(self) -> Mapping[tuple[str, tuple[str, str]], list[Key]]:
        found: dict[tuple[str, tuple[str, str]], list[Key]] = {}
        for key in self._state.objects:
            found.setdefault((key.target, key.kind), []).append(key)
        return found
