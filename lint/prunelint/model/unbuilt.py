"""A part of an owner's objects that prunelint did not build."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from prunelint.manifests.place import Place

UnbuiltKind = Literal[
    "remote-base",
    "foreign-source",
    "undefined-source",
    "unfetched-ref",
    "unknown-variable",
    "resource-set",
    "helm-chart",
    "unreadable",
    "unsupported",
    "limit",
]


class Unbuilt(NamedTuple):
    kind: UnbuiltKind
    subject: str
    """The same at every revision, and whatever its version."""
    message: str
    place: Place | None
    signatures: frozenset[str] = frozenset()
    """Losing one of these may mean losing an object."""
    affects_others: bool = False
    """What was built beside it may be wrong."""

    @property
    def identity(self) -> tuple[str, str]:
        """What makes it the same part at two revisions."""
        return self.kind, self.subject

    @property
    def holds_objects(self) -> bool:
        """Whether its objects are in the Kustomization's own inventory."""
        return self.kind not in ("resource-set", "helm-chart")

    def lost_in(self, parts: Iterable[Unbuilt]) -> bool:
        same = [part for part in parts if part.identity == self.identity]
        return not any(self.signatures <= part.signatures for part in same)
