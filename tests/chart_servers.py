"""A chart repository, a proxy and a real OCI registry, on loopback."""

import base64
import ctypes
import json
import os
import select
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from programs import program
from releases import archive_of, chart_files

USER, PASSWORD = "ada", "sesame"
LOGIN = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
STALL, DRIP = object(), object()

_BCRYPT = "$2b$04$abcdefghijklmnopqrstuuinwY/tkBVrn3xrxQI/TgnMHhkvl85RW"
_CLONE_NEWNET = 0x40000000


@contextmanager
def own_network():
    """Moves this thread, and all that it starts, into an empty network, where that is allowed."""
    if sys.platform != "linux" or not shutil.which("ip"):
        yield
        return
    libc = ctypes.CDLL(None)
    with open("/proc/thread-self/ns/net") as outside:
        is_apart = libc.unshare(_CLONE_NEWNET) == 0
        try:
            if is_apart:
                subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            yield
        finally:
            assert not is_apart or libc.setns(outside.fileno(), _CLONE_NEWNET) == 0


class Server(ThreadingHTTPServer):
    """Serves `pages`: bytes, a URL to redirect to, STALL or DRIP.

    As a proxy, it answers for every host itself, and joins every tunnel to `tunnel_port`.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages, self.asked, self.logins = {}, [], []
        self.needs_login = False
        self.tunnel_port = None
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def publish(self, *versions, folder="", template=None, at=""):
        entries = [{"version": each, "urls": [f"{at}shop-{each}.tgz"]} for each in versions]
        other = [{"version": "9.0.0", "urls": ["other.tgz"], "dependencies": [{"version": "1"}]}]
        index = {"apiVersion": "v1", "entries": {"other": other, "shop": entries}}
        self.pages[f"{folder}/index.yaml"] = json.dumps(index).encode()
        for each in versions:
            archive = archive_of(chart_files(template, version=each))
            self.pages[f"{folder}/shop-{each}.tgz"] = archive


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.server.logins.append(login := self.headers["Authorization"])
        page = self.server.pages.get(urlsplit(self.path).path, self.server.pages.get("*"))
        if page is STALL:
            self.server.closing.wait()
        elif self.server.needs_login and login != f"Basic {LOGIN}":
            self.send_error(401)
        elif page is None:
            self.send_error(404)
        elif isinstance(page, str):
            self.send_response(302)
            self.send_header("Location", page)
            self.end_headers()
        else:
            self.send_response(200)
            self.end_headers()
            with suppress(OSError):
                while page is DRIP and not self.server.closing.wait(0.05):
                    self.wfile.write(b"#")
                self.wfile.write(b"" if page is DRIP else page)

    do_HEAD = do_GET

    def do_CONNECT(self):
        self.server.asked.append(self.path)
        self.send_response(200)
        self.end_headers()
        port = self.server.tunnel_port
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as far:
            while True:
                ready = select.select([self.connection, far], [], [])[0][0]
                if not (data := ready.recv(2**16)):
                    return
                (self.connection if ready is far else far).sendall(data)

    def log_message(self, *arguments):
        pass


@contextmanager
def registry(folder):
    """The port of a registry with TLS and a login. Its certificate is `folder/cert.pem`."""
    cert, key = folder / "cert.pem", folder / "key.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=registry"
    hosts = ["-addext", "subjectAltName=DNS:registry.test"]
    command = [program("openssl"), *request.split(), *hosts, "-keyout", key, "-out", cert]
    subprocess.run(command, check=True, capture_output=True)
    (folder / "users").write_text(f"{USER}:{_BCRYPT}\n")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {
        "version": "0.1",
        "storage": {"inmemory": {}},
        "auth": {"htpasswd": {"realm": "charts", "path": str(folder / "users")}},
        "http": {"addr": f"127.0.0.1:{port}", "tls": {"certificate": str(cert), "key": str(key)}},
    }
    (folder / "registry.yaml").write_text(json.dumps(settings))
    command = [program("docker-registry"), "serve", folder / "registry.yaml"]
    with open(os.devnull, "w") as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
        try:
            while process.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.02)
            assert process.poll() is None
            yield port
        finally:
            process.kill()
