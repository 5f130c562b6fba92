"""A server on loopback that follows what GitHub and GitLab document about comments."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

TOKEN = "token-of-the-test"


class Fault(NamedTuple):
    """An answer that replaces the next one to a method. With no status, the line goes dead."""

    method: str
    status: int | None = None
    headers: dict | None = None
    message: str = ""
    carried_out: bool = False
    stalls: bool = False
    content: bytes | None = None
    """The body, in place of JSON."""


class Forge:
    """Has one pull request: number 7 of shop/fleet."""

    def __init__(self, origin):
        self.origin = origin
        self.api_url = origin + self.api_path
        self.login = "prunelint-bot"
        self.read_only = False
        self.comments, self.requests, self.faults, self.pulls = [], [], [], []
        self.closing = threading.Event()

    @property
    def bodies(self):
        return [comment["body"] for comment in self.comments]

    @property
    def writes(self):
        return [
            method for method, path in self.requests if method != "GET" and "/graph" not in path
        ]

    def add(self, author, body):
        self.comments.append({"id": len(self.comments) + 1, "body": body} | self.signed(author))
        return self.comments[-1]

    def answer(self, method, target, headers, data):
        path, _, query = target.partition("?")
        if not self.is_authorised(headers):
            return 401, {"message": "Bad credentials"}, {}
        return self.route(method, path.removeprefix(self.api_path), dict(parse_qsl(query)), data)

    def route(self, method, path, query, data):
        if (method, path) == ("GET", "/user"):
            return 200, next(iter(self.signed(self.login).values())), {}
        if (method, path) == ("GET", self.comments_path):
            return self.page(self.listed(query), path, query)
        edit = method == self.edit_method and re.fullmatch(self.edit_path, path)
        if not edit and (method, path) != ("POST", self.comments_path):
            return 404, {"message": "Not Found"}, {}
        if self.read_only:
            return 403, {"message": "Resource not accessible by integration"}, {}
        if len(data["body"]) > self.body_limit:
            return self.too_long_status, {"message": "Body is too long"}, {}
        if not edit:
            return 201, self.add(self.login, data["body"]), {}
        self.comments[int(edit[1]) - 1].update(body=data["body"])
        return 200, self.comments[int(edit[1]) - 1], {}

    def page(self, items, path, query):
        size, number = min(int(query.get("per_page", 20)), 100), int(query.get("page", 1))
        pages = {"first": 1} | ({"next": number + 1} if number * size < len(items) else {})
        links = ", ".join(
            f'<{self.api_url}{path}?{urlencode(query | {"page": page})}>; rel="{name}"'
            for name, page in pages.items()
        )
        return 200, items[(number - 1) * size : number * size], {"Link": links}


class GitHub(Forge):
    name, api_path, body_limit, too_long_status = "github", "/api/v3", 65_536, 422
    comments_path = "/repos/shop/fleet/issues/7/comments"
    edit_method, edit_path = "PATCH", r"/repos/shop/fleet/issues/comments/(\d+)"

    def signed(self, login):
        return {"user": login and {"login": login}}

    def is_authorised(self, headers):
        return headers["Authorization"] == f"Bearer {TOKEN}"

    def listed(self, query):
        return self.comments

    def route(self, method, path, query, data):
        if path == "/user" and self.login.endswith("[bot]"):
            return 403, {"message": "Resource not accessible by integration"}, {}
        if path == "/api/graphql":
            return 200, {"data": {"viewer": {"login": self.login}}}, {}
        if path == "/repos/shop/fleet/pulls":
            pulls = [pull for pull in self.pulls if pull["head"]["label"] == query["head"]]
            return self.page(pulls, path, query)
        return super().route(method, path, query, data)


class GitLab(Forge):
    name, api_path, body_limit, too_long_status = "gitlab", "/api/v4", 1_000_000, 400
    comments_path = "/projects/shop%2Ffleet/merge_requests/7/notes"
    edit_method, edit_path = "PUT", comments_path + r"/(\d+)"

    def signed(self, login):
        return {"author": login and {"username": login}}

    def is_authorised(self, headers):
        return headers["PRIVATE-TOKEN"] == TOKEN

    def listed(self, query):
        return self.comments if query.get("sort") == "asc" else self.comments[::-1]

    def route(self, method, path, query, data):
        path = path.replace("/projects/42/", "/projects/shop%2Ffleet/")
        return super().route(method, path, query, data)


class _Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        forge = self.server.forge
        forge.requests.append((self.command, self.path))
        data = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
        fault = next((fault for fault in forge.faults if fault.method == self.command), None)
        if fault is None or fault.carried_out:
            status, body, headers = forge.answer(self.command, self.path, self.headers, data)
        if fault:
            forge.faults.remove(fault)
            status, body, headers = fault.status, {"message": fault.message}, fault.headers or {}
            if fault.stalls:
                forge.closing.wait(30)
        if status is not None:
            content = (fault and fault.content) or json.dumps(body).encode()
            self.send_response(status)
            for name, value in {"Content-Length": len(content), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_PUT = handle_any

    def log_message(self, *args):
        pass


@contextmanager
def listening(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.origin = f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


@contextmanager
def serving(kind):
    with listening(_Handler) as server:
        server.forge = kind(server.origin)
        try:
            yield server.forge
        finally:
            server.forge.closing.set()
