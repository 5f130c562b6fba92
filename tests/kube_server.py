"""A real etcd and kube-apiserver on loopback, with Flux's CRDs. No controller runs."""

import base64
import json
import secrets
import socket
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from urllib.parse import quote

import urllib3
import yaml

from programs import program

# `reader` and `limited` have only the roles that a test binds to them.
USERS = {"admin": "system:masters", "viewer": "system:masters", "reader": "", "limited": ""}
_AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["ResponseStarted", "ResponseComplete"],
    "rules": [{"level": "Metadata", "users": [name for name in USERS if name != "admin"]}],
}


class Kubernetes:
    def __init__(self, folder):
        self.folder = folder
        self.tokens = {name: secrets.token_hex(16) for name in USERS}
        self.port, self._etcd_port, self._peer_port = free_ports(3)
        self.url = f"https://127.0.0.1:{self.port}"
        self._made = {}
        self._apis = {}
        _write_credentials(folder, self.tokens)
        (folder / "audit.json").write_text(json.dumps(_AUDIT_POLICY))
        trust = ssl.create_default_context(cafile=folder / "cert.pem")
        self._pool = urllib3.PoolManager(ssl_context=trust, maxsize=8, retries=False, timeout=60)

    def commands(self):
        client, peer = (f"http://127.0.0.1:{port}" for port in (self._etcd_port, self._peer_port))
        etcd = {
            "data-dir": "etcd",
            "listen-client-urls": client,
            "advertise-client-urls": client,
            "listen-peer-urls": peer,
            "initial-advertise-peer-urls": peer,
            "initial-cluster": f"default={peer}",
            "unsafe-no-fsync": "true",
        }
        server = {
            "etcd-servers": client,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "endpoint-reconciler-type": "none",
            "secure-port": self.port,
            "tls-cert-file": "cert.pem",
            "tls-private-key-file": "key.pem",
            "client-ca-file": "cert.pem",
            "token-auth-file": "tokens.csv",
            "authorization-mode": "RBAC",
            "service-account-issuer": self.url,
            "service-account-key-file": "key.pem",
            "service-account-signing-key-file": "key.pem",
            "service-cluster-ip-range": "10.0.0.0/16",
            "disable-admission-plugins": "ServiceAccount,StorageObjectInUseProtection",
            "watch-cache": "false",
            "enable-priority-and-fairness": "false",
            "audit-policy-file": "audit.json",
            "audit-log-path": "audit.log",
        }
        for name, flags in (("etcd", etcd), ("kube-apiserver", server)):
            yield [program(name), *(f"--{flag}={value}" for flag, value in flags.items())]

    def kubeconfig(self, path, user="viewer", name="test", server=None, credentials=None):
        """Writes a file with one context, which is the current one, and returns its path."""
        authority = base64.b64encode((self.folder / "cert.pem").read_bytes()).decode()
        cluster = {"server": server or self.url, "certificate-authority-data": authority}
        content = {
            "current-context": name,
            "clusters": [{"name": name, "cluster": cluster}],
            "users": [{"name": name, "user": credentials or {"token": self.tokens[user]}}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        }
        path.write_text(yaml.safe_dump(content))
        return str(path)

    def call(self, method, path, body=None, content_type="application/json", user="admin"):
        headers = {"Authorization": f"Bearer {self.tokens[user]}", "Content-Type": content_type}
        data = None if body is None else json.dumps(body)
        return self._pool.request(method, self.url + path, body=data, headers=headers)

    def apply(self, *documents, manager="kustomize-controller", lasting=False):
        """Namespaces and CRDs always last; the rest goes at `clear`."""

        def one(document):
            path, patch = self._path(document), "application/apply-patch+yaml"
            for part in ("", "/status") if "status" in document else ("",):
                address = f"{path}{part}?fieldManager={manager}&force=true"
                answer = self.call("PATCH", address, document, patch)
                assert answer.status < 300, answer.data
            if not lasting and document["kind"] not in ("Namespace", "CustomResourceDefinition"):
                self._made[path] = None

        namespaces = [each for each in documents if each["kind"] == "Namespace"]
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(one, namespaces))
            list(pool.map(one, [each for each in documents if each["kind"] != "Namespace"]))

    def patch(self, target, change):
        """As `flux suspend` and `kubectl annotate` do."""
        path = self._path(target) + "/status" * ("status" in change)
        answer = self.call("PATCH", path, change, "application/merge-patch+json")
        assert answer.status == 200, answer.data

    def delete(self, target):
        assert self.call("DELETE", self._path(target)).status == 200

    def clear(self):
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda path: self.call("DELETE", path), self._made))
        self._made.clear()

    def requests(self):
        """What the audit log holds of everyone but the admin."""
        log = self.folder / "audit.log"
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    def is_ready(self):
        try:
            return self.call("GET", "/readyz").status == 200
        except urllib3.exceptions.HTTPError:
            return False

    def define(self, *definitions):
        self.apply(*definitions)
        for spec in (each["spec"] for each in definitions):
            api_version = f"{spec['group']}/{spec['versions'][0]['name']}"
            wait_until(lambda: self._api(api_version, spec["names"]["kind"]))  # noqa: B023

    def _api(self, api_version, kind):
        if (api_version, kind) not in self._apis:
            answer = self.call("GET", _prefix(api_version))
            for each in answer.json()["resources"] if answer.status == 200 else ():
                self._apis.setdefault((api_version, each["kind"]), each)
        return self._apis.get((api_version, kind))

    def _path(self, document):
        api, metadata = self._api(document["apiVersion"], document["kind"]), document["metadata"]
        scope = f"/namespaces/{metadata['namespace']}" if api["namespaced"] else ""
        return f"{_prefix(document['apiVersion'])}{scope}/{api['name']}/{quote(metadata['name'])}"


def free_ports(number):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(number)]
        return [each.getsockname()[1] for each in held]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "the API server did not get there in two minutes"
        time.sleep(0.05)


def flux_manifests(kubeconfig):
    components = "--components=source-controller,kustomize-controller,helm-controller"
    command = [program("flux"), "install", "--export", components]
    done = subprocess.run(command, env={"KUBECONFIG": kubeconfig}, capture_output=True, check=True)
    return list(filter(None, yaml.load_all(done.stdout, yaml.CSafeLoader)))


@contextmanager
def running(folder):
    server = Kubernetes(folder)
    with ExitStack() as stack:
        log, processes = stack.enter_context((folder / "log.txt").open("w")), []
        for command in server.commands():
            process = subprocess.Popen(command, cwd=folder, env={}, stdout=log, stderr=log)
            processes.append(stack.enter_context(process))
            stack.callback(process.kill)
        server.flux = flux_manifests(server.kubeconfig(folder / "kubeconfig"))
        wait_until(lambda: any(each.poll() is not None for each in processes) or server.is_ready())
        assert server.is_ready(), (folder / "log.txt").read_text()[-1500:]
        server.define(*(d for d in server.flux if d["kind"] == "CustomResourceDefinition"))
        yield server


def _prefix(api_version):
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"


def _write_credentials(folder, tokens):
    """One self-signed certificate serves as the server's, as the authority, and as a client's."""
    rows = [f"{tokens[name]},{name},{name},{group}".rstrip(",") for name, group in USERS.items()]
    (folder / "tokens.csv").write_text("\n".join(rows))
    command = "req -x509 -newkey rsa:2048 -nodes -days 2"
    command += " -keyout key.pem -out cert.pem -subj /CN=viewer/O=system:masters"
    command += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [program("openssl"), *command.split()], cwd=folder, capture_output=True, check=True
    )
