"""Turns a place into the revision, line and excerpt that a report shows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from prunelint.files import FileTooLarge, Snapshot
from prunelint.manifests.excerpts import excerpt
from prunelint.manifests.lines import locate
from prunelint.manifests.place import Place
from prunelint.model.elsewhere import Elsewhere
from prunelint.records.check import Revision


class Location(NamedTuple):
    """A place as a report shows it: file, line, revision and the line's text."""

    path: str | None = None
    line: int | None = None
    revision: Revision = "base"
    excerpt: str | None = None
    repository: str | None = None
    """Set if the file is in another repository or branch, whose lines are never quoted."""

    def with_its_repository(self, fix: Sequence[str]) -> tuple[str, ...]:
        """The steps of a fix, with one more if none says that the file is in another repository."""
        pin = self.repository
        if not isinstance(pin, Elsewhere) or any(f"belongs in {pin.name}" in each for each in fix):
            return tuple(fix)
        return *fix, f"An edit of {self.path} belongs in {pin.name}."


class Ends(NamedTuple):
    """The repository's files at the base and at the head."""

    base: Snapshot
    head: Snapshot

    def locate(self, place: Place | None, prefer: Revision = "base") -> Location:
        """The location of a place in whichever revision has its file, trying `prefer` first."""
        if place is None:
            return Location()
        if isinstance(place.pin, Elsewhere):
            try:
                line = locate(self.base.derive(place.blob, bytes), place)[0]
            except FileTooLarge:
                line = None
            return Location(place.path, line, prefer, None, place.pin)
        if place.pin:
            return Location(place.path)  # a file of that name at either end is not the one in use
        ends: list[tuple[Revision, Snapshot]] = [("base", self.base), ("head", self.head)]
        for revision, snapshot in ends if prefer == "base" else reversed(ends):
            if snapshot.files.get(place.path) == place.blob:
                try:
                    # Read once: one file may hold thousands of the objects that are reported.
                    number, text = locate(snapshot.derive(place.blob, bytes), place)
                except FileTooLarge:
                    return Location(place.path, None, revision)
                return Location(place.path, number, revision, excerpt(text, place))
        return Location(place.path)  # from an older commit, whose lines neither end has
