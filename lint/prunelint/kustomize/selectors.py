"""The `target` of a patch, and the `select` and `reject` of a replacement."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from prunelint.kustomize import label_selectors, patterns
from prunelint.kustomize.accumulator import (
    Accumulator,
    Clue,
    Facet,
    kinds,
    names,
    namespaces,
    pairs,
)
from prunelint.kustomize.entry import Entry
from prunelint.kustomize.failures import fails
from prunelint.kustomize.resource import Resource
from prunelint.manifests.fields import mapping
from prunelint.manifests.place import Place

_FIELDS = ("group", "version", "kind", "name", "namespace", "labelSelector", "annotationSelector")


class Selector(NamedTuple):
    """Patterns and label selectors that pick objects in a build. An empty part matches all."""

    group: str
    version: str
    kind: str
    name: str
    namespace: str
    labels: str
    annotations: str
    place: Place

    @classmethod
    def of(cls, entry: Entry) -> Selector:
        group, version, kind, name, namespace, labels, annotations = map(entry.text, _FIELDS)
        return cls(group, version, kind, name, namespace, labels, annotations, entry.place)

    def clues(self) -> Iterator[Clue]:
        """The index lookups that narrow down which objects can match."""
        for terms, pattern in (names, self.name), (kinds, self.kind), (namespaces, self.namespace):
            if start := patterns.literal_start(pattern):
                yield Facet(terms, None if start == pattern else len(start)), start
        for selector in (self.labels, self.annotations):
            for key, operator, values in label_selectors.parse(selector) or ():
                if operator == "in" and len(values) == 1:
                    yield Facet(pairs), f"{key}={values[0]}"

    def matches(self, pattern: str, *texts: str) -> bool:
        return not pattern or any(map(patterns.whole(pattern, self.place), texts))

    def matches_type(self, resource: Resource, kind: str) -> bool:
        return (
            self.matches(self.kind, kind)
            and self.matches(self.group, resource.group)
            and self.matches(self.version, resource.version)
        )

    def matches_metadata(self, resource: Resource) -> bool:
        for field, selector in ("labels", self.labels), ("annotations", self.annotations):
            if selector:
                requirements = label_selectors.parse(selector)
                if requirements is None:
                    raise fails(
                        "invalid-selector", f"a selector of {field} is malformed", self.place
                    )
                found = mapping(resource.data, "metadata", field)
                if not all(requirement.is_met_by(found) for requirement in requirements):
                    return False
        return True

    def select(self, accumulator: Accumulator) -> list[tuple[int, Resource]]:
        """The objects that a patch targets, by their original or present name and namespace."""
        for pattern in self[:5]:
            patterns.whole(str(pattern), self.place)
        return [
            found for found in accumulator.candidates(self.clues()) if self._is_target(found[1])
        ]

    def _is_target(self, resource: Resource) -> bool:
        first = resource.past.names[0] if resource.past.names else resource
        return (
            self.matches_type(resource, resource.kind)
            and self.matches(self.name, resource.name, first.name)
            and self.matches(self.namespace, resource.scope, first.scope)
            and self.matches_metadata(resource)
        )
