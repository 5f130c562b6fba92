"""What the cluster shows replaces what Git would assume."""

import pytest

from fleet import DROP_SERVICE, PRUNE_OFF, fates, rules
from flux_applied import (
    KUSTOMIZE,
    config_map,
    git_repository,
    inventory,
    kustomization,
    labelled,
    manifest,
)
from forge_server import TOKEN, GitHub, serving

WEB = kustomization("flux-system/web", "./apps/web")
SERVICE = manifest("v1", "Service", "web/web")
DROP_WEB = {"clusters/prod/web.yaml": None}
SUSPEND = {"spec": {"suspend": True}}
SHOP = kustomization("web/shop", "./apps/web", prune=False, deletionPolicy="Delete")
TENANT = {
    "clusters/prod/web.yaml": [kustomization("flux-system/tenants", "./tenants")],
    "tenants/shop.yaml": [SHOP],
    "tenants/quota.yaml": [config_map("web/quota")],
}
TEAM = kustomization("flux-system/team", "./deploy", "team")
FOREIGN = {
    "clusters/prod/team.yaml": [TEAM],
    "clusters/prod/source.yaml": [git_repository("flux-system/team", "https://example.com/a/team")],
}
ROLE = manifest("rbac.authorization.k8s.io/v1", "ClusterRole", "team:read_all")
THEIRS = {"flux-system/team": [config_map("web/theirs"), ROLE]}


def only(report):
    (finding,) = report["findings"]
    return finding


def test_a_tenant_suspended_by_hand_and_removed_in_git_is_caught(site):
    site.start(TENANT)
    site.server.patch(SHOP, SUSPEND)
    site.commit({"tenants/shop.yaml": None})

    offline = site.check(live=False)
    assert rules(offline) == []
    assert "not suspended in the cluster" in offline["notices"][0]

    report = site.check()
    assert rules(report) == [("deleted-while-suspended", "error")]
    assert only(report)["evidence"] == "cluster"
    assert only(report)["fix"][0].endswith("\nflux resume kustomization shop -n web")
    assert fates(report) == {
        "Kustomization/web/shop": "deleted",
        "Deployment.apps/web/web": "orphaned",
        "Service/web/web": "orphaned",
    }
    for name in ("text", "markdown"):
        done = site.run("check", "base..HEAD", "--format", name)
        assert done.returncode == 1
        assert "The evidence is from the cluster." in done.stdout

    site.server.patch(SHOP, {"spec": {"suspend": False}})
    resumed = site.check()
    assert (rules(resumed), resumed["notices"]) == ([], [])
    assert set(fates(resumed).values()) == {"deleted"}


def test_the_comment_carries_what_the_cluster_shows(site):
    site.start()
    site.server.patch(WEB, SUSPEND)
    site.commit(DROP_WEB)
    with serving(GitHub) as forge:
        where = ["--forge=github", f"--api-url={forge.api_url}", "--repo=shop/fleet", "--pr=7"]
        site.run("comment", "base..HEAD", *where, env={"PRUNELINT_TOKEN": TOKEN})
    assert "flux resume kustomization web -n flux-system" in forge.bodies[0]


def test_a_suspension_that_git_has_too_is_undone_in_git(site):
    site.start({"clusters/prod/web.yaml": SUSPEND})
    site.commit(DROP_WEB)
    finding = only(site.check())
    assert (finding["evidence"], finding["excerpt"]) == ("git", "  suspend: true")
    assert "remove `suspend: true` in clusters/prod/web.yaml" in finding["fix"][0]


def test_a_suspension_by_hand_survives_the_apply_unless_the_manifest_resumes(site):
    site.start()
    site.server.patch(WEB, SUSPEND)
    site.commit(DROP_SERVICE)
    report = site.check()
    assert fates(report) == {"Service/web/web": "blocked"}
    assert "flux resume kustomization web -n flux-system" in only(report)["fix"][0]

    site.commit({"clusters/prod/web.yaml": {"spec": {"suspend": False}}})
    assert fates(site.check()) == {"Service/web/web": "deleted"}


def test_a_source_suspended_by_hand_holds_the_deletion_back(site):
    site.start()
    site.server.patch(git_repository("flux-system/flux-system", ""), SUSPEND)
    site.commit(DROP_SERVICE)
    report = site.check()
    assert fates(report) == {"Service/web/web": "blocked"}
    assert "flux resume source git flux-system -n flux-system" in only(report)["fix"][0]


