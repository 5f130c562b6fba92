import pytest

from fleet import DROP_SERVICE, PRUNE_OFF, short
from prunelint.analysis.query import Query
from prunelint.manifests.identity import ObjectId

WEB = "clusters/prod/web.yaml"


def answer(fleet, *args):
    (only,) = fleet.report("why", *args)["answers"]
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
