import json

import pytest

from fleet import DROP_SERVICE, PRUNE_OFF, short
from prunelint.analysis.query import Query
from prunelint.cli.why import why
from prunelint.manifests.identity import ObjectId

WEB = "clusters/prod/web.yaml"


def ask(fleet, *args):
    return fleet.call(*args, command=why)


def answer(fleet, *args):
    (only,) = json.loads(ask(fleet, *args, "--format", "json").stdout)["answers"]
    return only


@pytest.mark.parametrize(
    ("text", "namespace", "matches"),
    [
        ("deployment/web", None, True),
        ("deploy/web", "shop", True),
        ("Deployment.apps/shop/web", None, True),
        ("deployments.apps/web", None, True),
        ("web", None, True),
        ("deploy/web", "other", False),
        ("Deployment.example.com/shop/web", None, False),
        ("svc/web", None, False),
    ],
)
def test_an_object_is_named_as_for_kubectl(text, namespace, matches):
    object_id = ObjectId("Deployment", "apps", "shop", "web")
    assert Query.parse(text, namespace).matches(object_id) is matches


def test_an_object_in_git_has_its_file_owners_and_the_fate_of_a_removal(make_fleet):
    fleet = make_fleet(PRUNE_OFF)
    found = answer(fleet, "deploy/web", "-n", "web")
    assert (found["path"], found["in_git"]) == ("apps/web/deployment.yaml", True)
    assert [short(each["id"]) for each in found["owners"]] == [
        "Kustomization/flux-system/web",
        "Kustomization/flux-system/flux-system",
    ]
    said = fleet.run("why", "deploy/web").stdout
    assert "If removed  orphaned, because Kustomization flux-system/web has prune off" in said
    assert f"set `prune: true` in {WEB}" in said


def test_a_kustomization_shows_what_would_go_with_it(make_fleet):
    found = answer(make_fleet(), "ks/db")
    assert {each["fate"] for each in found["objects"]} == {"deleted"}
    assert len(found["objects"]) == 3
    assert [each["rule"] for each in found["findings"]] == ["destructive-prune"]


@pytest.mark.parametrize(
    ("options", "tracking"),
    [
        ({}, "inventory of Kustomization flux-system/web"),
        ({"flux": "0.9.0"}, "stamps a checksum label"),
        ({"flux": "0.16.0", "before": PRUNE_OFF}, "stamps no checksum annotation"),
        ({"starter": "flux1"}, "fluxcd.io/sync-gc-mark"),
    ],
)
def test_tracking_is_that_of_the_clusters_release(make_fleet, options, tracking):
    assert tracking in answer(make_fleet(**options), "svc/web")["tracking"]


def test_an_object_that_left_has_its_commit_fate_and_cure(make_fleet):
    fleet = make_fleet(PRUNE_OFF)
    commit = fleet.commit(DROP_SERVICE, "Drop the service")
    fleet.commit({WEB: {"spec": {"prune": True}}})
    found = answer(fleet, "svc/web")
    assert (found["removed_by"]["id"], found["fate"]) == (commit, "orphaned")
    said = fleet.run("why", "svc/web").stdout
    assert "Drop the service" in said
    assert "kubectl delete -n web service/web" in said


def test_an_object_is_found_where_no_diff_has_its_name(make_fleet):
    variables = {"apiVersion": "v1", "kind": "ConfigMap", "data": {"SITE": "eu"}}
    variables["metadata"] = {"name": "site", "namespace": "flux-system"}
    fleet = make_fleet(
        {
            "clusters/prod/site.yaml": variables,
            WEB: {
                "spec": {"postBuild": {"substituteFrom": [{"kind": "ConfigMap", "name": "site"}]}}
            },
            "apps/web/service.yaml": {"metadata": {"name": "web-${SITE}"}},
        }
    )
    commit = fleet.commit({"clusters/prod/site.yaml": {"data": {"SITE": "us"}}})
    fleet.commit({"README.md": "Fleet\n"})
    assert answer(fleet, "svc/web-eu")["removed_by"]["id"] == commit


