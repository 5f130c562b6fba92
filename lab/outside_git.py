"""The steps of a scenario that no commit can take. docs/lab.md lists them."""

import subprocess
from typing import Any

from lab.flux_cluster import FluxCluster
from lab.objects import dig
from lab.processes import NotPlayed, tool, until

_DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"


def take(step: dict[str, Any], cluster: FluxCluster) -> None:
    """Takes one step: a mapping from its name to its argument."""
    [(name, argument)] = step.items()
    {"flux": _flux, "restart": _restart, "stop-serving": _stop_serving}[name](cluster, argument)


def _flux(cluster: FluxCluster, arguments: str) -> None:
    call = [str(tool("flux")), f"--kubeconfig={cluster.plane.kubeconfig}", *arguments.split()]
    env = {"HOME": str(cluster.plane.kubeconfig.parent)}
    done = subprocess.run(call, env=env, capture_output=True, text=True)
    if done.returncode:
        raise NotPlayed(f"flux {arguments}: {done.stderr}")


def _restart(cluster: FluxCluster, controller: str) -> None:
    cluster.controllers.stop(controller)
    cluster.controllers.start(controller)


def _stop_serving(cluster: FluxCluster, api: str) -> None:
    """Does as an upgrade of a CRD does: the objects live on under another version."""
    group, _, name = api.partition("/")
    for stored in cluster.plane.storage.objects().values():
        if stored["kind"] == "CustomResourceDefinition" and dig(stored, "spec", "group") == group:
            item = cluster.plane.get(f"{_DEFINITIONS}/{stored['metadata']['name']}")
            versions = [
                each | {"served": each["name"] != name} for each in item["spec"]["versions"]
            ]
            if len(versions) == 1:
                versions.append(versions[0] | {"name": "v9", "served": True, "storage": False})
            cluster.plane.patch(item, {"spec": {"versions": versions}})

    def is_gone() -> bool:
        listed = cluster.plane.get(f"/apis/{group}")["versions"]
        return name not in (each["version"] for each in listed)

    until(is_gone, f"{api} to go")
