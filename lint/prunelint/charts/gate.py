"""A proxy on loopback that one download goes through, which holds it to its hosts and bounds.

Helm follows redirects and asks token servers by itself, and has no option to limit either. TLS
passes through unopened.
"""

from __future__ import annotations

import base64
import select
import socket
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from prunelint.charts import bounds, hosts
from prunelint.flux.helm.remote_chart import origin_of
from prunelint.flux.helm.unknown import Unavailable

_HEAD_BYTES = 2**16
_POLL_SECONDS = 0.2
TIMED_OUT = "its chart's server did not answer in time"


class Gate:
    """A context manager that serves as an HTTP proxy at `url`. It uses the user's own, if any."""

    def __init__(self, named: Collection[str]) -> None:
        self.named = named
        self.stopped_by: Unavailable | None = None
        """Why a connection was first refused or cut."""
        self._deadline = time.monotonic() + bounds.DOWNLOAD_SECONDS
        self._last_heard = time.monotonic()
        self._received = 0
        self._is_open = True
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.settimeout(_POLL_SECONDS)
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"

    def __enter__(self) -> Gate:
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._is_open = False

    @property
    def seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0.001)

    def _accept(self) -> None:
        with self._listener:
            while self._is_open:
                with suppress(OSError):
                    client, _ = self._listener.accept()
                    threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client:
            try:
                client.settimeout(bounds.SILENT_SECONDS)
                self._forward(client)
            except Unavailable as problem:
                self.stopped_by = self.stopped_by or problem
            except TimeoutError:
                self.stopped_by = self.stopped_by or Unavailable("download-failed", TIMED_OUT)
            except (OSError, ValueError):
                pass  # the client reports a closed connection

    def _forward(self, client: socket.socket) -> None:
        request = b""
        while b"\r\n\r\n" not in request:
            if len(request) > _HEAD_BYTES or not (more := client.recv(_HEAD_BYTES)):
                return
            request += more
        if self.stopped_by:
            return
        head, _, body = request.partition(b"\r\n\r\n")
        first, *headers = head.decode("latin-1").split("\r\n")
        method, target, version = first.split(" ")
        is_tunnel = method == "CONNECT"
        origin = origin_of(f"https://{target}" if is_tunnel else target)
        server = urlsplit(hosts.require(origin, self.named))
        address = (server.hostname, server.port or (443 if is_tunnel else 80))
        if not is_tunnel:  # so that a request to another host comes on a new connection
            headers = [line for line in headers if not line.lower().startswith("connection:")]
            headers.append("Connection: close")
        proxy = None if proxy_bypass(server.netloc) else getproxies().get(server.scheme)
        if proxy:
            via = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
            address = (via.hostname, via.port or 80)
            if via.username:
                login = unquote(f"{via.username}:{via.password or ''}").encode()
                headers.append(f"Proxy-Authorization: Basic {base64.b64encode(login).decode()}")
        elif not is_tunnel:
            target = "/" + "".join(target.split("/", 3)[3:])
        with socket.create_connection(address, bounds.SILENT_SECONDS) as upstream:
            if is_tunnel and not proxy:
                client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                lines = [f"{method} {target} {version}", *headers, "", ""]
                upstream.sendall("\r\n".join(lines).encode("latin-1"))
            upstream.sendall(body)
            self._relay(client, upstream)

    def _relay(self, client: socket.socket, upstream: socket.socket) -> None:
        self._last_heard = time.monotonic()
        while self._is_open:
            if time.monotonic() > min(self._deadline, self._last_heard + bounds.SILENT_SECONDS):
                raise TimeoutError
            for ready in select.select([client, upstream], [], [], _POLL_SECONDS)[0]:
                if not (data := ready.recv(2**16)):
                    return
                self._last_heard = time.monotonic()
                self._received += len(data)
                if self._received > bounds.DOWNLOAD_BYTES:
                    most = bounds.DOWNLOAD_BYTES >> 20
                    raise Unavailable("limit", f"its chart's download is over {most} MiB")
                (upstream if ready is client else client).sendall(data)
