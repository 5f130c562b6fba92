"""Which proxy leads to a cluster, as kubectl chooses it."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit


def from_environment(server: str, environment: Mapping[str, str]) -> str | None:
    """The proxy for a server, unless it is on loopback or in NO_PROXY. May raise ValueError."""

    def variable(name: str) -> str:
        return environment.get(name.upper()) or environment.get(name, "")

    address = urlsplit(server)
    host, port = address.hostname or "", address.port or (80 if address.scheme == "http" else 443)
    exempt = ["localhost", "127.0.0.0/8", "::1", *variable("no_proxy").lower().split(",")]
    if any(_covers(entry.strip(), host, port) for entry in exempt):
        return None
    return variable(f"{address.scheme}_proxy") or None


def _covers(entry: str, host: str, port: int) -> bool:
    """Whether an entry of NO_PROXY, which is `*`, a network or a domain, covers a server."""
    name = entry.removesuffix(f":{port}").strip("[]")
    with suppress(ValueError):
        return ip_address(host) in ip_network(name, strict=False)
    if name.startswith((".", "*.")):
        return host.endswith(name.lstrip("*"))
    return name == "*" or (bool(name) and f".{host}".endswith(f".{name}"))
