"""Edits as data. Each has a Place, whose blob is ignored: it can be redone on other content."""

from __future__ import annotations

from typing import Any, NamedTuple

from prunelint.manifests.place import Place


class Refused(Exception):
    """An edit that cannot be made safely. The message is a clause, and never quotes a value."""


class Set(NamedTuple):
    """Gives a field a value, and creates the mappings above it that are missing."""

    place: Place
    value: Any


class Remove(NamedTuple):
    """Removes a key or a list's item, and the parents that this leaves empty.

    A parent in flow style within block style stays, as `{}` or `[]`.
    """

    place: Place


class Append(NamedTuple):
    """Adds an item to the end of a list that lacks it. A missing list is created."""

    place: Place
    item: Any


class RemoveItem(NamedTuple):
    """Removes the last item of a list that equals this one, in the way of `Remove`."""

    place: Place
    item: Any


class RemoveDocument(NamedTuple):
    """Removes a whole document. The file stays, even if that leaves it empty."""

    place: Place


class AddDocument(NamedTuple):
    """Adds a document after the one at this place."""

    place: Place
    data: Any


Edit = Set | Remove | Append | RemoveItem | RemoveDocument | AddDocument
