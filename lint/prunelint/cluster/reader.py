"""The interface for reading a cluster, and the records that it returns."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol

from prunelint.manifests.identity import ObjectId

Kind = tuple[str, str]

ACCESS_REFUSED = "access is refused"


class Unreadable(Exception):
    """One kind cannot be read: RBAC denies it, or an add-on's API fails. The cluster works."""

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
        """The name that kubectl and its CRD use, such as `deployments.apps`."""
        return f"{self.plural}.{self.kind[1]}".rstrip(".")


class ApiCatalogue(NamedTuple):
    """The result of API discovery: the kinds that a cluster serves."""

    apis: Mapping[Kind, Api]
    served: Mapping[str, frozenset[str]]
    """The kinds of each API version."""
    silent_groups: frozenset[str]
    """API groups whose server does not answer, so that their kinds are not known."""


class LiveObject(NamedTuple):
    """An object in the cluster."""

    id: ObjectId
    api_version: str
    labels: Mapping[str, str]
    annotations: Mapping[str, str]
    """The annotations of Flux and Helm. No others are kept."""
    has_owner_reference: bool
    is_terminating: bool
    labelled_by: frozenset[str]
    """The field managers that set the label that names its Kustomization."""
    body: Mapping[str, Any]
    """All but the metadata, if the whole object was asked for."""


class Reader(Protocol):
    """Read-only access to one cluster.

    `get` and `list` raise Unreadable. Any other failure is an InputError.
    """

    label: str
    """The cluster's name in messages, such as `context prod`."""

    @property
    def version(self) -> str | None: ...

    @property
    def catalogue(self) -> ApiCatalogue: ...

    def get(self, object_id: ObjectId, whole: bool = False) -> LiveObject | None: ...

    def list(
        self, kind: Kind, whole: bool = False, label: str = "", namespace: str = "", name: str = ""
    ) -> Iterator[LiveObject]: ...


Connect = Callable[[str | None], Reader]
"""Opens the cluster of a kubeconfig context, or of the current one for None."""
