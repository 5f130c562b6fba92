"""An object in a build, with the names that it has had and the edits that it has been through."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

from prunelint.kustomize.failures import Failure, Gap
from prunelint.kustomize.schema import is_known_as_cluster_scoped
from prunelint.manifests.fields import text
from prunelint.manifests.place import FieldKey, Place
from prunelint.manifests.scalars import spell
from prunelint.quoting import shown

Keys = tuple[FieldKey, ...]
Edit = Callable[[Keys], Place | Keys]
"""Traces a field back through one edit: to the place that wrote it, or else to its earlier keys."""
CLUSTER = "_non_namespaceable_"  # kustomize's word, which selectors can see


class Trace(partial[Place | Keys]):
    """An Edit that compares by value, so that an object which is built again equals what it was."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Trace) and (self.func, self.args) == (other.func, other.args)


class Name(NamedTuple):
    """A kind, namespace and name that an object has had during the build."""

    kind: str
    scope: str
    name: str


class Past(NamedTuple):
    """An object's history in the build, such as earlier names: kustomize's build annotations."""

    names: tuple[Name, ...] = ()
    prefixes: tuple[str, ...] = ()
    suffixes: tuple[str, ...] = ()
    needs_hash: bool = False
    name_hash: str = ""
    variables: tuple[str, ...] = ()
    flaw: Failure | Gap | None = None
    """What fails the build if the object is still there at the end."""
    unread: frozenset[str] = frozenset()
    """`spec` or `metadata`, if a variable of unknown value fills a switch or marker there."""


_NO_PAST = Past()


class Resource(NamedTuple):
    """A Kubernetes object in a build, with where it was written and how it has been edited."""

    data: dict[str, Any]
    """The manifest. It is shared with other builds: never change it."""
    origin: Place
    api_version: str
    group: str
    kind: str
    namespace: str
    name: str
    scope: str
    """The namespace as kustomize compares it: `default` for none, or CLUSTER."""
    past: Past
    edits: tuple[Edit, ...]
    defaults: tuple[str, str] | None = None
    """Its namespace and name if the unknown variables in them take their defaults."""

    @classmethod
    def of(
        cls,
        data: dict[str, Any],
        origin: Place,
        past: Past = _NO_PAST,
        edits: tuple[Edit, ...] = (),
    ) -> Resource:
        api_version, kind = spell(data.get("apiVersion")), spell(data.get("kind"))
        metadata = data.get("metadata")
        name = namespace = ""
        if isinstance(metadata, dict):
            name, namespace = spell(metadata.get("name")), spell(metadata.get("namespace"))
            if "annotations" in metadata:
                data = _with_text_annotations(data, metadata)
        group, scope = _group_and_scope(api_version, kind)
        scope = scope or namespace or "default"
        return cls(data, origin, api_version, group, kind, namespace, name, scope, past, edits)

    @property
    def version(self) -> str:
        return self.api_version.split("/", 1)[-1]

    @property
    def generated_name(self) -> str | None:
        """The name without its content hash, if it was given one."""
        return self.name.removesuffix(f"-{self.past.name_hash}") if self.past.name_hash else None

    @property
    def label(self) -> str:
        name = "/".join(filter(None, (self.namespace, self.name)))
        # RBAC's names have colons, as in `system:controller:web`.
        return f"{shown(self.kind)} {':'.join(map(shown, name.split(':')))}"

    @property
    def names(self) -> tuple[Name, ...]:
        """Every name that the object has had, from the first to the present one."""
        return (*self.past.names, Name(self.kind, self.scope, self.name))

    def place_of(self, *keys: FieldKey) -> Place:
        """Where the value now at these keys was written.

        A mapping or a list belongs to what made it, not to what changed a part of it later.
        """
        if not keys:
            return self.origin
        for edit in reversed(self.edits):
            found = edit(keys)
            if isinstance(found, Place):
                return found
            keys = found
        return self.origin.at(*keys)

    def with_data(self, data: dict[str, Any]) -> Resource:
        return Resource.of(data, self.origin, self.past, self.edits)

    def edited(self, data: dict[str, Any], edit: Edit, past: Past | None = None) -> Resource:
        return Resource.of(data, self.origin, past or self.past, (*self.edits, edit))

    def setting(
        self, keys: Keys, value: Any, place: Place | None, past: Past | None = None
    ) -> Resource:
        """A copy with a value set at these keys.

        Without a `place`, the field is still traced to where it was written before.
        """
        edits = self.edits
        if place:
            edits += (Trace(_was_set, keys, place),)
        return Resource.of(put(self.data, keys, value), self.origin, past or self.past, edits)

    def past_with_name(self) -> Past:
        """The history with the present name added, so that the name matches after a rename."""
        past, name = self.past, Name(self.kind, self.scope, self.name)
        return past if name in past.names else Past((*past.names, name), *past[1:])


def put(data: Any, keys: Keys, value: Any) -> Any:
    """A copy of `data` with a value set at these keys, sharing all that is not on their path.

    Missing parents are created, and a list may grow by one item.
    """
    if not keys:
        return value
    key = keys[0]
    if isinstance(key, str):
        mapping = data.copy() if isinstance(data, dict) else {}
        mapping[key] = put(mapping.get(key), keys[1:], value) if len(keys) > 1 else value
        return mapping
    items = data.copy() if isinstance(data, list) else []
    items[key : key + 1] = [put(items[key] if key < len(items) else None, keys[1:], value)]
    return items


def _was_set(written: Keys, place: Place, keys: Keys) -> Place | Keys:
    return place if keys[: len(written)] == written else keys


@lru_cache(maxsize=4096)
def _group_and_scope(api_version: str, kind: str) -> tuple[str, str]:
    group = api_version.partition("/")[0] if "/" in api_version else ""
    return group, CLUSTER if is_known_as_cluster_scoped(api_version, kind) else ""


def _with_text_annotations(data: dict[str, Any], metadata: dict[str, Any]) -> dict[str, Any]:
    """The data with annotations as kustomize writes them: as text, and no key for none."""
    annotations = metadata["annotations"]
    if not annotations or not isinstance(annotations, dict):
        return {**data, "metadata": {k: v for k, v in metadata.items() if k != "annotations"}}
    for value in annotations.values():
        if not isinstance(value, str):
            texts = {key: text(annotations, key) for key in annotations}
            return {**data, "metadata": {**metadata, "annotations": texts}}
    return data
