"""On any layout, a changed manifest is accounted for by a build or named as not seen."""

import json
import random

import pytest

from fleet import Fleet
from prunelint.report.saved import load

APPS = ("alpha", "beta", "gamma", "delta")
HERE = "ssh://git@git.example.com/shop/fleet"


def kustomization(name, path, source):
    return {
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
        "kind": "Kustomization",
        "metadata": {"name": name, "namespace": "flux-system"},
        "spec": {"path": f"./{path}", "prune": True, "sourceRef": source},
    }


def source(reference, url):
    return {
        "apiVersion": "source.toolkit.fluxcd.io/v1",
        "kind": reference["kind"],
        "metadata": {"name": reference["name"], "namespace": "flux-system"},
        "spec": {"url": url, "ref": {"branch": "main"}},
    }


def generate(chance):
    """A repository's files, and for each manifest its object's name and the list that has it."""
    top = chance.choice(["", "", "kube/", "ops/k8s/"])
    root = top + chance.choice(["clusters/prod", "bootstrap", "a/b/c", "examples/one", ".flux"])
    kind = chance.choice(["GitRepository", "GitRepository", "OCIRepository", "Bucket"])
    reference = {"kind": kind, "name": chance.choice(["flux-system", "platform"])}
    packed = "" if kind == "GitRepository" and chance.random() < 0.8 else top
    files, manifests = {}, {}
    if chance.random() < 0.5:
        url = chance.choice([HERE, HERE, "https://git.example.com/other/oven"])
        own = kustomization(reference["name"], root.removeprefix(packed), reference)
        files[f"{root}/sync.yaml"] = [source(reference, url), own]
    for app in APPS:
        folder = f"{top}{chance.choice(['apps', 'apps', '.apps', 'teams/x'])}/{app}"
        ending = chance.choice(["yaml", "yaml", "yml", "json"])
        names = [f"{app}-{number}" for number in range(3)]
        listing = f"{folder}/kustomization.yaml" if chance.random() < 0.6 else None
        for name in names:
            manifest = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}}
            manifest["metadata"]["namespace"] = "default"
            files[f"{folder}/{name}.{ending}"] = json.dumps(manifest)
            manifests[f"{folder}/{name}.{ending}"] = name, None
        if listing:
            listed = [f"{name}.{ending}" for name in names[: chance.choice([2, 3])]]
            files[listing] = {"resources": listed}
            manifests |= {f"{folder}/{each}": (each.split(".")[0], listing) for each in listed}
        if chance.random() < 0.1:
            files[f"{folder}/.sourceignore"] = f"{names[0]}.*\n" * (not listing)
        if place := chance.choice([root, root, root, f"{root}/more", folder + "-sync", None]):
            path = folder.removeprefix(packed)
            files[f"{place}/{app}.yaml"] = kustomization(app, path, reference)
    return files, manifests


def drop(chance, files, path, listing):
    """The edits that take a manifest out: its file, its entry, or both."""
    edits = {path: None}
    if listing:
        left = [each for each in files[listing]["resources"] if not path.endswith(f"/{each}")]
        files[listing] = {"resources": left}
        edits = {listing: files[listing], **chance.choice([edits, {}])}
    return edits


@pytest.mark.parametrize("seed", range(16))
def test_no_removal_passes_in_silence(tmp_path, seed):
    chance = random.Random(seed)
    files, manifests = generate(chance)
    fleet = Fleet.create(tmp_path / "fleet", {"clusters": None, "apps": None, **files})
    for path in chance.sample(sorted(manifests), 3):
        name, listing = manifests[path]
        edits = drop(chance, files, path, listing)
        fleet.commit(edits)
        done = fleet.call("HEAD", "--format", "json")
        if done.returncode == 2:
            assert "No Flux root found" in done.stderr
            continue
        (tmp_path / "report.json").write_text(done.stdout)
        report = load(tmp_path / "report.json")
        if not any(item.id == f"ConfigMap/default/{name}" for item in report.objects):
            assert set(report.unseen) == set(edits)
        for unseen in report.unseen:
            assert any(unseen in notice for notice in report.notices)
        assert "Nothing is removed" not in report.summary
