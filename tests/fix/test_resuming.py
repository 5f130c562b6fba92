"""A remedy that resumes a Kustomization does not delete the data that left Git meanwhile."""

import pytest

from remedies import fix

DB = "clusters/prod/db.yaml"
LOST = "would delete PersistentVolumeClaim db/data"


@pytest.fixture
def removed_while_suspended(make_fleet):
    def make(stays):
        fleet = make_fleet()
        fleet.commit({DB: {"spec": {"suspend": True}}})
        fleet.commit({"apps/db/kustomization.yaml": {"resources": [stays]}})
        fleet.commit({DB: {"spec": {"interval": "2h"}}})
        fleet.commit({DB: None})
        return fleet

    return make


def test_the_data_is_named_and_goes_only_if_that_is_asked_for(removed_while_suspended):
    fleet = removed_while_suspended(stays="settings.yaml")
    (why,) = fix(fleet, "HEAD")["unsolved"]
    assert LOST in why
    report = fix(fleet, "HEAD", "--goal", "delete")
    assert report["stages"] and any(LOST in each for each in report["notices"])
    checked = fleet.verdict("HEAD")
    assert checked["remedy"] is None
    assert any(LOST in step for step in checked["findings"][0]["fix"])


def test_what_holds_no_data_does_not_stop_a_resume(removed_while_suspended):
    fleet = removed_while_suspended(stays="volume.yaml")
    assert fix(fleet, "HEAD")["unsolved"] == []
