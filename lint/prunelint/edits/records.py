"""Edits as data. Each has a Place, whose blob is ignored: it can be redone on other content."""

from __future__ import annotations

from typing import Any, NamedTuple

from prunelint.manifests.place import Place


class Refused(Exception):
    """An edit that cannot be made safely. The message is a clause, and never quotes a value."""


class Spelling(NamedTuple):
    """The text of a value."""

    head: str
    """What follows the colon or the dash, up to any comment."""
    body: str = ""
    """The lines below, each with the line break before it."""


class EmptyParent(NamedTuple):
    """A parent that was written but empty, as `{}` or `null`, before something was put in it."""

    depth: int
    """How many of the place's keys lead to it."""
    spelling: Spelling


class Set(NamedTuple):
    """Gives a field a value, and creates the mappings above it that are missing."""

    place: Place
    value: Any
    spelling: Spelling | None = None
    """How the value was once written. `undo` fills this in."""


class Remove(NamedTuple):
    """Removes a key or a list's item, and the parents that this leaves empty.

    A parent in flow style within block style stays, as `{}` or `[]`.
    """

    place: Place
    parent: EmptyParent | None = None
    """`undo` fills this in."""


class Append(NamedTuple):
    """Adds an item to the end of a list that lacks it. A missing list is created."""

    place: Place
    item: Any


class RemoveItem(NamedTuple):
    """Removes the last item of a list that equals this one, in the way of `Remove`."""

    place: Place
    item: Any
    parent: EmptyParent | None = None


Edit = Set | Remove | Append | RemoveItem