def test_a_deletion_that_waited_has_the_fate_that_it_came_to(make_fleet):
    fleet = make_fleet({WEB: {"spec": {"suspend": True}}})
    fleet.commit(DROP_SERVICE)
    assert answer(fleet, "svc/web")["fate"] == "blocked"
    fleet.commit({WEB: {"spec": {"suspend": None}}})
    assert answer(fleet, "svc/web")["fate"] == "deleted"


def test_a_misspelt_name_gets_near_matches(make_fleet):
    done = make_fleet().run("why", "deploy/webb")
    assert done.returncode == 2
    assert "Did you mean Deployment.apps/web/web" in done.stderr


def test_an_ambiguous_name_gets_the_ids_that_it_may_mean(make_fleet):
    copy = {"$from": "apps/web/service.yaml", "metadata": {"namespace": "db"}}
    done = make_fleet({"apps/web/copy.yaml": copy}).run("why", "svc/web")
    assert done.returncode == 2
    assert "Service/db/web and Service/web/web" in done.stderr


def test_what_a_deleted_kustomization_took_would_have_outlived_a_suspension(make_fleet):
    fleet = make_fleet()
    fleet.commit(DROP_SERVICE)
    fleet.commit({WEB: None})
    assert answer(fleet, "svc/web")["unless_suspended"] == []
    found = answer(fleet, "deploy/web")
    assert found["fate"] == "deleted"
    assert list(map(short, found["unless_suspended"])) == ["Kustomization/flux-system/web"]
    assert (
        "Unless      Kustomization flux-system/web was suspended" in ask(fleet, "deploy/web").stdout
    )


def test_an_object_named_after_a_release_was_probably_made_by_it(make_fleet):
    fleet = make_fleet({"apps/web/release.yaml": {"$from": "samples/release.yaml"}})
    probably = "HelmRelease web/cache probably made it"
    for name in ("deploy/cache", "sts/cache-master", "pvc/data-cache-0"):
        assert probably in ask(fleet, name).stderr
    for other in (["deploy/cached"], ["deploy/cache", "-n", "db"], ["ks/cache"]):
        assert probably not in ask(fleet, *other).stderr
    commit = fleet.commit({"apps/web/release.yaml": None})
    fleet.commit(DROP_SERVICE)
    done = ask(fleet, "deploy/cache")
    assert (done.returncode, probably in done.stderr) == (2, True)
    assert f"left Git in {commit[:7]}" in done.stderr


def test_a_release_does_not_hide_the_removal_of_its_namesake(make_fleet):
    release = {"$from": "samples/release.yaml", "metadata": {"name": "web"}}
    fleet = make_fleet({"apps/web/release.yaml": release})
    commit = fleet.commit(DROP_SERVICE)
    assert "If it is there today, HelmRelease web/web probably" in ask(fleet, "svc/web").stdout
    fleet.commit({"apps/web/release.yaml": None})
    assert answer(fleet, "svc/web")["removed_by"]["id"] == commit


def test_an_object_in_a_file_that_nothing_builds_is_said_to_be_there(make_fleet):
    spare = {"$from": "apps/web/service.yaml", "metadata": {"name": "spare"}}
    done = ask(make_fleet({"attic/spare.yaml": spare}), "svc/spare")
    assert done.returncode == 2
    assert "is not built by any cluster" in done.stderr
    assert "It is written in attic/spare.yaml" in done.stderr


def test_the_children_of_a_retired_root_still_prune(make_fleet):
    fleet = make_fleet(
        {"clusters/test/settings.yaml": "", ".prunelint": "clusters: [{path: clusters/test}]"}
    )
    fleet.commit({"clusters/prod": None, **DROP_SERVICE})
    assert answer(fleet, "svc/web")["fate"] == "deleted"
    assert "The root clusters/prod is removed" in ask(fleet, "svc/web").stdout
    assert "Flux never saw it leave" in ask(fleet, "deploy/web").stderr


def test_an_answer_names_the_clusters_that_lack_the_object(make_fleet):
    fleet = make_fleet({".prunelint": "clusters: [{path: other}]", "other/a.yaml": ""})
    assert "Git does not declare it for other." in ask(fleet, "svc/web").stdout
