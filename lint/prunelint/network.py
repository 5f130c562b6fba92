"""HTTP for the forge and the cluster: proxies, TLS, and a deadline for each whole response."""

from __future__ import annotations

import ssl
from concurrent import futures
from threading import Thread
from typing import Any, NamedTuple
from urllib.parse import unquote

import urllib3
from urllib3 import exceptions

_RESPONSE_BYTES = 256 * 2**20


class Overdue(exceptions.TimeoutError):
    """The response was not complete at its deadline. The request may still be carried out."""


class Response(NamedTuple):
    """An HTTP response, read to its end."""

    status: int
    headers: urllib3.HTTPHeaderDict
    content: bytes

    @property
    def retry_after(self) -> float | None:
        """The seconds that `Retry-After` asks for, and at least one."""
        try:
            return max(urllib3.Retry().parse_retry_after(self.headers.get("Retry-After", "")), 1)
        except (exceptions.InvalidHeader, ValueError, OverflowError):
            return None


def trusting(authority_file: str | None = None) -> ssl.SSLContext:
    """TLS that trusts these authorities, or else the system's, on the terms that Go does.

    Python 3.13's default also demands extensions that older authorities, such as EKS's, lack.
    """
    context = ssl.create_default_context(cafile=authority_file)
    context.verify_flags = ssl.VERIFY_X509_TRUSTED_FIRST | ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def pool(proxy: str | None, **options: Any) -> urllib3.PoolManager:
    """Connections that are direct, or go through a proxy. A bad address raises ValueError."""
    if not proxy:
        return urllib3.PoolManager(**options)
    address = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
    login, address = unquote(address.auth or ""), address._replace(auth=None)
    if address.scheme in ("socks5", "socks5h"):
        from urllib3.contrib.socks import SOCKSProxyManager

        user, _, password = login.partition(":")
        # As with Go, the proxy resolves names: a private one may exist only behind it.
        url = address._replace(scheme="socks5h").url
        return SOCKSProxyManager(url, user or None, password or None, **options)
    headers = urllib3.make_headers(proxy_basic_auth=login or None)
    return urllib3.ProxyManager(address.url, proxy_headers=headers, **options)


def send(
    connections: urllib3.PoolManager, method: str, url: str, seconds: float, **options: Any
) -> Response:
    """Makes one request, with no retry or redirect. Raises urllib3's errors, and Overdue.

    A socket's timeout starts anew with each byte, so the deadline is kept from another thread.
    """
    result: futures.Future[Response] = futures.Future()

    def exchange() -> None:
        try:
            with connections.request(
                method, url, retries=False, redirect=False, preload_content=False, **options
            ) as response:
                content = b"".join(_chunks(response))
            result.set_result(Response(response.status, response.headers, content))
        except Exception as error:
            result.set_exception(error)

    Thread(target=exchange, daemon=True).start()
    if futures.wait([result], seconds).not_done:
        raise Overdue(f"it was not complete after {seconds:.0f} s")
    return result.result()


def _chunks(response: urllib3.BaseHTTPResponse) -> list[bytes]:
    chunks, size = [], 0
    while chunk := response.read(2**20):
        chunks.append(chunk)
        if (size := size + len(chunk)) > _RESPONSE_BYTES:
            raise exceptions.ProtocolError(f"it is over {_RESPONSE_BYTES // 2**20} MiB")
    return chunks
