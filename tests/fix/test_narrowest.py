"""Which file `fix` edits, and that it changes nothing else."""

import pytest

from fleet import DROP_SERVICE, PRUNE_OFF
from oracle import real_objects
from remedies import fix, follow

GUARD = "kustomize.toolkit.fluxcd.io/prune"
CLAIM = "PersistentVolumeClaim/db/data"
DROP_VOLUME = {"apps/db/kustomization.yaml": {"resources": ["settings.yaml"]}}
SHARED = {
    "parts/backup/kustomization.yaml": {
        "apiVersion": "kustomize.config.k8s.io/v1alpha1",
        "kind": "Component",
        "resources": ["claim.yaml"],
    },
    "parts/backup/claim.yaml": {
        "$from": "apps/db/volume.yaml",
        "metadata": {"name": "${APP}", "namespace": "db"},
    },
    **{
        f"clusters/prod/{app}.yaml": {
            "spec": {
                "components": ["../../parts/backup"],
                "postBuild": {"substitute": {"APP": app}},
            }
        }
        for app in ("db", "web")
    },
}
OVERWRITTEN = {
    "clusters/prod/kustomization.yaml": {
        "resources": [
            "flux-system",
            "namespace-web.yaml",
            "namespace-db.yaml",
            "web.yaml",
            "db.yaml",
        ],
        "patches": [
            {
                "target": {"kind": "Kustomization", "name": "db|web"},
                "patch": "- {op: add, path: /spec/patches, value: []}",
            }
        ],
    }
}


def prepared(make_fleet, before, after, *options, **set_up):
    """The repository, the files that the first stage edits, and the fates on the way."""
    fleet = make_fleet(before, **set_up)
    fleet.commit(after)
    met = follow(fleet, fix(fleet, "HEAD", "--branch", "safe", *options))
    return fleet, fleet.git("diff", "--name-only", "base", "safe-1").split("\n"), met


def test_only_the_edited_line_changes(make_fleet):
    written = (
        "# The shop\r\napiVersion: 'kustomize.toolkit.fluxcd.io/v1'\r\nkind: Kustomization\r\n"
        "metadata: {name: web, namespace: &ns flux-system}\r\nspec:\r\n    prune:  false # old\r\n"
        '    path: "./apps/web"\r\n    interval: 1h\r\n'
        "    sourceRef: {kind: GitRepository, name: *ns}"
    )
    fleet, _, _ = prepared(make_fleet, {"clusters/prod/web.yaml": written}, DROP_SERVICE)
    assert fleet.git("show", "safe-2:clusters/prod/web.yaml") == written.replace("false", "true")


def test_a_shared_component_gets_a_patch_in_the_one_kustomization(make_fleet):
    after = {"clusters/prod/web.yaml": None, "apps/web": None}
    _, files, met = prepared(make_fleet, SHARED, after)
    assert (files, met["PersistentVolumeClaim/db/web"]) == (
        ["clusters/prod/web.yaml"],
        {"orphaned"},
    )


def test_a_patch_names_the_variable_as_kustomize_sees_it_and_comes_off_again(make_fleet):
    listed = {"apps/db/kustomization.yaml": {"components": ["../../parts/backup"]}}
    before = SHARED | OVERWRITTEN | listed
    before["clusters/prod/db.yaml"] = {"spec": {"postBuild": {"substitute": {"APP": "db"}}}}
    after = {"apps/db/kustomization.yaml": {"components": None}}
    fleet, files, met = prepared(make_fleet, before, after)
    assert (files, met) == (list(listed), {"PersistentVolumeClaim/db/db": {"orphaned"}})
    assert fleet.git("diff", "main", "safe-3") == ""
    fleet.git("checkout", "--quiet", "safe-1")
    built = real_objects(fleet.path / "apps/db")
    assert [key[3] for key, each in built.items() if GUARD in str(each)] == ["${APP}"]


def two_clusters():
    """`prod` and `staging`, whose Kustomization `web` is one shared manifest."""
    return {
        "shared/web.yaml": {"$from": "clusters/prod/web.yaml", "spec": {"prune": False}},
        "clusters/prod/web.yaml": None,
        "clusters/prod/kustomization.yaml": {"resources": ["flux-system", "../../shared/web.yaml"]},
        "clusters/staging": {"$from": "clusters/prod"},
        "clusters/staging/flux-system/gotk-sync.yaml": {
            "$replace": {"clusters/prod": "clusters/staging"}
        },
    }


