"""An edit is judged from a part of each cluster where that is enough, with the same report."""

import json
import random

import pytest

import prunelint_rules
from generated_fleets import GeneratedFleet
from prunelint.analysis.check import report_of
from prunelint.analysis.planning import plan_clusters
from prunelint.analysis.scope import Request, scope_of
from prunelint.git.repository import Repository

RULES = prunelint_rules.load()
DEPLOYMENT, RELEASE = "apps/web/deployment.yaml", "apps/web/release.yaml"
BUMP = {DEPLOYMENT: {"$replace": {"web:1.4.0": "web:1.5.0"}}}
WEB = "clusters/prod/web.yaml"
FROM_SETTINGS = {"substituteFrom": [{"kind": "ConfigMap", "name": "settings"}]}


def release(**values):
    return {RELEASE: {"$from": "samples/release.yaml", "spec": {"values": values}}}


def values(**changed):
    return {RELEASE: {"spec": {"values": changed}}}


def listing(**fields):
    return {"apps/web/kustomization.yaml": [{"resources": ["deployment.yaml"], **fields}]}


def job(image):
    spec = {"template": {"spec": {"containers": [{"name": "a", "image": image}]}}}
    metadata = {"name": "migrate", "namespace": "web"}
    document = {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec}
    return {"apps/web/job.yaml": [document]}


# What is there before, the change, and whether the Kustomization `db` is then left out.
CHANGES = {
    "an image": ({}, BUMP, True),
    "an image, with a note beside it": ({}, {**BUMP, "apps/web/NOTES.md": "x"}, True),
    "an image in a release's values": (
        release(image={"tag": "v1"}),
        values(image={"tag": "v2"}),
        True,
    ),
    "an image in a kustomization file": (
        listing(),
        listing(images=[{"name": "registry.example.com/web", "newTag": "2"}]),
        True,
    ),
    "a manifest that no cluster builds": (
        {"old/job.yaml": {"$from": DEPLOYMENT}},
        {"old/job.yaml": {"spec": {"replicas": 2}}},
        True,
    ),
    "another value": (
        release(persistence={"enabled": True}),
        values(persistence={"enabled": False}),
        False,
    ),
    "a Job's image, which cannot change": (job("a:1"), job("a:2"), False),
    "a new name": ({}, {DEPLOYMENT: {"metadata": {"name": "other"}}}, False),
    "a removal beside an image": ({}, {**BUMP, "apps/web/service.yaml": None}, False),
    "a key that only some releases refuse twice": (
        {},
        {DEPLOYMENT: {"$replace": {"image:": "image: a\n          image:"}}},
        False,
    ),
    "variables that the rest may declare": (
        {WEB: {"spec": {"postBuild": FROM_SETTINGS}}},
        BUMP,
        False,
    ),
    "a component of the Flux Kustomization": (
        {
            "clusters/prod/db.yaml": {"spec": {"components": ["../extra"]}},
            "apps/extra/kustomization.yaml": [{"kind": "Component", "resources": ["job.yaml"]}],
            "apps/extra/job.yaml": job("a:1")["apps/web/job.yaml"],
        },
        {"apps/extra/job.yaml": job("a:2")["apps/web/job.yaml"]},
        False,
    ),
}


def left_out(fleet, revisions):
    """The names of the Kustomizations that are left out, given that the report is the same."""
    with Repository.open(fleet.path, isolated=True) as repository:
        scope = scope_of(repository, Request(revisions), ())
        whole = scope._replace(reach=None)
        assert report_of(scope, RULES) == report_of(whole, RULES)
        some, every = (plan_clusters(each, {}).states[0].owners for each in (scope, whole))
    assert some.keys() == every.keys()
    return {key.id.name for key in every if every[key].objects and not some[key].objects}


@pytest.mark.parametrize(("before", "after", "is_spared"), CHANGES.values(), ids=CHANGES)
def test_the_rest_is_left_out_only_where_it_cannot_matter(make_fleet, before, after, is_spared):
    fleet = make_fleet(before)
    assert ("db" in left_out(fleet, fleet.commit(after))) is is_spared


def test_a_cluster_that_does_not_read_an_edit_builds_only_what_leads_to_kustomizations(make_fleet):
    fleet = make_fleet(
        {
            "clusters/a-test": {"$from": "clusters/prod"},
            "clusters/a-test/flux-system/gotk-sync.yaml": {"$replace": {"/prod": "/a-test"}},
            "clusters/a-test/web.yaml": None,
            **release(persistence={"enabled": True}),
        }
    )
    assert left_out(fleet, fleet.commit(values(persistence={"enabled": False}))) == {"db"}
    assert {
        each["cluster"]
        for each in json.loads(fleet.call("HEAD", "--format", "json").stdout)["findings"]
    } == {"clusters/prod"}


EDITS = [
    lambda text: text + "# A comment\n",
    lambda text: text.replace("annotations: {}", "annotations: {a: '${COLOR}${UNSET}'}", 1),
    lambda text: text.replace("kind:", "kind: Secret\nkind:", 1),
    lambda text: text.replace("prune: true", "prune: false", 1),
    lambda text: text.replace("blue", "green").replace("size=", "size=1"),
]


@pytest.mark.parametrize("seed", range(3))
def test_random_edits_give_the_report_of_the_whole_cluster(tmp_path, seed):
    fleet, draw = GeneratedFleet.start(tmp_path / "fleet", seed), random.Random(seed)
    spared = set()
    for _ in range(6):
        fleet.step()
        path = draw.choice(fleet.git("ls-files", "apps", "clusters/prod/[ps]*").split("\n"))
        edited = draw.choice(EDITS)((fleet.path / path).read_text())
        spared |= left_out(fleet, fleet.commit({path: edited}))
        fleet.git("reset", "--hard", "HEAD~1")
    assert spared
