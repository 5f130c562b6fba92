"""Finds a chart's URL in an HTTP repository, checking each host on the way before it is asked.

Helm could do this, but it never asks a proxy for an address on loopback. An index could then
send it past the gate, to a service on this machine.
"""

from __future__ import annotations

from typing import Any
from urllib.parse import urljoin

import urllib3
import yaml
from yaml._yaml import CParser

from prunelint import limits
from prunelint.charts import bounds, hosts
from prunelint.charts.gate import TIMED_OUT, Gate
from prunelint.flux.helm.remote_chart import RemoteChart, origin_of
from prunelint.flux.helm.unknown import Unavailable
from prunelint.manifests.fields import dig, text
from prunelint.semver import parse_range


def locate(chart: RemoteChart, login: Any, gate: Gate) -> tuple[str, str]:
    """The version that Flux would choose, and its URL after redirects. Raises Unavailable.

    `login` is the repository's entry in the user's `repositories.yaml`, if any.
    """
    with _open(f"{chart.repository}/index.yaml", chart, login, gate)[1] as response:
        try:
            index = response.read(bounds.INDEX_BYTES + 1)
        except urllib3.exceptions.HTTPError as error:
            raise _failure(error, gate) from None
    if gate.stopped_by:
        raise gate.stopped_by
    if len(index) > bounds.INDEX_BYTES:
        raise Unavailable("limit", f"its repository's index is over {bounds.INDEX_BYTES >> 20} MiB")
    urls = _versions(index, chart.name)
    wanted = parse_range(chart.version)
    version = chart.version if chart.version in urls else wanted and wanted.highest(urls)
    if not version:
        raise Unavailable("download-failed", f"its repository does not have {chart.label}")
    if urls[version].startswith("oci://"):
        return version, urls[version]
    url, response = _open(_joined(f"{chart.repository}/", urls[version]), chart, login, gate)
    response.close()
    return version, url


def _open(
    url: str, chart: RemoteChart, login: Any, gate: Gate
) -> tuple[str, urllib3.BaseHTTPResponse]:
    """The URL that the redirects end at, and its unread response."""
    pool = urllib3.ProxyManager(
        gate.url,
        ca_certs=text(login, "caFile") or None,
        cert_file=text(login, "certFile") or None,
        key_file=text(login, "keyFile") or None,
    )
    for _ in range(bounds.REDIRECTS + 1):
        origin = hosts.require(origin_of(url), gate.named)
        is_home = origin == chart.origin or dig(login, "pass_credentials_all") is True
        user = text(login, "username") if is_home else ""
        headers = urllib3.make_headers(
            basic_auth=f"{user}:{text(login, 'password')}" if user else None,
            basic_auth_encoding="utf-8",
        )
        try:
            response = pool.request(
                "GET",
                url,
                headers=headers,
                retries=False,
                redirect=False,
                preload_content=False,
                timeout=bounds.SILENT_SECONDS,
            )
        except urllib3.exceptions.HTTPError as error:
            raise _failure(error, gate) from None
        if response.status == 200:
            return url, response
        response.close()
        if not (location := response.get_redirect_location()):
            said = "needs a login" if response.status in (401, 403) else f"says {response.status}"
            raise Unavailable("download-failed", f"{origin} {said} for {chart.label}")
        url = _joined(url, location)
    raise Unavailable("download-failed", "its chart's server redirects too often")


def _joined(base: str, reference: str) -> str:
    try:
        return urljoin(base, reference.replace(" ", "%20"))
    except ValueError:
        return ""


def _failure(error: Exception, gate: Gate) -> Unavailable:
    message = "its chart's server cannot be reached"
    if isinstance(error, urllib3.exceptions.ReadTimeoutError):
        message = TIMED_OUT
    elif isinstance(error, urllib3.exceptions.SSLError):
        message = "its chart's server has no trusted certificate"
    return gate.stopped_by or Unavailable("download-failed", message)


def _versions(index: bytes, name: str) -> dict[str, str]:
    """The first URL of each version of a chart. An index is too large to be kept as a whole."""
    fields: dict[tuple[Any, ...], str] = {}
    path: list[Any] = [0]  # an index in a list, a key in a mapping, or None before a key
    next_event: Any = CParser(index).get_event
    try:
        while (event := next_event()) is not None and len(path) < limits.YAML_DEPTH:
            if isinstance(event, yaml.CollectionStartEvent):
                path.append(None if isinstance(event, yaml.MappingStartEvent) else 0)
                continue
            if isinstance(event, yaml.CollectionEndEvent):
                path.pop()
                if path[1:] == ["entries", name]:
                    break
            elif not isinstance(event, yaml.NodeEvent):
                continue
            elif path[-1] is None:
                path[-1] = getattr(event, "value", "")
                continue
            elif path[1:3] == ["entries", name] and path[4:] in (["version"], ["urls", 0]):
                fields[path[3], path[4]] = getattr(event, "value", "")
            path[-1] = path[-1] + 1 if isinstance(path[-1], int) else None
    except yaml.YAMLError:
        raise Unavailable("download-failed", "its repository's index is not YAML") from None
    return {
        version: fields[number, "urls"]
        for (number, key), version in reversed(fields.items())
        if key == "version" and (number, "urls") in fields
    }
