"""A configuration value together with the place where it is written."""

from __future__ import annotations

from typing import Any, NamedTuple

from prunelint.manifests import fields
from prunelint.manifests.place import FieldKey, Place
from prunelint.manifests.scalars import spell


class Entry(NamedTuple):
    """A YAML value and its place. A missing field, or one of another type, reads as empty."""

    value: Any
    place: Place

    def at(self, *keys: FieldKey) -> Entry:
        return Entry(fields.dig(self.value, *keys), self.place.at(*keys))

    def each(self, *keys: FieldKey) -> list[Entry]:
        """The items of the list at these keys."""
        items = enumerate(fields.sequence(self.value, *keys))
        return [Entry(item, self.place.at(*keys, index)) for index, item in items]

    def has(self, *keys: FieldKey) -> bool:
        return fields.dig(self.value, *keys) is not None

    def text(self, *keys: FieldKey) -> str:
        return fields.text(self.value, *keys)

    def flag(self, *keys: FieldKey) -> bool:
        return fields.dig(self.value, *keys) is True

    def pairs(self, *keys: FieldKey) -> dict[str, str]:
        """The mapping at these keys, with its values as strings."""
        return {key: spell(value) for key, value in fields.mapping(self.value, *keys).items()}
