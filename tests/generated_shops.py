"""A generated fleet that also has bumps, a chart, a ResourceSet and a tenant in a second clone."""

import shutil

from fleet import STARTERS, Fleet
from generated_fleets import ROOT, GeneratedFleet

TEAM_URL, OWN_URL = "https://git.example.com/shop/team", "https://git.example.com/shop/fleet"
SOURCES = "source.toolkit.fluxcd.io/v1"


def manifest(api_version, kind, name, namespace="web", **rest):
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **rest}


def kustomization(name, path, source=ROOT, prune=True, **more):
    spec = {"path": path, "prune": prune, "sourceRef": {"kind": "GitRepository", "name": source}}
    return manifest("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, ROOT, spec=spec | more)


def git_repository(name, url):
    spec = {"interval": "1m", "url": url, "ref": {"branch": "main"}}
    return manifest(SOURCES, "GitRepository", name, ROOT, spec=spec)


def other_repository(path, url, edits):
    other = Fleet.create(path, edits)
    other.git("remote", "set-url", "origin", url)
    return other


def team_repository(path):
    """A tenant's repository, with two folders that have one object in common."""
    files = {
        f"{folder}/{name}.yaml": [manifest("v1", "ConfigMap", name)]
        for folder in ("one", "two")
        for name in (f"only-in-{folder}", "in-both")
    }
    return other_repository(path, TEAM_URL, {"clusters": None, "apps": None, **files})


def platform_repository(path):
    """A fleet whose tenant is the folders `shop` and `sets` of a generated one."""
    tenants = [kustomization(name, f"./{name}", "tenant", False) for name in ("shop", "sets")]
    edits = {
        "clusters/prod/tenant.yaml": [git_repository("tenant", OWN_URL), *tenants],
        "clusters/prod/flux-system/gotk-sync.yaml": {"$replace": {"shop/fleet": "shop/platform"}},
    }
    return other_repository(path, "https://git.example.com/shop/platform", edits)


class GeneratedShop(GeneratedFleet):
    """Each of these features is a switch, which a commit may flip."""

    version, teams = 1, ("blue", "green")
    switches = frozenset()

    def shop_step(self, switch=None):
        """Commits a bump, or a flip of the switch, now and then with another change."""
        if switch is None:
            self.version += 1
        elif switch == "teams":
            self.teams = tuple(self.random.sample(("blue", "green", "red"), 2))
        else:
            self.switches ^= {switch}
        return self.step() if switch and self.random.random() < 0.3 else self.save(switch or "Bump")

    def shop_history(self, switches):
        """The commits of each flip, in a random order, with bumps and other changes between."""
        commits = []
        for switch in self.random.sample(switches, len(switches)):
            commits += [self.shop_step() for _ in range(self.random.choice((0, 1, 3)))]
            commits.append(self.shop_step(switch))
        return commits

    def _files(self):
        has = self.switches.__contains__
        if not (self.path / "charts").exists():
            shutil.copytree(STARTERS / "flux2/samples/chart", self.path / "charts/shop")
        folder = "store" if has("shop_path") else "shop"
        owners = [
            kustomization("shop", f"./{folder}", prune=has("prunes")),
            kustomization("sets", "./sets"),
            git_repository("team", TEAM_URL),
        ]
        if not has("team"):
            path = "./two" if has("team_path") else "./one"
            owners.append(kustomization("team", path, "team", has("team_prunes")))
        files = {
            "clusters/prod/shop.yaml": owners,
            "sets/teams.yaml": self._resource_set(has),
            **{f"{folder}/{name}": documents for name, documents in self._shop(has).items()},
        }
        texts = {path: self._dumped(documents) for path, documents in files.items()}
        if not has("template"):
            texts["charts/shop/templates/more.yaml"] = self._dumped(
                [manifest("v1", "Secret", "more")]
            )
        return super()._files() | texts

    def _shop(self, has):
        tag = f"v{self.version}"
        source = {"kind": "GitRepository", "name": ROOT, "namespace": ROOT}
        values = {"database": not has("database"), "claim": "" if has("claim") else "files"}
        chart = {"chart": "./charts/shop", "sourceRef": source, "reconcileStrategy": "Revision"}
        spec = {"chart": {"spec": chart}, "values": values}
        release = manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease", "shop", spec=spec)
        pod = {"spec": {"containers": [{"name": "web", "image": f"web:{tag}"}]}}
        files = {
            "web.yaml": [manifest("apps/v1", "Deployment", "shop", spec={"template": pod})],
            "named.yaml": [manifest("v1", "ConfigMap", "named")],
            **({} if has("release") else {"release.yaml": [release]}),
        }
        listing = {"resources": list(files)}
        if has("copies_the_tag"):
            image = "spec.template.spec.containers.0.image"
            part = {"delimiter": ":", "index": 1}
            target = {"select": {"name": "named"}, "fieldPaths": ["metadata.name"]}
            source = {"kind": "Deployment", "fieldPath": image, "options": part}
            listing["replacements"] = [{"source": source, "targets": [target]}]
        return {**files, "kustomization.yaml": [listing]}

    def _resource_set(self, has):
        operator = "fluxcd.controlplane.io/v1"
        name = "<< inputs.team >>" + "-data" * has("set_suffix")
        spec = {
            "inputs": [{"team": team} for team in self.teams],
            "inputsFrom": [{"kind": "ResourceSetInputProvider", "name": "more"}],
            "resources": [manifest("v1", "PersistentVolumeClaim", name)],
        }
        given = {"type": "Static", "defaultValues": {"team": "pink" if has("provider") else "grey"}}
        return [
            manifest(operator, "ResourceSet", "teams", spec=spec),
            manifest(operator, "ResourceSetInputProvider", "more", spec=given),
        ]
