"""The `images` field, which rewrites the names, tags and digests of container images."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from prunelint.kustomize import patterns
from prunelint.kustomize.accumulator import Accumulator
from prunelint.kustomize.entry import Entry
from prunelint.kustomize.fieldspecs import FieldSpec
from prunelint.kustomize.resource import Keys, Resource
from prunelint.manifests.fields import dig, text

_TAG_AND_DIGEST = r"(:[a-zA-Z0-9_.{}-]*)?(@sha256:[a-zA-Z0-9_.{}-]*)?"


def set_images(accumulator: Accumulator, images: Sequence[Entry], specs: list[FieldSpec]) -> None:
    # A name is a regular expression, but nearly all are meant literally, dots included.
    by_name: dict[str | None, list[int]] = {None: []}
    for index, image in enumerate(images):
        name = image.text("name")
        is_plain = patterns.is_literal(name.replace(".", "")) and _split(name)[0] == name
        by_name.setdefault(name if is_plain else None, []).append(index)

    def next_match(reference: str, after: int) -> int | None:
        name = _split(reference)[0]
        plain = (
            by_name.get(name, []) if re.fullmatch(_TAG_AND_DIGEST, reference[len(name) :]) else []
        )
        others = [index for index in by_name[None] if _matches(images[index], reference)]
        return min((index for index in plain + others if index > after), default=None)

    def change(resource: Resource) -> Resource:
        if resource.kind == "CustomResourceDefinition":
            return resource
        fields = dict.fromkeys(_container_images(resource.data, ()))
        fields.update({keys: None for spec in specs for keys, _ in spec.find(resource)})
        for keys in fields:
            reference, index = text(resource.data, *keys), -1
            while reference and (found := next_match(reference, index)) is not None:
                reference, index = _updated(reference, images[found]), found
                resource = resource.setting(keys, reference, images[found].place)
        return resource

    accumulator.change_all(change)


def _container_images(data: Any, keys: Keys) -> Iterator[Keys]:
    """The keys of each container's image. kustomize looks at any depth, in any kind."""
    for key, value in data.items() if isinstance(data, dict) else enumerate(data):
        if isinstance(value, dict | list):
            yield from _container_images(value, (*keys, key))
            if key in ("containers", "initContainers") and isinstance(value, list):
                yield from (
                    (*keys, key, i, "image") for i, c in enumerate(value) if dig(c, "image")
                )


def _matches(image: Entry, reference: str) -> bool:
    return bool(patterns.whole(image.text("name") + _TAG_AND_DIGEST, image.place)(reference))


def _split(reference: str) -> tuple[str, str, str]:
    """The name, the tag and the digest. A colon before the first slash is a port's."""
    registry, slash, rest = reference.partition("/") if "/" in reference else ("", "", reference)
    rest, _, digest = rest.partition("@")
    name, _, tag = rest.partition(":")
    return registry + slash + name, tag, digest


def _updated(reference: str, image: Entry) -> str:
    name, tag, digest = _split(reference)
    if image.text("newTag") or image.text("digest"):
        tag, digest = image.text("newTag"), image.text("digest")
    elif image.text("tagSuffix"):
        tag, digest = tag + image.text("tagSuffix"), ""
    name = image.text("newName") or name
    return name + (tag and f":{tag}") + (digest and f"@{digest}")
