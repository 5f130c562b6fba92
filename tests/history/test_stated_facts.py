"""A fact in .prunelint holds for the revision that states it."""

import pytest

from fleet import DROP_SERVICE, PRUNE_OFF, fates

WEB = "clusters/prod/web.yaml"
PER_SITE = {
    WEB: {"spec": {"postBuild": {"substituteFrom": [{"kind": "ConfigMap", "name": "site"}]}}},
    "apps/web/service.yaml": {"metadata": {"name": "web-${SITE}"}},
}
NAMED = {"deploy": {"$from": "apps/web"}, "clusters": None, "apps": None}


def naming(path, prune="false"):
    return {".prunelint": f"clusters: [{{path: {path}, prune: {prune}}}]"}


def left(fleet):
    return [each["id"] for group in fleet.report("audit")["leftovers"] for each in group["objects"]]


def test_a_changed_variable_renames_and_one_that_comes_or_goes_does_not(make_fleet):
    fleet = make_fleet({**PER_SITE, WEB: {"spec": {**PER_SITE[WEB]["spec"], "prune": False}}})
    for settings, removed in [("SITE: eu", []), ("SITE: us", ["Service/web/web-eu"]), ("", [])]:
        fleet.commit({".prunelint": f"variables: {{{settings}}}"})
        assert [each["id"] for each in fleet.verdict("HEAD")["objects"]] == removed
        fleet.commit({"notes.txt": settings})
    assert left(fleet) == ["Service/web/web-eu"]


def test_a_source_that_is_built_from_another_folder(make_fleet):
    source = {"sourceRef": {"kind": "OCIRepository", "name": "art"}}
    settings = "sources: {OCIRepository/flux-system/art: %s}"
    before = {"v1/apps": {"$from": "apps"}, "v2/apps": {"$from": "apps"}, WEB: {"spec": source}}
    fleet = make_fleet({**before, "v2/apps/web/service.yaml": None, ".prunelint": settings % "v1"})
    fleet.commit({"v1": None, ".prunelint": settings % "v2"})
    assert list(fates(fleet.verdict("HEAD")).values()) == ["deleted"]


def test_turning_prune_on_does_not_collect_what_history_left(make_fleet):
    fleet = make_fleet({**NAMED, **naming("deploy")})
    fleet.commit({"deploy/service.yaml": None})
    fleet.commit(naming("deploy", "true"))
    assert left(fleet) == ["Service/web/web"]
    assert fleet.report("why", "service/web")["answers"][0]["fate"] == "orphaned"


@pytest.mark.parametrize("is_copied_first", [False, True])
def test_a_renamed_root_does_not_hide_a_removal(make_fleet, is_copied_first):
    namespace = {"apiVersion": "v1", "kind": "Namespace"}
    maps = {f"deploy/{name}.yaml": [{**namespace, "metadata": {"name": name}}] for name in "abc"}
    fleet = make_fleet({**NAMED, **maps, **naming("deploy")})
    fleet.edit({"live": {"$from": "deploy"}, "live/service.yaml": None})
    if is_copied_first:
        fleet.commit()
    fleet.commit({"deploy": None, **naming("live")})
    assert list(fates(fleet.verdict("HEAD")).values()) == ["orphaned"]
    assert left(fleet) == ["Service/web/web"]


@pytest.mark.parametrize(
    ("old", "is_noticed"), [("a: [", True), ("prune: maybe", True), ("rules: {gone: off}", False)]
)
def test_an_older_file_that_is_invalid_stops_nothing(make_fleet, old, is_noticed):
    fleet = make_fleet({**PRUNE_OFF, ".prunelint": old})
    fleet.commit({**DROP_SERVICE, ".prunelint": "fail-on: error"})
    for report in (fleet.verdict("HEAD"), fleet.report("audit")):
        assert any("cannot be read" in each for each in report["notices"]) is is_noticed
    assert left(fleet) == ["Service/web/web"]
