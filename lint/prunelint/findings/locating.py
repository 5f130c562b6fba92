"""Turns a place into the revision, line and excerpt that a report shows."""

from __future__ import annotations

import re
from typing import NamedTuple

from prunelint.files import FileTooLarge, Snapshot
from prunelint.manifests.lines import locate
from prunelint.manifests.place import Place
from prunelint.records.check import Revision
from prunelint.urls import without_credentials

_LONGEST_EXCERPT = 160
_LISTS_OF_NAMES = frozenset(
    {"resources", "bases", "components", "patchesStrategicMerge", "transformers", "generators"}
    | {"files", "envs", "args", "additionalArgs"}
)


class Location(NamedTuple):
    """A place as a report shows it: file, line, revision and the line's text."""

    path: str | None = None
    line: int | None = None
    revision: Revision = "base"
    excerpt: str | None = None


class Ends(NamedTuple):
    """The repository's files at the base and at the head."""

    base: Snapshot
    head: Snapshot

    def locate(self, place: Place | None, prefer: Revision = "base") -> Location:
        """The location of a place in whichever revision has its file, trying `prefer` first."""
        if place is None:
            return Location()
        if place.pin:
            return Location(place.path)  # a file of that name at either end is not the one in use
        ends: list[tuple[Revision, Snapshot]] = [("base", self.base), ("head", self.head)]
        for revision, snapshot in ends if prefer == "base" else reversed(ends):
            if snapshot.files.get(place.path) == place.blob:
                try:
                    number, text = locate(snapshot.read(place.blob), place)
                except FileTooLarge:
                    return Location(place.path, None, revision)
                return Location(place.path, number, revision, _excerpt(text, place))
        return Location(place.path)  # from an older commit, whose lines neither end has


def _excerpt(line: str, place: Place) -> str | None:
    """The line, if it is safe to show: it must hold only the key or entry that is meant.

    Any other line may hold a secret.
    """
    if place.line is not None or len(line) > _LONGEST_EXCERPT:
        return None
    content = re.sub(r"\$\{\w*\}", "", line).split(" #")[0]
    key = re.match(r"[\s-]*[\"']?([\w./-]+)[\"']?:(\s|$)", content)
    if re.search(r"[{}=]", content.partition("?")[0]):
        return None
    if key:
        is_safe = key[1] in place.keys or key[1] in ("op", "path", "name", "kind", "apiVersion")
        is_safe &= not {"data", "stringData", "substitute", "literals"} & set(place.keys)
    else:
        is_safe = content.lstrip().startswith("- ") and not _LISTS_OF_NAMES.isdisjoint(place.keys)
    return without_credentials(line.rstrip()) if is_safe else None
