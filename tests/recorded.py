"""Holds the product to what Flux's controllers did. docs/lab.md describes the recordings."""

import pytest

from lab import agreement, recordings, scenarios

RUNS = recordings.kept()
INDEX = scenarios.read(recordings.INDEX)
SET_ASIDE = scenarios.read(recordings.SET_ASIDE)


def share(number, of=3):
    """Every third recording, so that several processes can take a file of tests each."""
    return pytest.mark.parametrize("key", sorted(RUNS)[number - 1 :: of])


def hold_to_recording(key, folder):
    runs = RUNS[key]
    scenario = recordings.scenario_named(runs[0]["name"])
    assert scenario, "the scenario is gone: remove its runs, and its line of the index"
    fleet = scenarios.build(scenario, runs[0]["flux"], folder / "fleet")
    is_unchanged = scenarios.set_up_hash(scenario, fleet) == INDEX["set-ups"][key]
    assert is_unchanged, "the scenario has changed since it was played: see docs/lab.md"
    if scenario["name"] not in SET_ASIDE:
        with pytest.MonkeyPatch.context() as patch:  # a remedy has no part in the fates
            patch.setattr("prunelint.analysis.check.may_have_a_remedy", lambda _: False)
            report = agreement.report_on(scenario, fleet, runs[0])
        assert [str(each) for each in agreement.differences(report, runs)] == []
