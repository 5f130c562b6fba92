import os
import pty
import subprocess

from fleet import DROP_SERVICE, ENV, PRUNE_OFF, PRUNELINT, short

WEB = "clusters/prod/web.yaml"
SERVICE = "Service/web/web"


def leftovers(fleet, *args):
    """The commit that left each object."""
    return {
        short(object_id): group["commit"]["id"]
        for group in fleet.report("audit", *args)["leftovers"]
        for finding in group["findings"]
        for object_id in finding["objects"]
    }


def restore(fleet, path, to=None):
    return {to or path: fleet.git("show", f"base:{path}") + "\n"}


def test_a_leftover_is_listed_with_its_commit_cause_and_cleanup(make_fleet):
    fleet = make_fleet(PRUNE_OFF)
    commit = fleet.commit(DROP_SERVICE, "Drop the service")
    fleet.commit({"apps/db/kustomization.yaml": {"resources": ["volume.yaml"]}})
    done = fleet.run("audit")
    assert done.returncode == 1
    assert f"{commit[:10]} {fleet.git('log', '-1', '--format=%cs')} Drop the service" in done.stdout
    assert "because Kustomization flux-system/web has prune off" in done.stdout
    assert "kubectl delete -n web service/web" in done.stdout
    assert "1 leftover from 1 commit." in done.stdout


def test_a_range_starts_from_a_clean_date(make_fleet):
    fleet = make_fleet(PRUNE_OFF)
    commit = fleet.commit(DROP_SERVICE)
    fleet.commit()
    assert leftovers(fleet, commit) == {SERVICE: commit}
    done = fleet.run("audit", f"{commit}..HEAD")
    assert (done.returncode, "Nothing was left behind." in done.stdout) == (0, True)


def test_what_was_adopted_and_then_pruned_is_not_listed(make_fleet):
    fleet = make_fleet(PRUNE_OFF)
    fleet.commit(DROP_SERVICE)
    fleet.commit(restore(fleet, "apps/web/service.yaml", "clusters/prod/service.yaml"))
    assert leftovers(fleet) == {}
    fleet.commit({"clusters/prod/service.yaml": None})
    assert leftovers(fleet) == {}


def test_a_deleted_namespace_takes_its_leftovers(make_fleet):
    fleet = make_fleet(PRUNE_OFF)
    fleet.commit({WEB: None})
    assert set(leftovers(fleet)) == {SERVICE, "Deployment.apps/web/web"}
    fleet.commit({"clusters/prod/namespace-web.yaml": None})
    assert leftovers(fleet) == {}


def test_what_holds_data_gets_no_command_that_deletes_it(make_fleet):
    fleet = make_fleet({**PRUNE_OFF, "apps/web/crd.yaml": {"$from": "samples/crd.yaml"}})
    fleet.commit({"apps/web/crd.yaml": None})
    said = fleet.run("audit").stdout
    assert "kubectl get queues.shop.example.com" in said
    assert "kubectl delete" not in said


def test_allowances_are_shown_and_do_not_fail(make_fleet):
    fleet = make_fleet(PRUNE_OFF)
    fleet.commit(DROP_SERVICE, "Drop\n\nPrunelint-Allow: prune-disabled Handed over")
    fleet.commit({"apps/web/deployment.yaml": {"metadata": {"name": "site"}}})
    assert fleet.run("audit").returncode == 1
    fleet.edit({".prunelint": "allow: [{rule: prune-disabled, object: 'Dep*', reason: Kept}]"})
    done = fleet.run("audit")
    assert done.returncode == 0
    assert "Allowed: Handed over" in done.stdout
    assert "Allowed: Kept" in done.stdout


def test_a_removal_in_a_broken_build_is_judged_at_the_repair(make_fleet):
    fleet = make_fleet(PRUNE_OFF)
    broken = fleet.commit({"apps/web/bad.yaml": "a: [\n"})
    fleet.commit(DROP_SERVICE)
    repair = fleet.commit({"apps/web/bad.yaml": None})
    assert leftovers(fleet) == {SERVICE: repair}
    assert fleet.report("audit")["unjudged"][0] == {"commit": broken, "cause": "build-failed"}


def test_a_deletion_that_waits_is_settled_by_what_comes_later(make_fleet):
    fleet = make_fleet({WEB: {"spec": {"suspend": True}}})
    removal = fleet.commit(DROP_SERVICE)
    fleet.commit({"apps/db/settings.yaml": {"data": {"size": "large"}}})
    assert leftovers(fleet) == {SERVICE: removal}
    fleet.commit({WEB: {"spec": {"suspend": None}}})
    assert leftovers(fleet) == {}
    fleet.git("reset", "--hard", "HEAD^")
    deletion = fleet.commit({WEB: None})
    assert leftovers(fleet) == {SERVICE: deletion, "Deployment.apps/web/web": deletion}


def test_leftovers_follow_a_root_that_moves(make_fleet):
    fleet = make_fleet(PRUNE_OFF)
    commit = fleet.commit(DROP_SERVICE)
    sync = {"$replace": {"clusters/prod": "clusters/main"}}
    fleet.edit({"clusters/main": {"$from": "clusters/prod"}, "clusters/prod": None})
    fleet.commit({"clusters/main/flux-system/gotk-sync.yaml": sync})
    assert leftovers(fleet, "--cluster", "clusters/main") == {SERVICE: commit}


def test_a_release_stays_until_a_helm_release_takes_it_up(make_fleet):
    release = {"$from": "samples/release.yaml", "spec": {"suspend": True}}
    fleet = make_fleet({"apps/web/release.yaml": release})
    fleet.commit({"apps/web/release.yaml": None})
    assert "helm uninstall cache -n web" in fleet.run("audit").stdout
    fleet.commit(restore(fleet, "apps/web/release.yaml"))
    assert leftovers(fleet) == {}


def test_flux1_sweeps_up_once_collection_is_turned_on(make_fleet):
    flag = "--sync-garbage-collection"
    fleet = make_fleet({"system/flux.yaml": {"$replace": {flag: "--sync-state=git"}}}, "flux1")
    commit = fleet.commit({"workloads/service.yaml": None})
    assert leftovers(fleet) == {SERVICE: commit}
    fleet.commit({"system/flux.yaml": {"$replace": {"--sync-state=git": flag}}})
    assert leftovers(fleet) == {}


def test_the_release_that_git_showed_then_wins_over_todays_setting(make_fleet):
    fleet = make_fleet({WEB: {"apiVersion": "kustomize.toolkit.fluxcd.io/v1beta1"}}, flux="0.28.0")
    fleet.commit({WEB: None})
    fleet.edit({".prunelint": "flux-version: 2.8.8\n"})
    (group,) = fleet.report("audit")["leftovers"]
    assert [finding["cause"] for finding in group["findings"]] == ["inventory-lost"]


def test_progress_is_shown_on_a_terminal_alone(make_fleet):
    fleet = make_fleet()
    assert fleet.run("audit").stderr == ""
    ours, theirs = pty.openpty()
    options = {"cwd": fleet.path, "env": ENV, "stdout": subprocess.DEVNULL, "check": True}
    subprocess.run([PRUNELINT, "audit"], stderr=theirs, **options)
    assert b"Reading history" in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
