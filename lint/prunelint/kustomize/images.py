"""The `images` field."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from prunelint.kustomize import patterns
from prunelint.kustomize.entry import Entry
from prunelint.kustomize.fieldspecs import FieldSpec
from prunelint.kustomize.pile import Pile
from prunelint.kustomize.resource import Keys, Resource
from prunelint.manifests.fields import dig, text

_TAG_AND_DIGEST = r"(:[a-zA-Z0-9_.{}-]*)?(@sha256:[a-zA-Z0-9_.{}-]*)?"


def set_images(pile: Pile, images: Sequence[Entry], specs: list[FieldSpec]) -> None:
    def change(resource: Resource) -> Resource:
        if resource.kind == "CustomResourceDefinition":
            return resource
        fields = dict.fromkeys(_container_images(resource.data, ()))
        fields.update({keys: None for spec in specs for keys, _ in spec.find(resource)})
        for keys in fields:
            for image in images:
                old = text(resource.data, *keys)
                if old and _matches(image, old):
                    resource = resource.setting(keys, _updated(old, image), image.place)
        return resource

    if images:
        pile.change_all(change)


def _container_images(data: Any, keys: Keys) -> Iterator[Keys]:
    """kustomize looks for lists of containers at any depth, in any kind."""
    for key, value in data.items() if isinstance(data, dict) else enumerate(data):
        if isinstance(value, dict | list):
            yield from _container_images(value, (*keys, key))
            if key in ("containers", "initContainers") and isinstance(value, list):
                yield from (
                    (*keys, key, i, "image") for i, c in enumerate(value) if dig(c, "image")
                )


def _matches(image: Entry, reference: str) -> bool:
    name = image.text("name")
    if not patterns.is_literal(name.replace(".", "")):
        return bool(patterns.whole(name + _TAG_AND_DIGEST, image.place)(reference))
    start, rest = reference[: len(name)], reference[len(name) :]
    return bool(patterns.whole(name, image.place)(start) and re.fullmatch(_TAG_AND_DIGEST, rest))


def _updated(reference: str, image: Entry) -> str:
    registry, slash, rest = reference.partition("/") if "/" in reference else ("", "", reference)
    rest, _, digest = rest.partition("@")
    name, _, tag = rest.partition(":")
    if image.text("newTag") or image.text("digest"):
        tag, digest = image.text("newTag"), image.text("digest")
    elif image.text("tagSuffix"):
        tag, digest = tag + image.text("tagSuffix"), ""
    name = image.text("newName") or registry + slash + name
    return name + (tag and f":{tag}") + (digest and f"@{digest}")
