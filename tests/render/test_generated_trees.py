"""Seeded trees and specs, built by prunelint and by the real flux."""

import json
import random

import pytest

from flux_oracle import compare, kustomization, manifest, tree_with

MARKER = "kustomize.toolkit.fluxcd.io/prune"
NAMES = ["web", "db", "${APP}", "${APP}-job", "x-${SITE:=eu}", "${APP^^}", "a${UNSET}", "v${N}"]
KINDS = [
    ("ConfigMap", "v1"),
    ("ServiceAccount", "v1"),
    ("Namespace", "v1"),
    ("ClusterRole", "rbac.authorization.k8s.io/v1"),
    ("HelmRelease", "helm.toolkit.fluxcd.io/v2"),
    ("Kustomization", "kustomize.toolkit.fluxcd.io/v1"),
]


def some(chance, odds, **fields):
    return {key: value for key, value in fields.items() if chance.random() < odds}


def random_object(chance):
    metadata = some(
        chance,
        0.3,
        namespace=chance.choice(["db", "${APP}-system"]),
        labels={"tier": chance.choice(["front", "${APP}"])},
        annotations=chance.choice(
            [{MARKER: "${KEEP:=disabled}"}, {"kustomize.toolkit.fluxcd.io/substitute": "disabled"}]
        ),
    )
    spec = some(
        chance,
        0.6,
        prune=chance.choice([True, "${PRUNE}", "${OTHER:=no}"]),
        path="./apps/${APP}/${N}",
        postBuild={"substitute": {"N": chance.choice(['"${N}"', "${N}", "$${N}"]), "${APP}": "x"}},
    )
    return manifest(chance.choice(NAMES), *chance.choice(KINDS), metadata, spec=spec)


def random_patch(chance, objects):
    aim = chance.choice(objects)
    if "UNSET" in aim["metadata"]["name"]:
        aim = manifest("web")  # in a spec, prunelint takes it for one that the parent fills in
    head = {"apiVersion": aim["apiVersion"], "kind": aim["kind"], "metadata": aim["metadata"]}
    target = chance.choice([{"kind": aim["kind"]}, {"name": "w.*"}, {"labelSelector": "tier"}])
    patch = chance.choice(
        [
            {**head, "spec": {"suspend": "${PRUNE}"}},
            {**head, "$patch": "delete"},
            [{"op": "add", "path": "/spec/prune", "value": False}],
            [{"op": "replace", "path": "/metadata/name", "value": "new-${APP}"}],
        ]
    )
    return {"patch": json.dumps(patch), **some(chance, 0.85, target=target)}


def random_case(chance):
    paths = ["app/a.yaml", "app/b.yml", "app/deep/c.yaml", "app/sub/d.yaml", "extra/e.yaml"]
    files = {path: random_object(chance) for path in paths}
    objects = list(files.values())

    def settings(odds):
        patches = [random_patch(chance, objects) for _ in range(chance.randint(1, 2))]
        affix = chance.choice(["p", "${APP}"])
        return some(chance, odds, namePrefix=f"{affix}-", nameSuffix=f"-{affix}", patches=patches)

    def file(*resources):
        return {"resources": list(resources), **settings(0.2), **some(chance, 0.3, namespace="own")}

    component = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component"}
    files["extra/kustomization.yaml"] = {**component, **file("e.yaml")}
    files["app/sub/kustomization.yaml"] = file("d.yaml")
    if chance.random() < 0.5:
        generator = [{"name": "made-${APP}", "literals": ["a=${N}x"]}]
        files["app/kustomization.yaml"] = {**file("a.yaml", "sub"), "configMapGenerator": generator}
    variables = {"APP": "shop", "PRUNE": "false", "N": "00", **some(chance, 0.5, SITE="us")}
    spec = some(
        chance,
        0.4,
        targetNamespace="spec",
        components=["../extra"],
        commonMetadata={"annotations": {MARKER: "disabled"}},
    )
    post_build = some(chance, 0.85, postBuild={"substitute": variables})
    return tree_with(files), kustomization(**spec, **settings(0.4), **post_build)


@pytest.mark.parametrize("seed", range(50))
def test_flux_builds_the_same(seed, tmp_path):
    chance = random.Random(seed)
    compare(*random_case(chance), tmp_path, strict=chance.random() < 0.15)
