"""Small servers on loopback: an API server with scripted answers, proxies, and one that drips."""

import json
import select
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from socketserver import StreamRequestHandler

from forge_server import listening
from programs import program


class _ApiServer(BaseHTTPRequestHandler):
    def setup(self):
        if self.server.tls:
            self.request = self.server.tls.wrap_socket(self.request, server_side=True)
        super().setup()

    def do_GET(self):
        path, token = self.path.partition("?")[0], self.headers["Authorization"]
        self.server.requests.append((path, token))
        status, headers, body = 200, {}, {"items": []}
        if token not in (f"Bearer {each}" for each in self.server.tokens):
            status = 401
        elif self.server.faults.get(path):
            status, headers = self.server.faults[path].pop(0)
        elif path == "/apis":
            body = {"items": [_group(*each) for each in self.server.kinds.items()]}
        else:
            body["metadata"] = {"continue": self.server.next_page}
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_POST(self):
        self.server.requests.append((self.path, "POST"))
        self.send_error(405)

    def log_message(self, *args):
        pass


def _group(name, kind):
    resource = {"resource": f"{kind.lower()}s", "responseKind": {"kind": kind}}
    return {"metadata": {"name": name}, "versions": [{"version": "v1", "resources": [resource]}]}


@contextmanager
def api_server(tls=None):
    """It takes the `tokens`. `faults` holds, by path, the next statuses and their headers."""
    with listening(_ApiServer) as server:
        server.tls, server.tokens, server.requests, server.faults = tls, {"good"}, [], {}
        server.next_page = ""
        server.kinds = {"kustomize.toolkit.fluxcd.io": "Kustomization", "add.example": "Widget"}
        yield server


def old_authority(folder):
    """Writes ca.pem, which lacks a key usage, and returns a server's TLS for `api.invalid`."""
    (folder / "ca.cnf").write_text("[req]\ndistinguished_name=dn\n[dn]\n")
    (folder / "names").write_text("subjectAltName=DNS:api.invalid\nauthorityKeyIdentifier=none\n")
    key = "-config ca.cnf -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    for command in (
        f"req -x509 {key} -keyout ca.key -out ca.pem -subj /CN=kubernetes"
        " -addext basicConstraints=critical,CA:TRUE",
        f"req {key} -keyout key.pem -out request.pem -subj /CN=api",
        "x509 -req -in request.pem -CA ca.pem -CAkey ca.key -set_serial 2 -extfile names"
        " -out cert.pem",
    ):
        words = [program("openssl"), *command.split()]
        subprocess.run(words, cwd=folder, capture_output=True, check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    return tls


class _Proxy(StreamRequestHandler):
    def handle(self):
        read, write = self.rfile.read, self.wfile.write
        if read(1) == b"\x05":
            read(read(1)[0])
            write(b"\x05\x02")
            read(1)
            login = [read(read(1)[0]), read(read(1)[0])]
            write(b"\x01\x00")
            read(4)
            self.server.seen.append(b" ".join([*login, read(read(1)[0])]).decode())
            read(2)
            write(b"\x05\x00\x00\x01" + bytes(6))
        else:
            self.server.seen.append(b"".join(iter(self.rfile.readline, b"\r\n")).decode())
            write(b"HTTP/1.1 200 OK\r\n\r\n")
        with socket.create_connection(self.server.target) as far, suppress(OSError):
            other = {far: self.request, self.request: far}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(2**16):
                other[ready].sendall(data)


@contextmanager
def proxy_to(target):
    """Speaks CONNECT and SOCKS5, and leads only to `target`. `seen` has what it was asked."""
    with listening(_Proxy) as server:
        server.target, server.seen = target.server_address, []
        yield server


@contextmanager
def dripping(start):
    """Answers with `start`, and then a byte at a time without end."""
    closing = threading.Event()

    class Handler(StreamRequestHandler):
        def handle(self):
            self.server.connections += 1
            with suppress(OSError):
                self.wfile.write(start)
                while not closing.wait(0.01):
                    self.wfile.write(b" ")

    with listening(Handler) as server:
        server.connections = 0
        try:
            yield server
        finally:
            closing.set()


DRIPS = {"header": b"HTTP/1.1 200 OK\r\nServer: a", "body": b"HTTP/1.1 200 OK\r\n\r\n["}
