"""Answers a build that asks for another object, such as its source or its variables."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from prunelint.model.inventory import SUPPLIERS, Inventory
from prunelint.model.objects import Declared, Key, manifest_of
from prunelint.model.state import State


class Lookups:
    """The objects that one pass has found, and the answers that it gave to builds.

    A build may ask for an object that a later one declares, so an answer can turn out wrong.
    """

    def __init__(
        self,
        known: Mapping[Key, Declared],
        before: State | None,
        live_objects: Mapping[Key, Declared],
        made: Mapping[Key, Declared] = {},
    ) -> None:
        """`known` is from an earlier pass, and `made` is what the FluxInstance creates."""
        self.found: dict[Key, Declared] = {}
        self._known = known
        self._before = before
        self._live_objects = live_objects
        self._made = made
        self._guesses: list[tuple[Key, Declared | None]] = []
        self._asked: dict[tuple[Key, int], Declared | None] = {}
        self._left: set[Key] = set()
        self._suppliers: dict[Key, Declared] = {}
        self._catalogued: dict[Key, Declared] | None = None

    def add(self, inventory: Inventory) -> None:
        self.found.update(inventory.objects)
        for each in inventory.suppliers:
            self._suppliers[each.key] = each

    def add_made(self, inventory: Inventory) -> None:
        for key, maker in inventory.made.items():
            self.found.setdefault(key, maker)

    def start_again(self, objects: Mapping[Key, Declared]) -> None:
        """Forgets the answers so far, and knows these objects from now on."""
        self._known = {**self._known, **objects}
        self._guesses.clear()
        self._asked.clear()

    def look_up(self, key: Key) -> Declared | None:
        answer = self.found.get(key) or self._known.get(key) or self._elsewhere(key)
        if key not in self.found:
            self._guesses.append((key, answer))
        return self._noted(key, answer)

    def declared(self, key: Key) -> Declared | None:
        """An object that the finished walk found."""
        return self._noted(key, self.found.get(key))

    def has_left(self, key: Key) -> bool:
        """Whether the change removes this object from Git."""
        has_left = key not in self.found and key not in self._known
        if has_left and self._before and key in self._before.providers:
            self._left.add(key)
        return has_left and key in self._left

    def suppliers(self) -> Iterable[Declared]:
        """What ResourceSets may take inputs from. A pass keeps to its first answer."""
        if self._catalogued is None:
            earlier = {
                key: each
                for key, each in self._known.items()
                if key.kind in SUPPLIERS and each.key == key
            }
            self._catalogued = earlier | self._suppliers
        return self._catalogued.values()

    def answers(self) -> dict[Key, Declared | None]:
        return {key: answer for (key, _), answer in self._asked.items()}

    def has_settled(self) -> bool:
        """Whether every lookup made during this pass agrees with the finished state."""
        catalogued = self._catalogued
        if catalogued is not None and manifests_of(catalogued) != manifests_of(self._suppliers):
            return False
        return self._left.isdisjoint(self.found) and self._are_final(self._guesses)

    def has_one_answer_each(self) -> bool:
        """Whether no object was replaced after a build had looked it up."""
        return self._are_final((key, answer) for (key, _), answer in self._asked.items())

    def _are_final(self, answers: Iterable[tuple[Key, Declared | None]]) -> bool:
        return all(
            manifest_of(answer) == manifest_of(self.found.get(key) or self._elsewhere(key))
            for key, answer in answers
        )

    def _noted(self, key: Key, answer: Declared | None) -> Declared | None:
        self._asked[key, id(answer)] = answer
        return answer

    def _elsewhere(self, key: Key) -> Declared | None:
        """An object that Git lacks, from the FluxInstance, the previous state or the cluster.

        A removed ConfigMap or source is still used, so that its loss does not look like a rename.
        """
        earlier = self._before.providers.get(key) if self._before else None
        return self._made.get(key) or earlier or self._live_objects.get(key)


def manifests_of(objects: Mapping[Key, Declared]) -> dict[Key, object]:
    return {key: manifest_of(each) for key, each in objects.items()}
