"""Reads objects from a cluster, and keeps of each only what Flux looks at."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, urlencode

from prunelint.cluster.discovery import discover, path_of
from prunelint.cluster.reader import ACCESS_REFUSED, Api, Kind, LiveObject, Unreadable
from prunelint.cluster.transport import Transport
from prunelint.config.versions import parse_version
from prunelint.manifests.fields import dig, mapping, sequence, text
from prunelint.manifests.identity import ObjectId
from prunelint.model.apis import is_built_in
from prunelint.model.objects import KUSTOMIZE_GROUP, OPERATOR_GROUP, OWNER_NAME_LABEL

PAGE_SIZE = 500
_LIST_SECONDS = 300  # for all its pages

_SECRET = ("Secret", "")
# No other annotation is kept: kubectl's last-applied-configuration holds a Secret's data.
_FLUX_ANNOTATIONS = (
    *(f"{KUSTOMIZE_GROUP}/", f"{OPERATOR_GROUP}/", "fluxcd.io/", "flux.weave.works/"),
    *("helm.sh/", "meta.helm.sh/"),
)


class Client:
    """The Reader for a real API server. Of a Secret it requests only the metadata."""

    def __init__(self, label: str, transport: Transport) -> None:
        self.label = label
        self._transport = transport
        self.version = _version(transport.get("/version").content)
        self.catalogue = discover(transport)

    def get(self, object_id: ObjectId, whole: bool = False) -> LiveObject | None:
        api = self._api(object_id.group_kind)
        if api is None or (api.is_namespaced and not object_id.namespace):
            return None
        if any(
            part in (".", "..") or "/" in part or "%" in part for part in object_id.namespaced_name
        ):
            return None  # no object can have such a name
        path = f"{_collection(api, object_id.namespace)}/{quote(object_id.name, safe='')}"
        found = self._read(api, path, whole, "PartialObjectMetadata") if object_id.name else None
        return _live_object(api, found, whole) if found else None

    def list(
        self, kind: Kind, whole: bool = False, label: str = "", namespace: str = "", name: str = ""
    ) -> Iterator[LiveObject]:
        api = self._api(kind)
        query = {"limit": str(PAGE_SIZE), **({"labelSelector": label} if label else {})}
        if name:
            query["fieldSelector"] = "metadata.name=" + re.sub(r"[\\,=]", r"\\\g<0>", name)
        deadline = time.monotonic() + _LIST_SECONDS
        while api:
            if time.monotonic() > deadline:
                raise self._transport.unexpected(f"takes over {_LIST_SECONDS} s to list {kind[0]}")
            path = f"{_collection(api, namespace)}?{urlencode(query)}"
            page = self._read(api, path, whole, "PartialObjectMetadataList")
            if page is None and "continue" in query:
                raise self._failure(kind, "its list broke off")
            yield from (_live_object(api, item, whole) for item in sequence(page, "items"))
            query["continue"] = text(page, "metadata", "continue")
            if not query["continue"]:
                return

    def _api(self, kind: Kind) -> Api | None:
        if kind not in self.catalogue.apis and kind[1] in self.catalogue.silent_groups:
            raise self._failure(kind, "its API server does not answer")
        return self.catalogue.apis.get(kind)

    def _failure(self, kind: Kind, why: str) -> Exception:
        """Unreadable for an add-on's kind. If Kubernetes' or Flux's fails, no verdict is safe."""
        if is_built_in(kind[1]) or kind[1].endswith(".fluxcd.io"):
            return self._transport.unexpected(f"gives no {kind[0]}: {why}")
        return Unreadable(kind, why)

    def _read(self, api: Api, path: str, whole: bool, partial: str) -> dict[str, Any] | None:
        metadata = f"application/json;as={partial};g=meta.k8s.io;v=v1"
        if api.kind == _SECRET:
            accept = metadata
        else:
            accept = "application/json" if whole else f"{metadata},application/json"
        status, content = self._transport.get(path, accept)
        if status == 403:
            raise Unreadable(api.kind, ACCESS_REFUSED)
        if status not in (200, 404):
            raise self._failure(api.kind, f"its API fails with status {status}")
        return content if status == 200 else None


def _collection(api: Api, namespace: str) -> str:
    scope = f"/namespaces/{quote(namespace, safe='')}" if api.is_namespaced and namespace else ""
    return f"{path_of(api.api_version)}{scope}/{api.plural}"


def _live_object(api: Api, item: dict[str, Any], whole: bool) -> LiveObject:
    metadata = mapping(item, "metadata")
    annotations = mapping(metadata, "annotations")
    return LiveObject(
        ObjectId(*api.kind, text(metadata, "namespace"), text(metadata, "name")),
        api.api_version,
        mapping(metadata, "labels"),
        {name: annotations[name] for name in annotations if name.startswith(_FLUX_ANNOTATIONS)},
        bool(sequence(metadata, "ownerReferences")),
        "deletionTimestamp" in metadata,
        frozenset(
            text(entry, "manager")
            for entry in sequence(metadata, "managedFields")
            if dig(entry, "fieldsV1", "f:metadata", "f:labels", f"f:{OWNER_NAME_LABEL}") is not None
        ),
        {name: item[name] for name in item if name != "metadata"} if whole else {},
    )


def _version(answer: dict[str, Any]) -> str | None:
    """The Kubernetes version in a `/version` response.

    A build from source may leave `gitVersion` at v0.0.0, and a vendor may add to `minor`.
    """
    minor = f"{text(answer, 'major')}.{text(answer, 'minor').rstrip('+')}"
    for numbers in map(parse_version, (text(answer, "gitVersion"), minor)):
        if numbers and numbers[0]:
            return ".".join(map(str, numbers))
    return None
