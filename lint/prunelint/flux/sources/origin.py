"""What a build knows of repositories: this one's URLs, the fleet, and how to ask for the others."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from prunelint.files import Snapshot
from prunelint.flux.sources.refs import Ref


class Wanted(NamedTuple):
    """A repository and a ref that a source names."""

    url: str
    ref: Ref
    root_branch: str | None = None
    """Set if it is the root's own repository: the branch that the root follows, or ""."""
    root_directory: str | None = None
    """Set if Git does not say what the root follows, so that it may follow this very branch."""


class Checkout(NamedTuple):
    """The files that a source is made from, or why they cannot be read."""

    files: Snapshot | None = None
    """None for the revision being built, which is the only one that a change moves."""
    folder: str = ""
    lacks: str = ""
    """If the clone lacks the ref, a phrase that says so."""
    is_own: bool = False
    """Whether it is of this repository."""


class Fleet(NamedTuple):
    """The revision that holds a cluster's root, where that is not the one being built."""

    files: Snapshot
    urls: tuple[str, ...]
    folders: Mapping[str, str] = {}
    """The folder of it that each `Kind/namespace/name` is built from, as its settings say."""
    lacks: str = ""
    """If the clone lacks the ref that the root follows, a phrase that says so."""


class Origin(NamedTuple):
    """The repository's remote URLs, and the way to every revision but the one being built."""

    urls: tuple[str, ...] = ()
    find: Callable[[Wanted], Checkout | None] = lambda wanted: None
    """Gives None if no clone is of that repository."""
    fleet: Fleet | None = None
