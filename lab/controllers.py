"""Flux's controllers, as processes that stay up from one play to the next."""

import re
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import urllib3
import yaml

from lab.objects import Files, Object, dig
from lab.processes import NotPlayed, running

# Each program, and a text without which a repository has no use for it.
_NEEDED_FOR = {
    "source-controller": b"",
    "kustomize-controller": b"",
    "helm-controller": b"HelmRelease",
    "flux-operator": b"ResourceSet",
}
_FLAGS = {
    "health-addr": "0",
    "storage-addr": "127.0.0.1:9090",
    "storage-adv-addr": "127.0.0.1:9090",
    "storage-path": "artifacts",
    "requeue-dependency": "1s",
    "interval-jitter-percentage": "0",
    "web-server-port": "0",
    "enable-leader-election": "false",
}
_WORK = re.compile(r"^(?:workqueue_depth|controller_runtime_active_workers)\{.*\} (\S+)$", re.M)


class Controllers:
    """The programs in a release's `bin/`. Its `crds/` holds their definitions."""

    def __init__(self, release: Path, folder: Path, kubeconfig: Path) -> None:
        self._release, self._folder, self._kubeconfig = release, folder, kubeconfig
        self._running: dict[str, ExitStack] = {}
        (folder / "artifacts").mkdir()

    def definitions(self) -> Iterator[Object]:
        """The release's CRDs, with defaults that keep a play from waiting for Pods."""
        for path in sorted((self._release / "crds").glob("*.yaml")):
            for item in yaml.load_all(path.read_text(), yaml.CSafeLoader):
                if dig(item, "kind") == "CustomResourceDefinition":
                    yield _impatient(item)

    def start_for(self, commits: list[Files]) -> None:
        """Leaves exactly those running that the commits need."""
        for name, mark in _NEEDED_FOR.items():
            if not any(mark in text for files in commits for text in files.values()):
                self.stop(name)
            elif name not in self._running:
                self.start(name)

    def start(self, name: str) -> None:
        """Starts one controller."""
        program = self._release / "bin" / name
        if not program.exists():
            raise NotPlayed(f"{program} is missing")
        env = {"KUBECONFIG": str(self._kubeconfig), "RUNTIME_NAMESPACE": "flux-system"}
        if name == "flux-operator":
            env["GODEBUG"] = "fips140=on"  # it refuses to start otherwise
        flags = _known_flags(program) | {"metrics-addr": _metrics_address(name)}
        self._running[name] = ExitStack()
        self._running[name].enter_context(running(self._folder, program, flags, **env))

    def stop(self, *names: str) -> None:
        """Stops these controllers, or with no names, all."""
        for name in self._running.keys() & (names or _NEEDED_FOR):
            self._running.pop(name).close()

    def are_idle(self) -> bool:
        """Whether each one's metrics show that it has started, and has no work queued or begun."""
        for name in self._running:
            url = f"http://{_metrics_address(name)}/metrics"
            try:
                counts = _WORK.findall(urllib3.request("GET", url, retries=False).data.decode())
            except urllib3.exceptions.HTTPError:
                return False
            if not counts or any(float(count) > 0 for count in counts):
                return False
        return True


def _metrics_address(name: str) -> str:
    return f"127.0.0.1:{8080 + list(_NEEDED_FOR).index(name)}"


@cache
def _known_flags(program: Path) -> dict[str, str]:
    usage = subprocess.run([program, "--help"], capture_output=True, text=True)
    text = usage.stdout + usage.stderr
    return {name: value for name, value in _FLAGS.items() if re.search(rf"-{name}\s", text)}


def _impatient(definition: Object) -> Object:
    kind = definition["spec"]["names"]["kind"]
    for version in (
        definition["spec"]["versions"] if kind in ("HelmRelease", "Kustomization") else ()
    ):
        fields = version["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]
        if kind == "Kustomization":
            # One that applies a terminating Namespace waits out its timeout, by default minutes.
            fields["timeout"]["default"] = "30s"
        else:
            for action in ("install", "upgrade"):
                fields[action]["default"] = {}
                fields[action]["properties"]["disableWait"]["default"] = True
    return definition
