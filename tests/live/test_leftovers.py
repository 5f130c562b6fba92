"""`audit --live` and `why --live`."""

import pytest

from fleet import DROP_SERVICE, PRUNE_OFF, short
from flux_applied import KUSTOMIZE, config_map, git_repository, kustomization, labelled, manifest

WEB = kustomization("flux-system/web", "./apps/web")
SERVICE = manifest("v1", "Service", "web/web")
STRAY = labelled(config_map("web/stray"), "flux-system/web")
FOREIGN = {
    "clusters/prod/team.yaml": [kustomization("flux-system/team", "./d", "team", prune=False)],
    "clusters/prod/source.yaml": [git_repository("flux-system/team", "https://example.com/a/team")],
}
THEIRS = {"flux-system/team": [config_map("web/theirs")]}


def leftovers(report):
    """The commit and the rule of each."""
    return {
        short(name): (group["commit"] and group["commit"]["id"], finding["rule"])
        for group in report["leftovers"]
        for finding in group["findings"]
        for name in finding["objects"]
    }


def answer(site, *args):
    (found,) = site.report("why", *args)["answers"]
    return found


def add_look_alikes(site):
    owner = {"apiVersion": "v1", "kind": "Service", "name": "web", "uid": "1", "controller": True}
    helm = {"helm.toolkit.fluxcd.io/name": "cache", "helm.toolkit.fluxcd.io/namespace": "web"}
    for manager, document in [
        ("k3s", manifest("v1", "Endpoints", "web/web")),
        ("queues", config_map("web/owned", metadata={"ownerReferences": [owner]})),
        ("cert-manager-certificates-issuing", manifest("v1", "Secret", "web/tls")),
        ("helm", config_map("web/chart", metadata={"labels": helm})),
    ]:
        site.server.apply(labelled(document, "flux-system/web"), manager=manager)


def test_audit_keeps_only_the_leftovers_that_still_exist(site):
    site.start({**PRUNE_OFF, "apps/web/old.yaml": [config_map("web/old")]})
    commit = site.commit({"apps/web/old.yaml": None, **DROP_SERVICE})
    site.reconcile()
    site.server.delete(config_map("web/old"))
    assert len(leftovers(site.report("audit", live=False))) == 2
    report = site.report("audit")
    assert leftovers(report) == {"Service/web/web": (commit, "prune-disabled")}
    assert report["leftovers"][0]["findings"][0]["evidence"] == "cluster"
    assert report["notices"] == []


def test_audit_drops_a_leftover_that_a_foreign_source_adopted(site):
    site.start({**PRUNE_OFF, **FOREIGN}, THEIRS)
    site.commit(DROP_SERVICE)
    site.reconcile({"flux-system/team": [SERVICE | {"spec": {"ports": [{"port": 80}]}}]})
    site.server.delete(config_map("web/theirs"))
    done = site.run("audit")
    assert done.returncode == 0
    assert "Nothing was left behind." in done.stdout


def test_audit_finds_a_leftover_that_git_never_had_and_ignores_look_alikes(site):
    site.start()
    add_look_alikes(site)
    site.server.apply(STRAY)
    site.server.apply(labelled(config_map("web/restored"), "flux-system/gone"), manager="velero")
    assert leftovers(site.report("audit")) == {
        "ConfigMap/web/stray": (None, "flux-defect"),
        "ConfigMap/web/restored": (None, "flux-defect"),
    }
    done = site.run("audit")
    assert done.returncode == 1
    assert "kubectl delete -n web configmap/stray" in done.stdout
    assert site.server.call("GET", "/api/v1/namespaces/web/configmaps/stray").status == 200

    site.fleet.edit({".prunelint": "allow: [{rule: flux-defect, reason: Ours}]\n"})
    assert site.run("audit").returncode == 0


def test_audit_never_lists_what_git_declares(site):
    site.start()
    site.server.patch(WEB, {"status": {"inventory": {"entries": []}}})
    assert leftovers(site.report("audit")) == {}