@pytest.mark.parametrize("options", [[], ["--cluster", "clusters/staging"]])
def test_a_line_that_clusters_share_is_patched_for_the_one_that_needs_it(make_fleet, options):
    after = {"clusters/staging/kustomization.yaml": {"resources": ["flux-system"]}}
    _, files, met = prepared(make_fleet, two_clusters(), after, *options)
    assert (files, met["Service/web/web"]) == (list(after), {"deleted"})


def test_a_cluster_that_is_left_out_is_named_if_the_change_reaches_it(make_fleet):
    fleet = make_fleet(two_clusters())
    fleet.commit(DROP_SERVICE)
    notices = fix(fleet, "HEAD", "--cluster", "clusters/staging")["notices"]
    assert any("also removes objects from clusters/prod" in each for each in notices)


def test_a_line_that_clusters_share_is_edited_if_all_need_it(make_fleet):
    assert prepared(make_fleet, two_clusters(), DROP_SERVICE)[1] == ["shared/web.yaml"]


def test_an_encrypted_file_is_never_edited(make_fleet):
    secret = {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "login", "namespace": "web"},
        "data": {"word": "ENC[AES256_GCM,data:AA==,iv:AA==,tag:AA==,type:str]"},
        "sops": {"mac": "ENC[AES256_GCM,data:AA==,iv:AA==,tag:AA==,type:str]"},
    }
    before = {
        "apps/web/login.yaml": secret,
        "clusters/prod/web.yaml": {"spec": {"decryption": {"provider": "sops"}}},
    }
    _, files, met = prepared(make_fleet, before, {"apps/web/login.yaml": None}, "--goal", "keep")
    assert (files, met) == (["clusters/prod/web.yaml"], {"Secret/web/login": {"orphaned"}})


def test_an_edit_that_cannot_be_narrowed_says_how_many_others_it_reaches(make_fleet):
    fleet = make_fleet({"clusters/prod/teams.yaml": {"$from": "samples/resource-set.yaml"}})
    fleet.commit(
        {"clusters/prod/teams.yaml": {"spec": {"inputs": [{"team": "blue", "tier": "gold"}]}}}
    )
    first, _, last = fix(fleet, "HEAD")["stages"]
    assert "(that also reaches 1 other object)" in first["edits"][0]
    assert last["name"] == "finish"


def test_a_guard_waits_for_no_kustomization_that_is_suspended(make_fleet):
    before = {"clusters/prod/db.yaml": {"spec": {"suspend": True}}}
    resumed = {"clusters/prod/db.yaml": {"spec": {"suspend": None}}}
    _, files, met = prepared(make_fleet, before, resumed | DROP_VOLUME)
    assert (files, met) == (["apps/db/volume.yaml", *before], {CLAIM: {"orphaned"}})


def test_no_guard_is_promised_where_the_base_does_not_apply(make_fleet):
    fleet = make_fleet()
    fleet.commit({"apps/db/settings.yaml": "a: [\n"})
    fleet.commit({"apps/db/kustomization.yaml": {"resources": []}})
    assert "does not build" in fix(fleet, "HEAD")["unsolved"][0]


@pytest.mark.parametrize(("flux", "switch"), [("2.4.0", "prune: false"), ("2.5.0", "Orphan")])
def test_only_a_switch_of_the_clusters_flux_is_used(make_fleet, flux, switch):
    after = {"clusters/prod/db.yaml": {"metadata": {"name": "database"}}}
    fleet, _, met = prepared(make_fleet, {}, after, flux=flux)
    assert switch in fleet.git("show", "safe-1:clusters/prod/db.yaml")
    assert (met[CLAIM], fleet.git("diff", "main", "safe-2")) == ({"moved"}, "")


def test_a_setting_follows_a_manifest_that_the_change_moves(make_fleet):
    moved = {
        "clusters/prod/shop.yaml": {"$from": "clusters/prod/web.yaml"},
        "clusters/prod/web.yaml": None,
    }
    fleet, _, met = prepared(make_fleet, PRUNE_OFF, moved | DROP_SERVICE)
    assert met == {"Service/web/web": {"deleted"}}
    assert "prune: true" in fleet.git("show", "safe-2:clusters/prod/shop.yaml")
