"""The search that a check makes is given up early where it cannot succeed."""

import json

from prunelint import limits
from prunelint.analysis.remedy import placing

NAMESPACE = "---\napiVersion: v1\nkind: Namespace\nmetadata: {{name: space{}}}\n"


def test_a_check_does_not_look_for_more_edits_than_it_may_try(make_fleet, monkeypatch):
    asked, candidates = [], placing.candidates
    monkeypatch.setattr(placing, "candidates", lambda *args: asked.append(1) or candidates(*args))
    spaces = "".join(map(NAMESPACE.format, range(limits.CHECK_EDITS * 2)))
    fleet = make_fleet({"apps/web/spaces.yaml": spaces})
    done = fleet.call(fleet.commit({"apps/web/spaces.yaml": None}), "--format", "json")
    report = json.loads(done.stdout)
    assert len(asked) == limits.CHECK_EDITS + 1
    assert report["remedy"] is None
    assert all(finding["fix"] for finding in report["findings"])
