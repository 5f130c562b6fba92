"""What the recordings must cover, and that their index is whole."""

import pytest

import prunelint_rules
from lab import scenarios
from recorded import INDEX, RUNS, SET_ASIDE

SERVICE = "Service/web/web"
VIRTUAL_SERVICE = "VirtualService.networking.istio.io/web/edge"


def test_the_index_lists_exactly_what_was_played():
    assert INDEX["set-ups"].keys() == RUNS.keys()
    for key, runs in RUNS.items():
        for run in runs:
            assert run["kubernetes"] == INDEX["releases"][run["flux"]]["kubernetes"]
            assert run.get("set_up") in (None, INDEX["set-ups"][key])


def test_what_is_set_aside_was_played():
    assert SET_ASIDE.keys() <= {runs[0]["name"] for runs in RUNS.values()}


def test_each_rule_fires_in_a_recorded_scenario():
    names = {runs[0]["name"] for runs in RUNS.values()} - SET_ASIDE.keys()
    recorded = [each for name, each in scenarios.of_the_project().items() if name in names]
    fired = {rule for each in recorded for rule in each.get("rules", ())}
    assert {rule.name for rule in prunelint_rules.load()} - fired <= {"not-analysed"}


@pytest.mark.parametrize(
    ("key", "left_behind", "outcome"),
    [
        ("manifest-removed-with-prune-off@2.8.8", SERVICE, "untracked"),
        ("suspended-kustomization-with-policy-delete-removed@2.8.8", SERVICE, "untracked"),
        ("v1beta1-kustomization-removed@0.28.5", SERVICE, "untracked"),
        ("custom-resource-on-flux-0.5.0@0.5.0", VIRTUAL_SERVICE, "kept"),  # it has no inventories
    ],
)
def test_flux_left_the_object_of_each_founding_case_behind(key, left_behind, outcome):
    assert {run["outcomes"][left_behind] for run in RUNS[key]} == {outcome}
    assert key.partition("@")[0] not in SET_ASIDE
