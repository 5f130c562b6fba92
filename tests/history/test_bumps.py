"""Which bumps a walk through history passes by without a build."""

import pytest

from afresh import same_walks
from fleet import PRUNE_OFF
from generated_shops import SOURCES, kustomization, manifest
from prunelint.cli.tree import tree

FILE, LISTING = "apps/web/shop.yaml", "apps/web/kustomization.yaml"
TAG = "/spec/values/image/tag"
POD = {"spec": {"containers": [{"name": "web", "image": "web:v1.0.0"}]}}


def release(name="shop", version="1", **values):
    source = {"kind": "HelmRepository", "name": "charts"}
    spec = {"chart": {"spec": {"chart": "shop", "version": version, "sourceRef": source}}}
    spec["values"] = values
    return manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, spec=spec)


def workload(kind="Deployment", api_version="apps/v1", pod=POD):
    return manifest(api_version, kind, "shop", spec={"template": pod})


def artifact(namespace="web"):
    spec = {"url": "oci://registry.example.com/shop", "ref": {"tag": "v1.0.0"}}
    return manifest(SOURCES, "OCIRepository", "shop", namespace, spec=spec)


def listed(**fields):
    return {FILE: [RELEASE], LISTING: [{"resources": ["deployment.yaml", "shop.yaml"], **fields}]}


def operation(**fields):
    return listed(patches=[{"target": {"kind": "HelmRelease"}, "patch": f"- {fields}"}])


RELEASE = release(image={"tag": "v1.0.0"})
COPY = {
    "source": {"kind": "HelmRelease", "fieldPath": "spec.values.image.tag"},
    "targets": [{"select": {"kind": "Deployment"}, "fieldPaths": ["metadata.name"]}],
}
FROM_THE_ARTIFACT = kustomization("b", "./b", sourceRef={"kind": "OCIRepository", "name": "shop"})
JOB_PATCH = {"path": "shop.yaml", "target": {"kind": "Job"}}

# The files, of which shop.yaml gets `v2.0.0` for `v1.0.0`, and whether that needs no plan.
BUMPS = {
    "a tag in a release's values": (listed(), True),
    "a chart's version": ({FILE: [release(version="v1.0.0")]}, True),
    "a Deployment's image": ({FILE: [workload()]}, True),
    "a chart's artifact": ({FILE: [artifact()]}, True),
    "beside a patch that only writes": (
        operation(op="add", path="/spec/values/a", value="b"),
        True,
    ),
    "beside a generator of another file": (
        listed(configMapGenerator=[{"name": "a", "namespace": "web", "files": ["service.yaml"]}]),
        True,
    ),
    "another value": ({FILE: [release(claim="v1.0.0")]}, False),
    "a variable": ({FILE: [release(image="${A}v1.0.0")]}, False),
    "a name": ({FILE: [release("v1.0.0", image="v1.0.0")]}, False),
    "a pod's label": (
        {FILE: [workload(pod={"metadata": {"labels": {"version": "v1.0.0"}}})]},
        False,
    ),
    "a comment": ({FILE: "# Flux Version: v1.0.0\n"}, False),
    "a Job's image": ({FILE: [workload("Job", "batch/v1")]}, False),
    "a patch that reaches a Job": (
        {
            FILE: [workload()],
            "apps/web/job.yaml": [workload("Job", "batch/v1")],
            LISTING: [{"resources": ["deployment.yaml", "job.yaml"], "patches": [JOB_PATCH]}],
        },
        False,
    ),
    "Flux's own release": ({FILE: [release("flux", distribution={"version": "v1.0.0"})]}, False),
    "a Kustomization's source": (
        {FILE: [artifact("flux-system")], "clusters/prod/b.yaml": [FROM_THE_ARTIFACT]},
        False,
    ),
    "a file that is also hashed": (
        listed(configMapGenerator=[{"name": "a", "namespace": "web", "files": ["shop.yaml"]}]),
        False,
    ),
    "a replacement's source": (listed(replacements=[COPY]), False),
    "what a patch copies": (operation(op="copy", path="/metadata/name", **{"from": TAG}), False),
    "what a patch tests": (operation(op="test", path=TAG, value="v1.0.0"), False),
}
QUIET_EDIT = {"apps/web/deployment.yaml": {"spec": {"replicas": 7}}}
BUMP = {FILE: {"$replace": {"v1.0.0": "v2.0.0"}}}


@pytest.mark.parametrize(("files", "is_passed_by"), BUMPS.values(), ids=BUMPS)
def test_a_bump_is_built_if_anything_may_follow_from_it(make_fleet, files, is_passed_by):
    fleet = make_fleet({**PRUNE_OFF, **files})
    assert "fails" not in fleet.call(command=tree).stdout
    fleet.commit(QUIET_EDIT)
    fleet.commit(BUMP)
    assert (same_walks(fleet, "base")[1] is None) is is_passed_by


def test_a_removal_after_bumps_is_shown_in_the_files_just_before_it(make_fleet):
    fleet = make_fleet({**PRUNE_OFF, FILE: [RELEASE]})
    for edit in (QUIET_EDIT, BUMP, {FILE: None}):
        fleet.commit(edit)
    _, bump, removal = same_walks(fleet, "base")
    assert bump is None
    assert removal[0][2].blob == fleet.git("rev-parse", f"HEAD~:{FILE}")


def test_a_bump_does_not_hide_that_the_commits_around_it_may_be_one_push(make_fleet):
    fleet = make_fleet({**PRUNE_OFF, FILE: [RELEASE]})
    prune_on = {"clusters/prod/web.yaml": {"spec": {"prune": True}}}
    for edit in (prune_on, QUIET_EDIT, BUMP, {"apps/web/service.yaml": None}):
        fleet.commit(edit)
    *_, bump, removal = same_walks(fleet, "base")
    assert bump is None
    assert fleet.git("rev-parse", "base") in {each[0] for each in removal}
