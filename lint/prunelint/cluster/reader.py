"""All that an analysis may ask of a cluster."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol

from prunelint.manifests.identity import ObjectId

Kind = tuple[str, str]


class Unreadable(Exception):
    """The cluster answers, but not for this kind."""

    def __init__(self, kind: Kind, why: str) -> None:
        super().__init__(why)
        self.kind = kind
        self.why = why


class Api(NamedTuple):
    """A kind, at the version that the cluster prefers."""

    kind: Kind
    api_version: str
    plural: str
    is_namespaced: bool
    can_be_listed: bool
    short_names: tuple[str, ...]

    @property
    def resource(self) -> str:
        """As kubectl names it, and as its CRD is named."""
        return f"{self.plural}.{self.kind[1]}".rstrip(".")


class Catalogue(NamedTuple):
    apis: Mapping[Kind, Api]
    served: Mapping[str, frozenset[str]]
    """The kinds of each API version."""
    silent_groups: frozenset[str]
    """Those whose own server does not answer, so that their kinds are not known."""


class LiveObject(NamedTuple):
    """An object in the cluster."""

    id: ObjectId
    api_version: str
    labels: Mapping[str, str]
    annotations: Mapping[str, str]
    """Only Flux's."""
    has_owner_reference: bool
    is_terminating: bool
    labelled_by: frozenset[str]
    """The field managers that set the label that names its Kustomization."""
    body: Mapping[str, Any]
    """All but the metadata, if the whole object was asked for."""


class Reader(Protocol):
    """`get` and `list` raise Unreadable. Any other failure is an InputError."""

    label: str
    """For people: `context prod`."""

    @property
    def version(self) -> str | None: ...

    @property
    def catalogue(self) -> Catalogue: ...

    def get(self, object_id: ObjectId, whole: bool = False) -> LiveObject | None: ...

    def list(
        self, kind: Kind, whole: bool = False, label: str = "", namespace: str = "", name: str = ""
    ) -> Iterator[LiveObject]: ...


Connect = Callable[[str | None], Reader]
"""Opens a context, or the current one."""
