"""The objects that a build has accumulated so far, with indexes to find them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any, NamedTuple

from prunelint import limits
from prunelint.files import Tree
from prunelint.kustomize.entry import Entry
from prunelint.kustomize.failures import Failure, Gap, Stop, fails, over_limit
from prunelint.kustomize.fieldspecs import FieldSpec
from prunelint.kustomize.resource import Resource
from prunelint.manifests.fields import mapping
from prunelint.manifests.place import Place
from prunelint.manifests.scalars import spell
from prunelint.manifests.size import measure

# A large patch for very many objects is work that no file's size bounds.
WORKED_NODES = 10 * limits.YAML_NODES

_FEW = 4  # this many objects are quicker to scan than to index


class Facet(NamedTuple):
    """A property by which objects are indexed, such as their names or their labels."""

    terms: Callable[[Resource], Iterable[str]]
    width: int | None = None
    """If set, only this many leading characters of each term are indexed."""


def names(resource: Resource) -> Iterable[str]:
    """The object's present and earlier names."""
    return [resource.name, *[name.name for name in resource.past.names]]


def namespaces(resource: Resource) -> Iterable[str]:
    """The object's present and earlier namespaces."""
    return [resource.scope, resource.namespace, *[name.scope for name in resource.past.names]]


def kinds(resource: Resource) -> Iterable[str]:
    """The object's present and earlier kinds."""
    return [resource.kind, *[name.kind for name in resource.past.names]]


def pairs(resource: Resource) -> Iterable[str]:
    """The object's labels and annotations, each as `key=value`."""
    return [
        f"{key}={spell(value)}"
        for field in ("labels", "annotations")
        for key, value in mapping(resource.data, "metadata", field).items()
    ]


Clue = tuple[Facet, str]
"""An index, and the term to look up in it."""


class Accumulator:
    """The state of a build in progress: its objects, gaps and configuration.

    Objects sit in numbered slots, indexed on demand so that a patch need not look at them all.
    """

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.slots: dict[int, Resource] = {}
        self.late_failure: Failure | None = None
        """The first failure that older kustomize accepted. It does not stop the build."""
        self.gaps: dict[Gap, None] = {}
        self.field_specs: dict[FieldSpec, None] = {}
        """The field specs declared under `configurations`."""
        self.described_kinds: dict[str, Place] = {}
        """The kinds to which a schema under `openapi` may give merge keys."""
        self.variables: dict[str, Entry] = {}
        self.directories: set[str] = set()
        self.depth = 0
        """How many levels of bases lie below this kustomization file."""
        self.components = 0
        self._next_slot = 0
        self._copied_nodes = 0
        self._worked_nodes = 0
        self._indexes: dict[Facet, dict[str, set[int]]] = {}

    def saved(self) -> dict[str, Any]:
        """What has been accumulated, for a cache, which must hold no tree. Do not go on with it."""
        return {name: each for name, each in vars(self).items() if name not in ("tree", "_indexes")}

    def restore(self, saved: dict[str, Any]) -> None:
        vars(self).update({name: copy(each) for name, each in saved.items()})

    @property
    def is_partial(self) -> bool:
        """Whether the real build may have objects that this one lacks."""
        return any(gap.code != "encrypted-input" for gap in self.gaps)

    @contextmanager
    def going_on(self) -> Iterator[None]:
        """Records a step that cannot be built as a gap, and lets the build go on without it."""
        try:
            yield
        except Stop as stop:
            if not isinstance(stop.reason, Gap):
                raise
            self.gaps[stop.reason] = None

    def refuse(self, reason: Failure | Gap) -> None:
        """Stops the build, or only records the failure if older kustomize accepted it."""
        if not (isinstance(reason, Failure) and reason.depends_on_release):
            raise Stop(reason)
        self.late_failure = self.late_failure or reason

    def add(self, resources: Collection[Resource], place: Place | None) -> None:
        if len(self.slots) + len(resources) > limits.OBJECTS_PER_CLUSTER:
            cause = f"it builds more than the limit of {limits.OBJECTS_PER_CLUSTER:,} objects"
            raise over_limit(cause, place or next(iter(resources)).origin)
        for resource in resources:
            self.set(self._next_slot, resource)
            self._next_slot += 1

    def set(self, slot: int, resource: Resource) -> None:
        self.slots[slot] = resource
        for facet, index in self._indexes.items():
            _enter(index, facet, slot, resource)

    def change_all(self, change: Callable[[Resource], Resource]) -> None:
        self.slots = {slot: change(resource) for slot, resource in self.slots.items()}
        self._indexes.clear()

    def candidates(self, clues: Iterable[Clue]) -> list[tuple[int, Resource]]:
        """The objects that may fit all the clues, in order.

        Some may not fit, so the caller must check each.
        """
        best: Collection[int] = self.slots
        for facet, term in clues:
            if len(best) <= _FEW:
                break
            if facet not in self._indexes:
                self._indexes[facet] = {}
                for slot, resource in self.slots.items():
                    _enter(self._indexes[facet], facet, slot, resource)
            best = min(best, self._indexes[facet].get(term, ()), key=len)
        return [(slot, self.slots[slot]) for slot in sorted(best) if slot in self.slots]

    def named_like(self, wanted: Resource) -> list[tuple[int, Resource]]:
        """The objects that have, or once had, the identity of this one."""
        name = wanted.names[-1]
        clues = (
            (Facet(names), name.name),
            (Facet(namespaces), name.scope),
            (Facet(kinds), name.kind),
        )
        return [
            (slot, resource)
            for slot, resource in self.candidates(clues)
            if resource.api_version == wanted.api_version and name in resource.names
        ]

    def allow_copy(self, value: Any, depth: int, place: Place) -> None:
        """Counts a copied value against the YAML size limits, and stops the build beyond them.

        Copies of copies grow as fast as aliases do.
        """
        size = measure(value)
        self._copied_nodes += size.nodes - 1
        if depth + size.depth > limits.YAML_DEPTH:
            raise over_limit(f"it nests deeper than the limit of {limits.YAML_DEPTH} levels", place)
        if self._copied_nodes > limits.YAML_NODES:
            raise over_limit(f"it copies more than the limit of {limits.YAML_NODES:,} nodes", place)

    def allow_work(self, subject: Entry, times: int) -> None:
        """Counts `times` uses of `subject` against the work limit; stops the build beyond it."""
        if times:
            self._worked_nodes += measure(subject.value).nodes * times
            if self._worked_nodes > WORKED_NODES:
                cause = f"building it takes more than the limit of {WORKED_NODES:,} steps"
                raise over_limit(cause, subject.place)


def _enter(index: dict[str, set[int]], facet: Facet, slot: int, resource: Resource) -> None:
    for term in facet.terms(resource):
        index.setdefault(term[: facet.width], set()).add(slot)


def ensure_distinct(resources: Iterable[Resource]) -> None:
    """Fails the build if two objects have the same API version, kind, namespace and name."""
    seen: dict[tuple[str, ...], Resource] = {}
    for resource in resources:
        identity = (resource.api_version, resource.kind, resource.scope, resource.name)
        if identity in seen:
            first = seen[identity].origin
            again = "included twice" if first == resource.origin else f"also in {first.path}"
            raise fails("duplicate-id", f"{resource.label} is {again}", resource.origin)
        seen[identity] = resource
