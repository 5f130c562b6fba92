"""Which kinds a cluster serves, and under which paths."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from prunelint.cluster.reader import Api, ApiCatalogue, Kind
from prunelint.cluster.transport import Transport
from prunelint.manifests.fields import dig, sequence, text

_AGGREGATED = ",".join(
    f"application/json;g=apidiscovery.k8s.io;v={version};as=APIGroupDiscoveryList"
    for version in ("v2", "v2beta1")
)

_Version = tuple[str, list[Api] | None]


def discover(transport: Transport) -> ApiCatalogue:
    """Runs API discovery: two requests, and before Kubernetes 1.27 one more per API version."""
    apis: dict[Kind, Api] = {}
    served, silent = {}, set()
    for path in ("/api", "/apis"):
        status, index = transport.get(path, f"{_AGGREGATED},application/json")
        if status in (401, 403):  # every user who is logged in may read it
            raise transport.refused()
        if status != 200:
            raise transport.unexpected(f"answers {path} with status {status}")
        versions = _aggregated(index) if "items" in index else _one_by_one(index, transport)
        for api_version, found in versions:
            if found is None:
                silent.add(_group(api_version))
                continue
            served[api_version] = frozenset(api.kind[0] for api in found)
            for api in found:
                apis.setdefault(api.kind, api)  # the preferred version comes first
    return ApiCatalogue(apis, served, frozenset(silent))


def path_of(api_version: str) -> str:
    """The URL path of an API version, such as `/apis/apps/v1`."""
    return f"/apis/{api_version}" if _group(api_version) else f"/api/{api_version}"


def _aggregated(index: dict[str, Any]) -> Iterator[_Version]:
    for group in sequence(index, "items"):
        for version in sequence(group, "versions"):
            name = f"{text(group, 'metadata', 'name')}/{text(version, 'version')}".lstrip("/")
            apis = [
                _api(name, kind, text(each, "resource"), text(each, "scope") != "Cluster", each)
                for each in sequence(version, "resources")
                if (kind := text(each, "responseKind", "kind"))
            ]
            yield name, None if text(version, "freshness") == "Stale" else apis


def _one_by_one(index: dict[str, Any], transport: Transport) -> Iterator[_Version]:
    names = [str(version) for version in sequence(index, "versions")] + [
        text(version, "groupVersion")
        for group in sequence(index, "groups")
        for version in (dig(group, "preferredVersion"), *sequence(group, "versions"))
    ]
    for name in dict.fromkeys(filter(None, names)):
        status, listed = transport.get(path_of(name))
        apis = [
            _api(name, text(each, "kind"), plural, dig(each, "namespaced") is True, each)
            for each in sequence(listed, "resources")
            if "/" not in (plural := text(each, "name"))
        ]
        yield name, apis if status == 200 else None


def _api(api_version: str, kind: str, plural: str, is_namespaced: bool, entry: Any) -> Api:
    can_be_listed = {"list", "delete"} <= set(sequence(entry, "verbs"))  # unlike a metric
    short_names = tuple(sequence(entry, "shortNames"))
    full_kind = (kind, _group(api_version))
    return Api(full_kind, api_version, plural, is_namespaced, can_be_listed, short_names)


def _group(api_version: str) -> str:
    return api_version.rpartition("/")[0]
