"""A fleet whose tenant `shop` syncs `deploy/prod` of a team's repository, as two real clones."""

import json
import shutil
from typing import NamedTuple

from fleet import Fleet

FLEET_URL = "ssh://git@git.example.com/shop/fleet"
TEAM_URL = "https://git.example.com/shop/team"
TENANT = "clusters/prod/shop.yaml"
SOURCE = "clusters/prod/shop-source.yaml"
CLAIM, SERVICE = "deploy/prod/claim.yaml", "deploy/prod/service.yaml"
ORDERS, TILL = "PersistentVolumeClaim/shop/orders", "Service/shop/till"


def manifest(kind, name, namespace="shop", api="v1", **rest):
    metadata = {"name": name, "namespace": namespace} if namespace else {"name": name}
    return {"apiVersion": api, "kind": kind, "metadata": metadata, **rest}


def source(url=TEAM_URL, name="team", namespace="shop", kind="GitRepository", **spec):
    spec = {"url": url, "ref": {"branch": "main"}, **spec}
    return manifest(kind, name, namespace, "source.toolkit.fluxcd.io/v1", spec=spec)


def tenant(name="shop", namespace="shop", source="team", kind="GitRepository", **spec):
    reference = {"kind": kind, "name": source}
    spec = {"path": "./deploy/prod", "prune": True, "sourceRef": reference, **spec}
    return manifest("Kustomization", name, namespace, "kustomize.toolkit.fluxcd.io/v1", spec=spec)


TEAM_FILES = {
    CLAIM: [manifest("PersistentVolumeClaim", "orders")],
    SERVICE: [manifest("Service", "till")],
}
FLEET_FILES = {
    "clusters/prod/namespace-shop.yaml": [manifest("Namespace", "shop", "")],
    SOURCE: [source()],
    TENANT: [tenant()],
}


def repository(path, url, files):
    """A repository with one commit on main."""
    path.mkdir()
    made = Fleet(path)
    made.git("init", "--quiet", "--initial-branch=main")
    made.git("remote", "add", "origin", url)
    made.commit(files)
    return made


def answer(repository, command, *args):
    """The JSON report of any command, run in this process."""
    done = repository.call(*args, "--format", "json", command=command)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


class Pair(NamedTuple):
    fleet: Fleet
    team: Fleet

    @classmethod
    def create(cls, folder):
        team = repository(folder / "team", f"{TEAM_URL}.git", TEAM_FILES)
        return cls(Fleet.create(folder / "fleet", FLEET_FILES), team)

    def copy(self, folder):
        return Pair(*(Fleet(shutil.copytree(each.path, folder / each.path.name)) for each in self))

    def in_the_fleet(self, *args):
        """The report on the fleet's staged edits or, with a range, on that."""
        self.fleet.git("add", "--all")
        return self.fleet.verdict(*args or ["--staged"], "--clone", "../team")

    def in_the_team(self, *args):
        self.team.git("add", "--all")
        return self.team.verdict(*args or ["--staged"], "--fleet", "../fleet")
