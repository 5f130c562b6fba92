"""A cluster that runs Flux, with the remote clusters that it applies to."""

import time
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from lab import settling
from lab.control_plane import ControlPlane
from lab.controllers import Controllers
from lab.file_server import serving
from lab.objects import Object
from lab.processes import NotPlayed, running, tool, until

_MOST_TRIES = 12
_POLLS_FOR_AN_INTERVAL = 20


class FluxCluster:
    """Every server of the lab. Ports are fixed, so each needs a network namespace of its own."""

    def __init__(self, release: Path, folder: Path, stack: ExitStack) -> None:
        self.served, self._folder, self._stack = folder / "served", folder, stack
        self.served.mkdir(parents=True)
        stack.enter_context(serving(self.served))
        stack.enter_context(running(folder, tool("etcd"), {"unsafe-no-fsync": "true"}))
        self.plane = ControlPlane(folder / "cluster0", 0, stack)
        self.remotes: dict[str, ControlPlane] = {}
        self._planes = [self.plane]
        self.controllers = Controllers(release, folder, self.plane.kubeconfig)
        stack.callback(self.controllers.stop)
        self.plane.apply(*self.controllers.definitions())
        self.plane.storage.mark()
        server = self.plane.get("/version")
        self.versions = {
            "flux": release.name,
            "kubernetes": f"{server['major']}.{server['minor']}".rstrip("+"),
        }

    def remote(self, secret: str) -> ControlPlane:
        """The cluster behind the kubeconfig Secret of this name. It starts when first needed."""
        if secret not in self.remotes:
            number = len(self.remotes) + 1
            if number == len(self._planes):
                folder = self._folder / f"cluster{number}"
                self._planes.append(ControlPlane(folder, number, self._stack))
            self.remotes[secret] = self._planes[number]
        return self.remotes[secret]

    def objects(self) -> dict[str, Object]:
        """What exists, by id. On a remote cluster, that follows its Secret's name and a space."""
        return self.plane.storage.objects() | {
            f"{secret} {name}": item
            for secret, plane in self.remotes.items()
            for name, item in plane.storage.objects().items()
        }

    def reconcile(self, *kinds: str) -> dict[str, Object]:
        """Does as `flux reconcile`, in place of waiting for an interval, and then settles."""
        self._request(item for item in self._reconciled() if item["kind"] in kinds)
        return self.settle()

    def settle(self) -> dict[str, Object]:
        """Waits until all work is done, and trying what fails once more changes nothing."""
        before = None
        for _ in range(_MOST_TRIES):
            self._wait_for_reports()
            objects = self.objects()
            failing = list(filter(settling.is_failing, self._reconciled()))
            if not failing or settling.progress(objects) == before:
                return objects
            before = settling.progress(objects)
            self._request(failing)
        raise NotPlayed("the cluster keeps changing")

    def empty(self, restart: bool) -> None:
        """Deletes all that a play made. With `restart`, the controllers forget it too."""
        if restart:
            self.controllers.stop()

        def is_empty() -> bool:
            for plane in self._planes:
                plane.storage.empty()
            time.sleep(0.1)  # Kubernetes' own controllers may still add to a Namespace
            return self.controllers.are_idle() and not self.objects()

        until(is_empty, "an empty cluster")
        self.remotes = {}

    def _reconciled(self) -> list[Object]:
        return list(filter(settling.is_reconciled, self.plane.storage.objects().values()))

    def _request(self, items: Iterable[Object]) -> None:
        for item in items:
            note = {settling.REQUEST: str(time.time())}
            self.plane.patch(item, {"metadata": {"annotations": note}})

    def _awaited(self) -> list[str]:
        local = self.plane.storage.objects()
        names = [name for name, item in local.items() if settling.awaits_flux(item)]
        for objects in (local, *(plane.storage.objects() for plane in self.remotes.values())):
            names += [n for n, item in objects.items() if settling.awaits_kubernetes(item, objects)]
        return names

    def _wait_for_reports(self) -> None:
        idle_polls = 0

        def is_done() -> bool:
            nonlocal idle_polls
            seen = self.objects()
            is_idle = not self._awaited() and self.controllers.are_idle() and seen == self.objects()
            behind = [item for item in self._reconciled() if settling.is_behind(item, seen)]
            idle_polls = idle_polls + 1 if is_idle else 0
            # With a `dependsOn` cycle, a new revision wakes nobody: all wait for their intervals.
            if idle_polls > _POLLS_FOR_AN_INTERVAL:
                self._request(behind)
            return is_idle and not behind

        try:
            until(is_done, "the cluster to settle", 120)
        except NotPlayed as reason:
            raise NotPlayed(f"{reason}: {self._awaited()}") from None