def test_a_helm_release_suspended_by_hand_stays_installed(site):
    site.start({"apps/web/release.yaml": {"$from": "samples/release.yaml"}})
    site.commit({"apps/web/release.yaml": None})
    assert "suspended" not in str(site.check()["notices"])
    site.server.patch(manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease", "web/cache"), SUSPEND)
    assert "flux resume helmrelease cache -n web" in only(site.check())["fix"][0]


@pytest.mark.parametrize(
    ("spec", "cause"),
    [({"prune": False}, "prune-disabled"), ({"deletionPolicy": "Orphan"}, "orphan-policy")],
)
def test_a_switch_set_in_the_cluster_decides(site, spec, cause):
    site.start()
    site.server.patch(WEB, {"spec": spec})
    site.commit(DROP_WEB)
    finding = only(site.check())
    assert (finding["cause"], finding["evidence"]) == (cause, "cluster")
    assert "in the cluster before you merge" in str(finding["fix"])


@pytest.mark.parametrize(
    ("metadata", "fate", "causes"),
    [
        ({"annotations": {f"{KUSTOMIZE}/prune": "disabled"}}, "orphaned", ["prune-marker"]),
        ({"labels": {f"{KUSTOMIZE}/reconcile": "disabled"}}, "orphaned", ["prune-marker"]),
        ({"labels": {f"{KUSTOMIZE}/name": "db"}}, "moved", []),
        ({"labels": None}, "orphaned", ["not-in-inventory"]),
    ],
)
def test_markers_and_owner_labels_set_by_hand_decide(site, metadata, fate, causes):
    site.start()
    site.server.patch(SERVICE, {"metadata": metadata})
    site.commit(DROP_SERVICE)
    report = site.check()
    assert fates(report) == {"Service/web/web": fate}
    assert [(f["cause"], f["evidence"]) for f in report["findings"]] == [
        (cause, "cluster") for cause in causes
    ]


@pytest.mark.parametrize(("owner", "fate"), [("web", "orphaned"), ("twin", "deleted")])
def test_of_two_owners_the_one_that_labelled_it_decides(site, owner, fate):
    twin = kustomization("flux-system/twin", "./apps/web")
    site.start({**PRUNE_OFF, "clusters/prod/twin.yaml": [twin]})
    site.server.patch(SERVICE, {"metadata": {"labels": {f"{KUSTOMIZE}/name": owner}}})
    site.commit(DROP_SERVICE)
    assert fates(site.check()) == {"Service/web/web": fate}


def test_an_object_that_the_inventory_lacks_is_not_pruned(site):
    site.start()
    site.server.patch(WEB, {"status": inventory(manifest("apps/v1", "Deployment", "web/web"))})
    site.commit(DROP_SERVICE)
    assert only(site.check())["cause"] == "not-in-inventory"


def test_before_flux_0_18_no_inventory_is_expected(site):
    site.start()
    site.server.patch(WEB, {"status": {"inventory": None}})
    site.commit(DROP_SERVICE)
    assert fates(site.check("--flux-version", "0.17.2")) == {"Service/web/web": "deleted"}


def test_an_object_that_is_not_in_the_cluster_is_no_leftover(site):
    site.start(PRUNE_OFF)
    site.server.delete(SERVICE)
    site.commit(DROP_SERVICE)
    report = site.check()
    assert (report["objects"], report["findings"]) == ([], [])
    assert "Service web/web is not in the cluster" in report["notices"][0]


def test_what_left_git_earlier_counts_only_when_its_owner_goes(site):
    site.start({"apps/web/old.yaml": [config_map("web/old")]})
    site.commit({"apps/web/old.yaml": None})
    site.fleet.git("tag", "--force", "base")
    site.commit(DROP_SERVICE)
    assert fates(site.check()) == {"Service/web/web": "deleted"}
    site.commit(DROP_WEB)
    assert fates(site.check())["ConfigMap/web/old"] == "deleted"


def test_the_inventory_names_the_objects_of_a_foreign_source(site):
    site.start(FOREIGN, THEIRS)
    site.commit({"clusters/prod/team.yaml": None})
    assert rules(site.check(live=False)) == [("not-analysed", "warning")]
    report = site.check()
    assert rules(report) == []
    assert fates(report) == {
        "Kustomization/flux-system/team": "deleted",
        "ConfigMap/web/theirs": "deleted",
        "ClusterRole.rbac.authorization.k8s.io/team:read_all": "deleted",
    }


def test_the_objects_of_a_foreign_source_stay_while_it_does(site):
    site.start(FOREIGN, THEIRS)
    site.commit(DROP_SERVICE)
    assert fates(site.check()) == {"Service/web/web": "deleted"}

    site.commit({"clusters/prod/namespace-web.yaml": None})
    finding = only(site.check())
    assert (finding["cause"], finding["evidence"]) == ("declared-deleted", "cluster")
    assert "ConfigMap/web/theirs" in finding["objects"]


@pytest.mark.parametrize(
    ("edit", "fate", "rule"),
    [
        ({"metadata": {"name": "crew"}}, "recreated", "recreate-risk"),
        ({"spec": {"path": "./other"}}, "unknown", "not-analysed"),
    ],
)
def test_a_foreign_kustomization_that_changes_has_its_objects_named(site, edit, fate, rule):
    site.start(FOREIGN, THEIRS)
    site.commit({"clusters/prod/team.yaml": edit})
    report = site.check()
    assert fates(report)["ConfigMap/web/theirs"] == fate
    assert only(report)["rule"] == rule
    assert "--live" not in str(only(report)["fix"])


def test_a_suspended_kustomization_within_a_foreign_source_is_caught(site):
    inner = kustomization("web/inner", "./inner", "team", suspend=True)
    site.start(FOREIGN, {"flux-system/team": [inner], "web/inner": [config_map("web/deep")]})
    site.commit({"clusters/prod/team.yaml": None})
    report = site.check()
    assert fates(report)["ConfigMap/web/deep"] == "orphaned"
    assert "flux resume kustomization inner -n web" in only(report)["fix"][0]


def test_the_inventory_stands_in_where_no_build_is_good(site):
    held = {"flux-system/web": [config_map("web/old"), config_map("web/kept")]}
    site.start({"apps/web/kustomization.yaml": "resources: [missing.yaml]\n"}, held)
    mended = {"apps/web/kustomization.yaml": None, "apps/web/kept.yaml": [config_map("web/kept")]}
    site.commit(mended)
    assert fates(site.check(live=False)) == {}
    report = site.check()
    assert (fates(report), rules(report)) == ({"ConfigMap/web/old": "deleted"}, [])


def test_variables_come_from_a_config_map_that_only_the_cluster_has(site):
    sources = [{"kind": "ConfigMap", "name": "site"}]
    before = {
        "clusters/prod/web.yaml": {
            "spec": {"prune": False, "postBuild": {"substituteFrom": sources}}
        },
        "apps/web/site.yaml": [config_map("web/site-${SITE}")],
    }
    site.start(before, {"flux-system/web": [config_map("web/site-eu")]})
    site.server.apply(config_map("flux-system/site", data={"SITE": "eu"}))
    site.commit({"apps/web/site.yaml": None})
    assert fates(site.check(live=False)) == {"ConfigMap/web/site-${SITE}": "orphaned"}
    assert fates(site.check()) == {"ConfigMap/web/site-eu": "orphaned"}


def test_a_name_from_a_secret_is_read_but_never_printed(site):
    sources = [{"kind": "Secret", "name": "site"}]
    marked = config_map("web/site-hush", metadata={"labels": {f"{KUSTOMIZE}/prune": "disabled"}})
    before = {
        "clusters/prod/web.yaml": {"spec": {"postBuild": {"substituteFrom": sources}}},
        "apps/web/site.yaml": [config_map("web/site-${SITE}")],
    }
    site.start(before, {"flux-system/web": [marked]})
    site.commit(DROP_WEB)
    report = site.check()
    assert fates(report)["ConfigMap/web/site-${SITE}"] == "orphaned"
    assert "hush" not in str(report)
    assert not any("secrets" in each for each in site.requests_of(site.check))


def test_a_generated_name_is_found_although_its_hash_is_another(site):
    generator = "namespace: web\nconfigMapGenerator: [{name: site, literals: [a=b]}]\n"
    before = {**PRUNE_OFF, "apps/web/kustomization.yaml": generator}
    site.start(before, {"flux-system/web": [config_map("web/site-bcdfghkmt2")]})
    site.commit({"apps/web/kustomization.yaml": "resources: []\n"})
    assert rules(site.check()) == [("prune-disabled", "error")]


def test_a_source_that_only_the_cluster_defines_may_be_this_repository(site):
    site.start({"clusters/prod/web.yaml": {"spec": {"sourceRef": {"name": "apps"}}}})
    site.server.apply(git_repository("flux-system/apps", "https://git.example.com/shop/fleet"))
    site.commit(DROP_SERVICE)
    assert "assumed to be this repository" in str(site.check(live=False)["notices"])
    report = site.check()
    assert (fates(report), rules(report)) == ({"Service/web/web": "deleted"}, [])
    assert "assumed to be this repository" not in str(report["notices"])


def test_the_cluster_can_show_that_an_assumed_source_is_another_repository(site):
    site.start({"clusters/prod/web.yaml": {"spec": {"sourceRef": {"name": "apps"}}}})
    site.server.apply(git_repository("flux-system/apps", "https://git.example.com/bakery/oven"))
    site.commit(DROP_SERVICE)
    report = site.check()
    assert (fates(report), report["unseen"]) == ({}, ["apps/web/service.yaml"])


def test_objects_on_a_remote_target_are_not_looked_for_here(site):
    remote = {"prune": False, "kubeConfig": {"secretRef": {"name": "edge"}}}
    site.start({"clusters/prod/web.yaml": {"spec": remote}})
    site.commit(DROP_SERVICE)
    assert fates(site.check()) == {"Service/web/web": "orphaned"}
    assert not any("services" in each for each in site.requests_of(site.check))


def test_an_api_version_that_the_cluster_does_not_serve_hides_an_object(site):
    backend = {"service": {"name": "web", "port": {"number": 80}}}
    ingress = manifest(
        "networking.k8s.io/v1", "Ingress", "web/web", spec={"defaultBackend": backend}
    )
    old = ingress | {"apiVersion": "extensions/v1beta1"}
    site.start({"apps/web/ingress.yaml": [old]}, {"flux-system/web": [ingress]})
    site.server.patch(WEB, {"status": inventory(old)})
    site.commit({"apps/web/ingress.yaml": None})
    assert rules(site.check(live=False)) == [("outdated-api", "warning")]
    report = site.check()
    assert rules(report) == [("outdated-api", "error")]
    assert (only(report)["cause"], only(report)["evidence"]) == ("api-not-served", "cluster")


def test_a_kind_that_the_change_brings_is_not_taken_as_unserved(site):
    site.start()
    widget = manifest("charts.example.com/v1", "Widget", "web/new")
    site.commit({"apps/web/widget.yaml": [widget], **DROP_SERVICE})
    assert fates(site.check()) == {"Service/web/web": "deleted"}


def test_versions_are_the_clusters_unless_a_flag_gives_them(site):
    def versions(*args):
        (cluster,) = site.check(*args)["clusters"]
        return cluster["flux_version"], cluster["kubernetes_version"][:4]

    site.start({".prunelint": "kubernetes-version: '1.20'\n"}, flux="unknown")
    site.commit(DROP_SERVICE)
    assert versions() == ("2.8.8", "1.34")
    assert versions("--flux-version", "2.6.0", "--kubernetes-version", "1.30") == ("2.6.0", "1.30")

    (controller,) = (
        each
        for each in site.server.flux
        if (each["kind"], each["metadata"]["name"]) == ("Deployment", "kustomize-controller")
    )
    site.server.apply(labelled(controller, "flux-system/flux-system"))
    assert versions()[0] == "2.8.8"
    older = [{"name": "manager", "image": "ghcr.io/fluxcd/kustomize-controller:v1.7.0"}]
    site.server.patch(controller, {"spec": {"template": {"spec": {"containers": older}}}})
    assert versions()[0] == "2.7.0"


def test_what_is_staged_is_judged_live_without_the_commits_before_it(site):
    site.start()
    site.fleet.git("update-ref", "refs/remotes/origin/main", "base")
    site.server.patch(WEB, {"spec": {"prune": False}})
    site.commit(DROP_SERVICE)
    site.fleet.git("rm", "--quiet", "apps/web/deployment.yaml")
    site.fleet.edit({"apps/web/other.yaml": [config_map("web/other")]})
    site.fleet.git("add", "--all")
    assert fates(site.report("check", "--staged")) == {"Deployment.apps/web/web": "orphaned"}


def test_flux_v1_is_read_from_its_daemon_and_its_marks(site):
    site.create(starter="flux1")
    site.commit({"workloads/service.yaml": None})
    assert "it runs no Flux v1" in site.complaint()

    def daemon(*flags):
        args = ["--git-url=git@git.example.com:shop/fleet", "--git-path=system,workloads", *flags]
        container = {"name": "flux", "image": "docker.io/fluxcd/flux:1.21.0", "args": args}
        template = {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [container]}}
        spec = {"selector": {"matchLabels": {"a": "b"}}, "template": template}
        site.server.apply(manifest("apps/v1", "Deployment", "flux/flux", spec=spec))

    def causes():
        return [(each["cause"], each["evidence"]) for each in site.check()["findings"]]

    namespaces = [manifest("v1", "Namespace", name) for name in ("flux", "web")]
    site.server.apply(*namespaces, SERVICE | {"spec": {"ports": [{"port": 80}]}})
    daemon()
    assert causes() == [("prune-disabled", "cluster")]
    daemon("--sync-garbage-collection")
    assert causes() == [("not-in-inventory", "cluster")]
    site.server.patch(SERVICE, {"metadata": {"labels": {"fluxcd.io/sync-gc-mark": "sha256.a"}}})
    assert causes() == []
    site.server.patch(SERVICE, {"metadata": {"annotations": {"fluxcd.io/ignore": "true"}}})
    assert causes() == [("prune-marker", "cluster")]
    assert "runs Flux v1, which has no inventory" in str(site.report("audit")["notices"])
