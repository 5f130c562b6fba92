"""Finds the input providers and artifacts that a cluster's ResourceSets read."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from prunelint.flux.sources.generator import outputs
from prunelint.flux.sources.packing import LocalArtifact
from prunelint.kustomize.resource import Resource
from prunelint.manifests.fields import sequence, text
from prunelint.model.inventory import ARTIFACT_GENERATOR
from prunelint.model.kinds import spec_of
from prunelint.model.objects import SOURCE_GROUP, Declared, Key
from prunelint.model.operator import EXTERNAL_ARTIFACT, INPUT_PROVIDER
from prunelint.model.state import State


class Catalogue:
    """The objects that inputs come from, among those that Git declares at one revision.

    `is_whole` says that no part of the cluster is unbuilt. `before` is the previous state.
    """

    def __init__(
        self,
        suppliers: Iterable[Declared],
        local: LocalArtifact,
        is_whole: bool,
        before: State | None,
    ) -> None:
        self._suppliers = {each.key: each for each in suppliers}
        self._local = local
        self._is_whole = is_whole
        self._before = before

    def find(
        self, reader: Key, kind: tuple[str, str], namespace: str, name: str
    ) -> Sequence[Declared] | None:
        """An `inputs.Lookup` for one ResourceSet."""
        pool = self._artifacts if kind == EXTERNAL_ARTIFACT else self._suppliers
        if pool is None:
            return None
        if name and namespace:
            key = reader.beside(kind, name, namespace)
            if key in pool:
                return [pool[key]]
            return [] if self._was_in_git(key) or self._is_misnamed(key, reader) else None

        def matches(key: Key) -> bool:
            is_there = key.target == reader.target and namespace in ("", key.id.namespace)
            return key.kind == kind and is_there and name in ("", key.id.name)

        found = [each for key, each in pool.items() if matches(key)]
        earlier = self._before.providers if self._before else ()
        return found if found or self._is_whole or any(map(matches, earlier)) else None

    def _was_in_git(self, key: Key) -> bool:
        return self._before is not None and key in self._before.providers

    def _is_misnamed(self, key: Key, reader: Key) -> bool:
        """Whether the change names a provider that Git lacks. An older one may be made by hand."""
        former = self._before.objects.get(reader) if self._before else None
        names = [text(each, "name") for each in sequence(spec_of(former), "inputsFrom")]
        is_new = former is not None and key.id.name not in names
        return key.kind == INPUT_PROVIDER and is_new and self._is_whole

    @cached_property
    def _artifacts(self) -> Mapping[Key, Declared] | None:
        """The ExternalArtifacts. None if a generator searches a source that is not available."""
        found = dict(self._suppliers)
        for key, generator in self._suppliers.items():
            if key.kind != ARTIFACT_GENERATOR or generator.place is None:
                continue
            if (made := outputs(generator, self._local)) is None:
                return None
            for each in made:
                resource = Resource.of({"metadata": {"labels": dict(each.labels)}}, generator.place)
                found[each.key] = Declared(each.key, f"{SOURCE_GROUP}/v1", resource)
        return found
