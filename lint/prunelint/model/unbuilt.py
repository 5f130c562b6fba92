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
    "undeclared-root",
    "unknown-variable",
    "resource-set",
    "helm-chart",
    "chart-values",
    "chart-source",
    "chart-download",
    "chart-rendering",
    "chart-version",
    "chart-owners",
    "unreadable",
    "unsupported",
    "limit",
]


class Unbuilt(NamedTuple):
    """A part of an owner that prunelint cannot build, such as a remote base or a Helm chart."""

    kind: UnbuiltKind
    subject: str
    """The part's name, such as a URL without its version. It is stable across revisions."""
    message: str
    place: Place | None
    signatures: frozenset[str] = frozenset()
    """Strings that stand in for its unknown objects. If one disappears, an object may have too."""
    affects_others: bool = False
    """Whether it may change the owner's other objects, which makes the whole build unreliable."""

    @property
    def identity(self) -> tuple[str, str]:
        """The kind and subject, which match a part across revisions."""
        return self.kind, self.subject

    @property
    def holds_objects(self) -> bool:
        """Whether its objects are in the owner's own inventory, and not in a Helm release."""
        return "chart" not in self.kind

    def lost_in(self, parts: Iterable[Unbuilt]) -> bool:
        """Whether `parts` lacks this part, or one of its signatures."""
        same = [part for part in parts if part.identity == self.identity]
        return not any(self.signatures <= part.signatures for part in same)
