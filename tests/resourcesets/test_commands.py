"""`tree`, `why` and `audit` show what a ResourceSet makes."""

import json

from fleet import fates

SET = "clusters/prod/teams.yaml"
TEAMS = {SET: {"$from": "samples/resource-set.yaml"}}
OWNER = "ResourceSet.fluxcd.controlplane.io/flux-system/teams"
PAUSE = {"metadata": {"annotations": {"fluxcd.controlplane.io/reconcile": "disabled"}}}


def report(fleet, *args):
    return json.loads(fleet.run(*args, "--format", "json").stdout)


def test_tree_and_why_name_the_set_as_the_owner(make_fleet):
    fleet = make_fleet(TEAMS)
    (cluster,) = report(fleet, "tree", "--objects")["clusters"]
    (owner,) = (each for each in cluster["kustomizations"] if each["id"] == OWNER)
    assert [each["id"] for each in owner["objects"]] == ["Namespace/blue", "Namespace/green"]

    (answer,) = report(fleet, "why", "namespace/blue")["answers"]
    assert (answer["owners"][0]["id"], answer["fate"]) == (OWNER, "deleted")
    assert "resourceset.fluxcd.controlplane.io/name=teams" in answer["tracking"]


def test_audit_lists_what_a_paused_set_left(make_fleet):
    fleet = make_fleet(TEAMS)
    fleet.commit({SET: PAUSE})
    fleet.commit({SET: None})
    done = fleet.run("audit")
    assert "Namespace green" in done.stdout
    assert "deleted-while-suspended" in done.stdout


def test_pausing_first_makes_a_rename_safe(make_fleet):
    fleet = make_fleet(TEAMS)
    fleet.commit({SET: PAUSE})
    fleet.commit({SET: {"metadata": {"name": "tenants", "annotations": None}}})
    renamed = report(fleet, "check", "HEAD~1..HEAD")
    assert (fates(renamed)["Namespace/blue"], renamed["findings"]) == ("moved", [])
