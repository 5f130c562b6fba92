"""The refs that Flux follows, as the choice of a range needs them."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import NamedTuple

from prunelint.files import Snapshot


class Refs(NamedTuple):
    """The branches and tags that a revision's Flux roots follow."""

    branches: Collection[str] = ()
    tags: Collection[str] = ()
    """Each is a semver range, or `refs/tags/NAME`."""
    default: str | None = None
    """The branch that stands for the default one, where a tenant's change lands on it instead."""


Followed = Callable[[Snapshot], Refs]
"""Gives the refs of a revision. It is costly to call."""
