"""Both outcomes of a race reach each report."""

import json

import pytest

from prunelint.report import saved

PRUNE_OFF = {"clusters/prod/web.yaml": {"spec": {"prune": False}}}
TURNED_ON = {"clusters/prod/web.yaml": {"spec": {"prune": True}}, "apps/web/service.yaml": None}


@pytest.fixture
def fleet(make_fleet):
    fleet = make_fleet(PRUNE_OFF)
    fleet.commit(TURNED_ON, "Turn prune on, and remove the Service")
    return fleet


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_report_names_both_fates(fleet, form):
    shown = fleet.call("base..HEAD", "--format", form).stdout
    assert "deleted, or orphaned" in shown
    assert "may stay in the cluster" in shown


def test_audit_sees_the_possible_orphan(fleet):
    (leftovers,) = json.loads(fleet.run("audit", "--format", "json").stdout)["leftovers"]
    (finding,) = leftovers["findings"]
    assert (finding["rule"], finding["certain"]) == ("prune-disabled", False)
    assert finding["objects"] == ["Service/web/web"]


def test_report_saved_without_the_other_fate_loads(fleet, tmp_path):
    report = json.loads(fleet.call("base..HEAD", "--format", "json").stdout)
    assert report["objects"][0].pop("other_fate") == "orphaned"
    path = tmp_path / "report.json"
    path.write_text(json.dumps(report))
    assert saved.load(path).objects[0].fates == "deleted"
