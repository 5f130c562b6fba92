"""Field specs: which fields of which kinds a transformer sets."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from prunelint.kustomize.entry import Entry
from prunelint.kustomize.resource import Keys, Resource


class Type(NamedTuple):
    """A kind, group and version to match objects by. An empty part matches anything."""

    kind: str = ""
    group: str = ""
    version: str = ""

    @classmethod
    def of(cls, entry: Entry) -> Type:
        return cls(entry.text("kind"), entry.text("group"), entry.text("version"))

    def includes(self, other: Type) -> bool:
        """Whether this matches everything that `other` matches."""
        return all(part in ("", other_part) for part, other_part in zip(self, other, strict=True))

    def covers(self, resource: Resource, kind: str | None = None) -> bool:
        """Whether the object matches. `kind`, if given, stands in for its present kind."""
        return (
            (not self.kind or self.kind == (kind or resource.kind))
            and (not self.group or self.group == resource.group)
            and (not self.version or self.version == resource.version)
        )


class FieldSpec(NamedTuple):
    """A field that a transformer sets: its slash-separated path, and the kinds that have it."""

    path: str
    type: Type = Type()
    creates: bool = False
    purpose: str = ""
    """Its section in a file of `configurations`."""
    refers_to: Type = Type()
    """For a name reference, the type of the object that the field names."""

    def find(self, resource: Resource) -> list[tuple[Keys, Any]]:
        """The keys and value of each matching field. A field yet to be created has None."""
        if not self.type.covers(resource):
            return []
        return list(_find(resource.data, split(self.path, "/"), self.creates, ()))


def field_specs(entries: Iterable[Entry], purpose: str = "") -> list[FieldSpec]:
    return [FieldSpec(e.text("path"), Type.of(e), e.flag("create"), purpose) for e in entries]


def read_configuration(configuration: Entry) -> Iterator[FieldSpec]:
    """The field specs in a file listed under `configurations`."""
    for purpose in configuration.value or ():
        if purpose != "nameReference":
            yield from field_specs(configuration.each(purpose), purpose)
    for target in configuration.each("nameReference"):
        for spec in field_specs(target.each("fieldSpecs"), "nameReference"):
            yield spec._replace(creates=False, refers_to=Type.of(target))


@lru_cache(maxsize=1024)
def split(path: str, separator: str) -> tuple[str, ...]:
    """The parts of a path. A backslash escapes the separator."""
    parts = re.split(rf"(?<!\\)[{separator}]", path.removeprefix(separator))
    return tuple(part.replace("\\" + separator, separator) for part in parts)


def _find(
    data: Any, path: tuple[str, ...], creates: bool, keys: Keys
) -> Iterator[tuple[Keys, Any]]:
    if not path:
        yield keys, data
    elif isinstance(data, list):
        for index, item in enumerate(data):
            yield from _find(item, path, creates, (*keys, index))
    elif isinstance(data, dict):
        key = path[0].removesuffix("[]")
        if data.get(key) is not None:
            yield from _find(data[key], path[1:], creates, (*keys, key))
        elif creates and not any(part.endswith("[]") for part in path):
            yield (*keys, *path), None
