"""A Kubernetes control plane with no nodes, on a loopback port."""

import base64
import json
import subprocess
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import urllib3

from lab.objects import Object, condition, identity
from lab.processes import NotPlayed, running, tool, until
from lab.storage import ETCD, Storage

_CONTROLLERS = (
    "namespace",
    "garbagecollector",
    "serviceaccount",
    "pvc-protection",
    "pv-protection",
    "statefulset",
    "clusterrole-aggregation",
)
_TOKEN = "lab"


class ControlPlane:
    """An API server and Kubernetes' own controllers. Several share one etcd, by `number`."""

    def __init__(self, folder: Path, number: int, stack: ExitStack) -> None:
        self.kubeconfig, self.storage = folder / "kubeconfig", Storage(f"/cluster{number}")
        self._url = f"https://127.0.0.1:{6443 + number}"
        folder.mkdir()
        self._write_credentials(folder)
        self._pool = urllib3.PoolManager(ca_certs=str(folder / "cert.pem"), retries=False)
        stack.enter_context(running(folder, tool("kube-apiserver"), self._server_flags(number)))
        until(self._is_ready, "kube-apiserver")
        manager = {
            "kubeconfig": self.kubeconfig,
            "controllers": ",".join(_CONTROLLERS),
            "leader-elect": "false",
            "secure-port": 0,
        }
        stack.enter_context(running(folder, tool("kube-controller-manager"), manager))
        until(lambda: len(self.get("/api/v1/serviceaccounts")["items"]) == 4, "default accounts")
        admin = "/apis/rbac.authorization.k8s.io/v1/clusterroles/admin"
        until(lambda: self.get(admin).get("rules"), "the aggregated roles")
        self.storage.mark()

    def get(self, path: str) -> Any:
        """The server's answer, which is a `Status` if it refuses."""
        return self._request("GET", path).json()

    def apply(self, *items: Object, manager: str = "lab") -> None:
        """Applies on the server's side, and waits until any CRD among the items is served."""
        for item in items:
            path = f"{self._path(item)}?fieldManager={manager}&force=true"
            answer = self._request("PATCH", path, item, "apply-patch+yaml")
            if answer.status >= 300:
                raise NotPlayed(f"{identity(item)}: {answer.json()['message']}")
        paths = [self._path(item) for item in items if item["kind"] == "CustomResourceDefinition"]
        until(lambda: all(map(self._is_established, paths)), "CRDs")

    def patch(self, item: Object, change: Object, manager: str = "lab") -> None:
        """Merges a change into an object, unless it has gone meanwhile."""
        path = f"{self._path(item)}?fieldManager={manager}"
        answer = self._request("PATCH", path, change, "merge-patch+json")
        if answer.status not in (200, 404):
            raise NotPlayed(f"{identity(item)}: {answer.json()['message']}")

    def _is_established(self, path: str) -> bool:
        return condition(self.get(path), "Established").get("status") == "True"

    def _path(self, item: Object) -> str:
        api, metadata = item["apiVersion"], item["metadata"]
        root = f"/apis/{api}" if "/" in api else f"/api/{api}"
        answer = self._request("GET", root)
        for resource in answer.json()["resources"] if answer.status == 200 else ():
            if resource["kind"] == item["kind"] and "/" not in resource["name"]:
                scope = f"/namespaces/{metadata['namespace']}" if resource["namespaced"] else ""
                return f"{root}{scope}/{resource['name']}/{metadata['name']}"
        raise NotPlayed(f"{api} {item['kind']} is not served")

    def _request(
        self, method: str, path: str, body: Object | None = None, media: str = "json"
    ) -> urllib3.BaseHTTPResponse:
        headers = {"Authorization": f"Bearer {_TOKEN}", "Content-Type": f"application/{media}"}
        text = json.dumps(body) if body else None
        return self._pool.request(method, self._url + path, body=text, headers=headers)

    def _is_ready(self) -> bool:
        try:
            return self._request("GET", "/readyz").status == 200
        except urllib3.exceptions.HTTPError:
            return False

    def _write_credentials(self, folder: Path) -> None:
        request = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=lab -keyout key.pem"
        names = "-out cert.pem -addext subjectAltName=IP:127.0.0.1"
        call = [str(tool("openssl")), *request.split(), *names.split()]
        subprocess.run(call, cwd=folder, check=True, capture_output=True)
        (folder / "tokens.csv").write_text(f"{_TOKEN},admin,admin,system:masters\n")
        authority = base64.b64encode((folder / "cert.pem").read_bytes()).decode()
        cluster = {"server": self._url, "certificate-authority-data": authority}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "lab",
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": "lab", "user": {"token": _TOKEN}}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
        }
        self.kubeconfig.write_text(json.dumps(config))

    def _server_flags(self, number: int) -> dict[str, object]:
        return {
            "etcd-servers": ETCD,
            "etcd-prefix": f"/cluster{number}",
            "secure-port": 6443 + number,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "endpoint-reconciler-type": "none",
            "tls-cert-file": "cert.pem",
            "tls-private-key-file": "key.pem",
            "cert-dir": "certs",
            "token-auth-file": "tokens.csv",
            "authorization-mode": "RBAC",
            "service-account-issuer": self._url,
            "service-account-key-file": "key.pem",
            "service-account-signing-key-file": "key.pem",
            "service-cluster-ip-range": "10.0.0.0/16",
            "disable-admission-plugins": "ServiceAccount",
            "enable-priority-and-fairness": "false",
            "storage-media-type": "application/json",
            "watch-cache": "false",
        }
