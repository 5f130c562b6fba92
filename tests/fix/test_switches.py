"""`fix` over random combinations of switches, Flux releases, changes and goals."""

import random

import pytest

from remedies import DESTROYED, errors, fix, follow

GROUP = "kustomize.toolkit.fluxcd.io"
CLAIM, SETTINGS = "PersistentVolumeClaim/db/data", "ConfigMap/db/settings"
FILES = {CLAIM: "apps/db/volume.yaml", SETTINGS: "apps/db/settings.yaml"}
MARKERS = [{}, {}, {}, {f"{GROUP}/prune": "disabled"}, {f"{GROUP}/ssa": "IfNotPresent"}]
DB = "clusters/prod/db.yaml"
RENAMED = {DB: {"metadata": {"name": "database"}}}


def listing(*names):
    return {"apps/db/kustomization.yaml": {"resources": list(names)}}


def moving(key):
    return {"apps/web/moved.yaml": {"$from": FILES[key], "metadata": {"namespace": "db"}}}


# Each change, with what it removes from Git and what it gives another owner.
CHANGES = {
    "remove the owner": ({DB: None}, {CLAIM, SETTINGS}, set()),
    "remove the claim": (listing("settings.yaml"), {CLAIM}, set()),
    "remove the settings": (listing("volume.yaml"), {SETTINGS}, set()),
    "rename": (RENAMED, set(), {CLAIM, SETTINGS}),
    "rename and remove": (RENAMED | listing("volume.yaml"), {SETTINGS}, {CLAIM}),
    "move": (moving(CLAIM) | listing("settings.yaml"), set(), {CLAIM}),
    "move and remove": (moving(CLAIM) | listing(), {SETTINGS}, {CLAIM}),
    "move and remove the owner": (moving(CLAIM) | {DB: None}, {SETTINGS}, {CLAIM}),
}


@pytest.mark.parametrize("seed", range(24))
def test_every_stage_is_clean_and_the_goal_is_reached(seed, make_fleet):
    draw = random.Random(seed)
    flux = draw.choice(["2.4.0", "2.6.4", "2.7.5", "2.8.8"])
    spec = {"prune": draw.random() < 0.5, "suspend": draw.choice([None, None, True])}
    api = {"apiVersion": f"{GROUP}/v1beta1"} if flux < "2.7" and draw.random() < 0.3 else {}
    if flux > "2.5" and not api:
        spec["deletionPolicy"] = draw.choice([None, None, "Orphan", "Delete"])
    markers = {key: draw.choice(MARKERS) for key in FILES}
    before = {DB: {**api, "spec": spec}}
    before |= {FILES[key]: {"metadata": {"annotations": markers[key] or None}} for key in FILES}
    if draw.random() < 0.25:
        root_does_not_prune = {"$replace": {"prune: true": "prune: false"}}
        before["clusters/prod/flux-system/gotk-sync.yaml"] = root_does_not_prune
    change, removed, moved = list(CHANGES.values())[seed % len(CHANGES)]
    goal = draw.choice([None, None, "keep", "delete"])
    fleet = make_fleet(before, flux=flux)
    fleet.commit(change)

    report = fix(fleet, "HEAD", "--branch", "safe", *(["--goal", goal] if goal else []))

    assert report["unsolved"] == []
    if not report["stages"]:
        assert errors(fleet.verdict("HEAD")) == []
        fleet.git("branch", "safe-1")
        report |= {"stages": [{}], "branches": [{"name": "safe-1"}]}
    met = follow(fleet, report)
    is_orphaning = spec.get("deletionPolicy") == "Orphan" and DB in change
    for key in removed:
        is_guarded = is_orphaning or f"{GROUP}/prune" in markers[key]
        is_kept = goal == "keep" or (goal is None and (key == CLAIM or is_guarded))
        assert met[key] == {"orphaned" if is_kept else "deleted"}, key
    for key in moved:
        assert "moved" in met[key]
        assert not met[key] & DESTROYED, key
