"""The comparison of a report with runs, and the hash that ties runs to a scenario."""

import pytest

from lab import agreement, recordings, scenarios

CLAIM = "PersistentVolumeClaim/db/data"


def differs(said, *outcomes):
    listed = [{"id": CLAIM, "target": None, "certain": len(said) == 1, **said}] if said else []
    runs = [{"flux": "2.8.8", "outcomes": {CLAIM: outcome}} for outcome in outcomes]
    return any(agreement.differences({"clusters": [{}], "objects": listed}, runs))


def test_a_certain_fate_must_match_every_run():
    assert not differs({"fate": "deleted"}, "gone", "gone")
    assert differs({"fate": "deleted"}, "gone", "untracked")


def test_an_uncertain_fate_must_name_each_outcome_seen():
    race = {"fate": "deleted", "other_fate": "orphaned"}
    assert not differs(race, "gone", "untracked")
    assert differs(race, "gone", "recreated")
    assert differs({"fate": "deleted", "certain": False}, "untracked")


@pytest.mark.parametrize("outcome", ["gone", "recreated", "untracked", "terminating"])
def test_an_object_that_is_not_listed_must_be_untouched(outcome):
    assert not differs({}, "kept")
    assert differs({}, outcome)


def test_a_fate_on_one_cluster_says_nothing_of_another():
    assert differs({"fate": "deleted", "target": "flux-system/edge"}, "gone")


def test_the_hash_follows_the_set_up_and_not_the_expected_answer(tmp_path):
    scenario = {"staging": {}, "after": {"apps/web/service.yaml": None}}

    def hashed(**edit):
        fleet = scenarios.build(scenario | edit, "2.8.8", tmp_path / "".join(["x", *edit]))
        return scenarios.set_up_hash(scenario | edit, fleet)

    plain = hashed()
    assert hashed(exit=1) == plain
    assert hashed(before={"clusters/prod/web.yaml": {"spec": {"prune": False}}}) != plain
    assert hashed(after={"apps/web/deployment.yaml": None}) != plain
    assert hashed(staging={"steps": [{"restart": "kustomize-controller"}]}) != plain


def test_keeping_a_new_set_up_drops_the_runs_of_the_old_one(tmp_path, monkeypatch):
    monkeypatch.setattr(recordings, "RECORDINGS", tmp_path)
    monkeypatch.setattr(recordings, "INDEX", tmp_path / "index.yaml")
    recordings.INDEX.write_text("set-ups: {}")
    line = '{"name": "%s", "flux": "2.8.8", "set_up": "%s"}'.__mod__

    recordings.keep([line(("a", "old")), line(("b", "old"))], tmp_path / "first.jsonl")
    recordings.keep([line(("a", "new")), line(("b", "old"))], tmp_path / "second.jsonl")

    set_ups = {key: [run["set_up"] for run in runs] for key, runs in recordings.kept().items()}
    assert set_ups == {"a@2.8.8": ["new"], "b@2.8.8": ["old", "old"]}
    assert scenarios.read(recordings.INDEX)["set-ups"] == {"a@2.8.8": "new", "b@2.8.8": "old"}
