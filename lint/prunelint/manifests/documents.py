"""The YAML documents of a file in a snapshot."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from prunelint.files import FileTooLarge, Snapshot
from prunelint.manifests.fields import sequence, text
from prunelint.manifests.place import Place
from prunelint.manifests.reader import parse

MANIFEST_ENDINGS = (".yaml", ".yml")


def documents_of(snapshot: Snapshot, path: str, blob: str) -> Iterator[tuple[Any, Place]]:
    """Each document and its place, with `List` kinds expanded. Too large a file has none."""
    try:
        documents = snapshot.derive(blob, parse).documents
    except FileTooLarge:
        return
    for number, document in enumerate(documents):
        place = Place(path, blob, number, pin=snapshot.pin)
        if text(document, "kind").endswith("List"):
            for index, item in enumerate(sequence(document, "items")):
                yield item, place.at("items", index)
        else:
            yield document, place
