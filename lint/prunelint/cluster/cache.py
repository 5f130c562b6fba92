"""Caches what is read from a cluster, so that each object is requested once."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

from prunelint.cluster.kustomizations import LiveKustomization, read_live_kustomization
from prunelint.cluster.reader import Kind, LiveObject, Reader, Unreadable
from prunelint.manifests.identity import ObjectId
from prunelint.model.apis import REMOVED_KUBERNETES_APIS
from prunelint.model.objects import KUSTOMIZATION, Declared, Key

Answer = LiveObject | Unreadable | None
"""The result of reading an object. None means that it does not exist."""

AT_ONCE = 8
_NEW_GROUPS = {
    (kind, old.partition("/")[0]): api.replacement.partition("/")[0]
    for (old, kind), api in REMOVED_KUBERNETES_APIS.items()
    if api.replacement
}


class CachedReader:
    """A cluster reader that caches its answers, and maps Git's object ids to the cluster's."""

    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self._answers: dict[tuple[ObjectId, bool], Answer] = {}

    @cached_property
    def kustomizations(self) -> Mapping[Key, LiveKustomization]:
        """Every Flux Kustomization in the cluster. Raises Unreadable."""
        found = map(read_live_kustomization, self.reader.list(KUSTOMIZATION, whole=True))
        return {each.spec.key: each for each in found}

    def get(self, object_id: ObjectId, whole: bool = False) -> Answer:
        """An object's metadata, or with `whole` all of it. Unreadable is returned, not raised."""
        if (object_id, whole) not in self._answers:
            self._answers[object_id, whole] = self._ask(object_id, whole)
        return self._answers[object_id, whole]

    def get_all(self, ids: Iterable[ObjectId], whole: Iterable[Kind] = ()) -> list[Answer]:
        """Reads objects in parallel: metadata alone, except for the kinds in `whole`."""
        kinds = frozenset(whole)
        with ThreadPoolExecutor(AT_ONCE) as pool:
            return list(pool.map(lambda each: self.get(each, each.group_kind in kinds), ids))

    def id_of(self, item: Declared) -> ObjectId:
        """The id that a declared object has in the cluster."""
        written = item.resource.namespace if item.resource else ""
        return self.located(item.id, written)

    def located(self, object_id: ObjectId, default_namespace: str = "") -> ObjectId:
        """The id with the cluster's group and scope: Git guesses scopes, and kinds change group."""
        apis, kind = self.reader.catalogue.apis, object_id.group_kind
        api = apis.get((object_id.kind, _NEW_GROUPS.get(kind, object_id.group))) or apis.get(kind)
        if api is None:
            return object_id
        namespace = (object_id.namespace or default_namespace) if api.is_namespaced else ""
        return ObjectId(*api.kind, namespace, object_id.name)

    def resource(self, kind: Kind) -> str:
        """A kind's resource name, such as `deployments.apps`."""
        api = self.reader.catalogue.apis.get(kind)
        return api.resource if api else ".".join(filter(None, kind))

    def _ask(self, object_id: ObjectId, whole: bool) -> Answer:
        try:
            if object_id.group_kind == KUSTOMIZATION and "kustomizations" in vars(self):
                kustomization = self.kustomizations.get(Key("", object_id))
                return kustomization.live_object if kustomization else None
            return self.reader.get(object_id, whole)
        except Unreadable as problem:
            return problem
