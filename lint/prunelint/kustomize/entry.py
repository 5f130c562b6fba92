"""A piece of configuration that knows where it is written."""

from __future__ import annotations

from typing import Any, NamedTuple

from prunelint.manifests import fields
from prunelint.manifests.place import FieldKey, Place
from prunelint.manifests.scalars import spell


class Entry(NamedTuple):
    value: Any
    place: Place

    def at(self, *keys: FieldKey) -> Entry:
        return Entry(fields.dig(self.value, *keys), self.place.at(*keys))

    def each(self, *keys: FieldKey) -> list[Entry]:
        items = enumerate(fields.sequence(self.value, *keys))
        return [Entry(item, self.place.at(*keys, index)) for index, item in items]

    def has(self, *keys: FieldKey) -> bool:
        return fields.dig(self.value, *keys) is not None

    def text(self, *keys: FieldKey) -> str:
        return fields.text(self.value, *keys)

    def flag(self, *keys: FieldKey) -> bool:
        return fields.dig(self.value, *keys) is True

    def pairs(self, *keys: FieldKey) -> dict[str, str]:
        return {key: spell(value) for key, value in fields.mapping(self.value, *keys).items()}
