"""The cluster's labels and annotations decide what a ResourceSet deletes."""

import pytest

from fleet import fates, rules
from flux_applied import config_map, manifest

GROUP = "fluxcd.controlplane.io"
FILE = "clusters/prod/set.yaml"
NAMES = ["plain", "guarded", "taken"]
SET = manifest(
    f"{GROUP}/v1",
    "ResourceSet",
    "flux-system/apps",
    spec={
        "inputs": [{"app": name} for name in NAMES],
        "resources": [config_map("web/<< inputs.app >>")],
    },
)
SCHEMA = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
DEFINITION = manifest(
    "apiextensions.k8s.io/v1",
    "CustomResourceDefinition",
    f"resourcesets.{GROUP}",
    spec={
        "group": GROUP,
        "scope": "Namespaced",
        "names": {"kind": "ResourceSet", "plural": "resourcesets"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": SCHEMA}],
    },
)


def made(name, owner="apps", **annotations):
    labels = {f"resourceset.{GROUP}/name": owner, f"resourceset.{GROUP}/namespace": "flux-system"}
    return config_map(f"web/{name}", metadata={"labels": labels, "annotations": annotations})


@pytest.fixture
def applied(site):
    site.server.define(DEFINITION)
    site.start({FILE: [SET]})
    guarded = made("guarded", **{f"{GROUP}/prune": "disabled"})
    site.server.apply(made("plain"), guarded, made("taken", "other"))
    return site


def of_the_set(report):
    return [fates(report)[f"ConfigMap/web/{name}"] for name in NAMES]


def test_live_markers_labels_and_the_pause_are_followed(applied):
    applied.commit({FILE: None})
    assert of_the_set(applied.check()) == ["deleted", "orphaned", "moved"]

    applied.server.patch(SET, {"metadata": {"annotations": {f"{GROUP}/reconcile": "disabled"}}})
    paused = applied.check()
    assert of_the_set(paused) == ["orphaned"] * 3
    assert rules(paused) == [("deleted-while-suspended", "error")]
    assert paused["findings"][0]["evidence"] == "cluster"


def test_a_leftover_with_its_sets_labels_is_not_taken_for_adopted(applied):
    applied.commit({FILE: {"spec": {"commonMetadata": {"labels": {f"{GROUP}/prune": "disabled"}}}}})
    applied.commit({FILE: None})
    listed = applied.run("audit").stdout
    assert "web/plain" in listed
    assert "web/taken" not in listed
