"""Which undeclared directories are taken for clusters."""

import json

import pytest

from prunelint.flux.roots.find import find_roots
from trees import tree_of

APPS = ("web", "db", "mail")
MANIFEST = "{apiVersion: v1, kind: ConfigMap, metadata: {name: notes}}"


def kustomization(name, path):
    return json.dumps(
        {
            "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
            "kind": "Kustomization",
            "metadata": {"name": name, "namespace": "flux-system"},
            "spec": {"path": path, "sourceRef": {"kind": "GitRepository", "name": "flux-system"}},
        }
    )


@pytest.mark.parametrize(
    ("file", "name", "roots"),
    [
        ("clusters/{env}/{app}.yaml", "{app}", ["clusters/dev", "clusters/prod"]),
        ("clusters/{env}/{app}/sync.yaml", "{app}", ["clusters/dev", "clusters/prod"]),
        ("clusters/eu/{env}/{app}.yaml", "{app}", ["clusters/eu/dev", "clusters/eu/prod"]),
        ("envs/{env}/{app}.yaml", "{app}-{env}", ["envs/dev", "envs/prod"]),
        ("{env}/{app}.yaml", "{app}-{env}", ["dev", "prod"]),
        ("fleet/k-{env}x/{app}.yaml", "{app}", ["fleet/k-devx", "fleet/k-prodx"]),
        ("ops/entry/{app}.yaml", "{app}", ["ops/entry"]),
        ("cluster/apps/{app}/sync.yaml", "{app}", ["cluster/apps"]),
        ("{app}/sync.yaml", "{app}", []),
        ("addons/{app}/sync.yaml", "{app}", []),
        ("flux/{app}/sync.yaml", "{app}", []),
        ("apps/{app}/{env}/sync.yaml", "{app}", []),
        ("docs/examples/{app}.yaml", "{app}", []),
    ],
)
def test_roots_are_told_from_folders_of_applications(file, name, roots):
    files = {f"manifests/{app}/notes.yaml": MANIFEST for app in APPS}
    for app in APPS:
        for env in ("dev", "prod"):
            manifest = kustomization(name.format(app=app, env=env), f"./manifests/{app}")
            files[file.format(app=app, env=env)] = manifest
    assert [root.directory for root in find_roots(tree_of(files), ())] == roots
