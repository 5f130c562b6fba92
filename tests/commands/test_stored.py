"""What users stored with an earlier release still opens, whole."""

import json

import pytest

from fleet import DROP_SERVICE, PROJECT, PRUNE_OFF
from prunelint.report import json as json_format
from prunelint.report import markdown, saved, text

RELEASES = pytest.mark.parametrize(
    "folder", sorted((PROJECT / "fixtures/stored").iterdir()), ids=lambda folder: folder.name
)
CHANGE = {**DROP_SERVICE, "clusters/prod/db.yaml": None}


def holds(new, old):
    """Whether `new` has all of `old`, and at most more fields."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@RELEASES
def test_a_saved_report_loses_nothing_and_can_be_shown(folder):
    report = saved.load(folder / "check.json")
    assert holds(
        json.loads(json_format.render(report)), json.loads((folder / "check.json").read_text())
    )
    for shown in (markdown.render(report), text.render(report)):
        assert "Handed to the network team" in shown
        assert "db/data" in shown


@RELEASES
def test_a_configuration_gives_the_verdict_that_it_gave(make_fleet, folder):
    def verdict(report):
        fields = ("rule", "severity", "objects", "allowed", "fingerprint")
        findings = [[each[field] for field in fields] for each in report["findings"]]
        return report["fail_on"], report["clusters"][0]["kubernetes_version"], findings

    fleet = make_fleet({**PRUNE_OFF, ".prunelint": (folder / "prunelint.yaml").read_bytes()})
    fleet.commit(CHANGE)
    assert verdict(fleet.verdict("HEAD")) == verdict(
        json.loads((folder / "check.json").read_text())
    )
