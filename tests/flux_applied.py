"""Puts a repository into the API server, with the labels and inventories that Flux would leave."""

import subprocess
from functools import cache

import yaml

from programs import program

KUSTOMIZE = "kustomize.toolkit.fluxcd.io"
_CLUSTER_SCOPED = ("Namespace", "CustomResourceDefinition", "ClusterRole", "ClusterRoleBinding")


def manifest(api_version, kind, name, **fields):
    """`name` is `namespace/name`, or a name alone."""
    namespace, _, name = name.rpartition("/")
    metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
    metadata |= fields.pop("metadata", {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def kustomization(name, path="./", source="flux-system", **spec):
    reference = {"kind": "GitRepository", "name": source, "namespace": "flux-system"}
    spec = {"interval": "10m", "path": path, "prune": True, "sourceRef": reference, **spec}
    return manifest(f"{KUSTOMIZE}/v1", "Kustomization", name, spec=spec)


def git_repository(name, url):
    spec = {"interval": "1m", "url": url, "ref": {"branch": "main"}}
    return manifest("source.toolkit.fluxcd.io/v1", "GitRepository", name, spec=spec)


def config_map(name, **fields):
    return manifest("v1", "ConfigMap", name, **fields)


def labelled(document, owner):
    namespace, name = owner.split("/")
    labels = {f"{KUSTOMIZE}/name": name, f"{KUSTOMIZE}/namespace": namespace}
    metadata = document["metadata"]
    return {**document, "metadata": {**metadata, "labels": metadata.get("labels", {}) | labels}}


def inventory(*documents):
    entries = []
    for each in documents:
        group, _, version = each["apiVersion"].rpartition("/")
        kind, name = each["kind"], each["metadata"]["name"].replace(":", "__")
        namespace = "" if kind in _CLUSTER_SCOPED else each["metadata"]["namespace"]
        entries.append({"id": f"{namespace}_{name}_{group}_{kind}", "v": version})
    return {"inventory": {"entries": entries}}


def reconciled(fleet, root, contents):
    """All objects under a root. `contents` gives a Kustomization's objects in place of its path."""
    status = {"lastAppliedRevision": f"main@sha1:{fleet.git('rev-parse', 'HEAD')}"}
    objects, pending, statuses = {_identity(root): root}, [root], {}
    while pending:
        owner = pending.pop(0)
        name = "{namespace}/{name}".format(**owner["metadata"])
        built = contents[name] if name in contents else _build(fleet.path / owner["spec"]["path"])
        statuses[_identity(owner)] = status | inventory(*built)
        for each in built if "kubeConfig" not in owner["spec"] else ():
            if each["kind"] == "Kustomization" and _identity(each) not in objects:
                pending.append(each)
            objects[_identity(each)] = labelled(each, name)
    return [
        each | {"status": statuses[key]} if key in statuses else each
        for key, each in objects.items()
    ]


def _identity(document):
    return document["kind"], document["metadata"].get("namespace"), document["metadata"]["name"]


def _build(path):
    if path.is_file():
        return list(filter(None, yaml.load_all(path.read_text(), yaml.CSafeLoader)))
    if (path / "kustomization.yaml").exists():
        return _kustomized(_Folder(path))
    return [each for child in sorted(path.iterdir()) for each in _build(child)]


class _Folder(frozenset):
    """Equal to any other with the same files."""

    def __new__(cls, path):
        folder = super().__new__(cls, ((each.name, each.read_bytes()) for each in path.iterdir()))
        folder.path = path
        return folder


@cache
def _kustomized(folder):
    done = subprocess.run([program("kustomize"), "build", folder.path], capture_output=True)
    assert done.returncode == 0, done.stderr
    return list(yaml.load_all(done.stdout, yaml.CSafeLoader))