def test_audit_names_what_a_foreign_source_left_and_the_commit(site):
    site.start(FOREIGN, THEIRS)
    commit = site.commit({"clusters/prod/team.yaml": None})
    site.reconcile()
    site.server.delete(kustomization("flux-system/team"))
    assert leftovers(site.report("audit")) == {"ConfigMap/web/theirs": (commit, "prune-disabled")}


def test_audit_keeps_what_an_abandoned_kustomization_still_holds(site):
    marked = {"metadata": {"annotations": {f"{KUSTOMIZE}/prune": "disabled"}}}
    site.start({"clusters/prod/web.yaml": marked})
    site.commit({"clusters/prod/web.yaml": None})
    site.reconcile()
    assert set(leftovers(site.report("audit"))) == {
        "Kustomization/flux-system/web",
        "Deployment.apps/web/web",
        "Service/web/web",
    }


def test_audit_confirms_a_helm_release_by_its_storage(site):
    release = {"$from": "samples/release.yaml", "spec": {"suspend": True}}
    site.start({"apps/web/release.yaml": release})
    site.commit({"apps/web/release.yaml": None})
    site.reconcile()
    site.server.delete(manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease", "web/cache"))
    assert leftovers(site.report("audit")) == {}
    labels = {"owner": "helm", "name": "cache", "status": "deployed"}
    site.server.apply(manifest("v1", "Secret", "web/cache.v1", metadata={"labels": labels}))
    assert "helm uninstall cache -n web" in site.run("audit").stdout


def test_audit_takes_a_release_that_outlived_its_helm_release_for_a_suspension(site):
    site.start({"apps/web/release.yaml": {"$from": "samples/release.yaml"}})
    commit = site.commit({"apps/web/release.yaml": None})
    site.reconcile()
    site.server.delete(manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease", "web/cache"))
    assert leftovers(site.report("audit")) == {}
    labels = {"owner": "helm", "name": "cache", "status": "deployed"}
    site.server.apply(manifest("v1", "Secret", "web/cache.v1", metadata={"labels": labels}))
    left = {"HelmRelease/web/cache": (commit, "deleted-while-suspended")}
    assert leftovers(site.report("audit")) == left

    spec = {
        "interval": "1m",
        "releaseName": "cache",
        "chartRef": {"kind": "HelmChart", "name": "a"},
    }
    site.server.apply(manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease", "web/heir", spec=spec))
    assert leftovers(site.report("audit")) == {}


def test_audit_says_that_flux_before_0_18_has_no_inventory(site):
    site.start()
    site.server.apply(STRAY)
    for name in ("flux-system", "web", "db"):
        site.server.patch(kustomization(f"flux-system/{name}"), {"status": {"inventory": None}})
    report = site.report("audit", "--flux-version", "0.17.2")
    assert leftovers(report) == {}
    assert "Flux before 0.18 has no inventory" in report["notices"][0]


def test_why_judges_an_object_in_git_by_what_the_cluster_shows(site):
    site.start()
    site.server.patch(SERVICE, {"metadata": {"annotations": {f"{KUSTOMIZE}/prune": "disabled"}}})
    found = answer(site, "svc/web")
    assert (found["fate"], found["cause"]) == ("orphaned", "prune-marker")
    assert (found["in_git"], found["in_cluster"], found["in_inventory"]) == (True, True, True)
    site.server.delete(SERVICE)
    assert answer(site, "svc/web")["in_cluster"] is False


def test_why_offers_a_cure_only_for_a_leftover_that_is_still_there(site):
    site.start(PRUNE_OFF)
    commit = site.commit(DROP_SERVICE)
    site.reconcile()
    text = site.run("why", "svc/web").stdout
    assert commit[:10] in text
    assert "but it is in no inventory" in text
    assert "kubectl delete -n web service/web" in text
    site.server.delete(SERVICE)
    text = site.run("why", "svc/web").stdout
    assert "It is not there." in text
    assert "kubectl delete" not in text


def test_why_explains_an_object_that_git_takes_for_deleted(site):
    site.start()
    site.server.patch(WEB, {"spec": {"suspend": True}})
    commit = site.commit({"clusters/prod/web.yaml": None})
    assert "until `flux resume kustomization web" in answer(site, "svc/web")["cluster_shows"]
    site.reconcile()
    site.server.delete(WEB)
    found = answer(site, "svc/web")
    assert (found["removed_by"]["id"], found["fate"]) == (commit, "orphaned")
    assert found["findings"][0]["fix"][0].endswith("kubectl delete -n web service/web")
    assert (found["cause"], found["unless_suspended"]) == ("deleted-while-suspended", [])
    assert "was probably suspended" in found["explanation"]


def test_audit_takes_what_outlived_its_kustomization_for_a_suspension(site):
    site.start()
    commit = site.commit({"clusters/prod/web.yaml": None})
    site.reconcile()
    site.server.delete(WEB)
    left = (commit, "deleted-while-suspended")
    assert leftovers(site.report("audit")) == {
        "Deployment.apps/web/web": left,
        "Service/web/web": left,
    }
    assert site.run("audit", "--write-baseline").returncode == 0
    assert site.run("audit").returncode == 0


def test_why_finds_the_suspended_parent_of_a_kustomization_that_still_runs(site):
    inner = kustomization("web/inner", "./apps/inner", "flux-system")
    inner["spec"]["sourceRef"]["namespace"] = "flux-system"
    site.start({"apps/web/inner.yaml": [inner], "apps/inner/deep.yaml": [config_map("web/deep")]})
    site.commit({"clusters/prod/web.yaml": None})
    site.reconcile()
    site.server.delete(WEB)
    found = answer(site, "cm/deep")
    assert (found["fate"], found["cause"]) == ("orphaned", "deleted-while-suspended")
    assert "Kustomization flux-system/web was probably suspended" in found["explanation"]
    assert [short(each) for each in found["findings"][0]["objects"]] == ["Kustomization/web/inner"]


def test_why_follows_a_foreign_object_up_through_the_inventories(site):
    inner = kustomization("web/inner", "./inner", "team")
    site.start(FOREIGN, {"flux-system/team": [inner], "web/inner": [config_map("web/deep")]})
    for spelling in (["cm/deep"], ["configmaps/deep", "-n", "web"], ["deep"]):
        found = answer(site, *spelling)
        assert (found["id"], found["in_git"]) == ("ConfigMap/web/deep", False)
    assert [short(each["id"]) for each in found["owners"]] == [
        "Kustomization/web/inner",
        "Kustomization/flux-system/team",
        "Kustomization/flux-system/flux-system",
    ]
    assert "If removed  deleted" in site.run("why", "cm/deep").stdout
    found = answer(site, "ks/inner")
    assert (found["fate"], found["cause"]) == ("orphaned", "prune-disabled")
    assert "ConfigMap/web/deep" in [each["id"] for each in found["objects"]]


def test_why_explains_from_its_labels_what_was_never_in_git(site):
    site.start()
    add_look_alikes(site)
    site.server.apply(STRAY, config_map("web/by-hand"))
    for name, said in [
        ("cm/stray", "kubectl delete -n web configmap/stray"),
        ("ep/web", "only inherited the labels of Kustomization flux-system/web"),
        ("cm/chart", "HelmRelease web/cache made it"),
        ("cm/by-hand", "Flux does not manage it"),
    ]:
        assert said in site.run("why", name).stdout
    assert "or in the cluster" in site.run("why", "cm/a,b=c").stderr
    site.server.apply(config_map("db/stray"))
    assert (
        "may mean ConfigMap/db/stray and ConfigMap/web/stray" in site.run("why", "cm/stray").stderr
    )


@pytest.mark.parametrize("command", [["audit"], ["why", "svc/web"]])
def test_another_clusters_context_is_refused(site, command):
    site.create()
    done = site.run(*command)
    assert done.returncode == 2
    assert "is not clusters/prod" in done.stderr
