import json

from hypothesis import given

from prunelint.report.gitlab import render
from records import EMPTY, FAILING, filled_with, untrusted_text, with_findings


def entries(report):
    return json.loads(render(report))


def test_findings_and_notices_have_every_required_field():
    finding, notice = entries(FAILING)
    assert finding.pop("description").startswith("1 object keeps running")
    assert finding == {
        "check_name": "prune-disabled",
        "fingerprint": "0123456789abcdef",
        "severity": "critical",
        "location": {"path": "clusters/prod/web.yaml", "lines": {"begin": 9}},
    }
    assert set(notice) == {"description", *finding}
    assert notice["severity"] == "info"
    assert "flux get kustomization web" in notice["description"]


def test_a_clean_change_is_an_empty_array():
    assert entries(EMPTY) == []


def test_a_finding_with_no_file_is_placed_at_its_cluster():
    finding = entries(with_findings({"path": None, "line": None}))[0]
    assert finding["location"] == {"path": "clusters/prod", "lines": {"begin": 1}}


def test_the_halves_of_a_partly_allowed_finding_do_not_merge():
    failing, allowed, _ = entries(with_findings({"allowed": "Meant"}, {}))
    assert failing["fingerprint"] == "0123456789abcdef" != allowed["fingerprint"]
    assert allowed["severity"] == "info"
    assert "Allowed: Meant" in allowed["description"]


@given(untrusted_text)
def test_untrusted_text_makes_no_control_character(text):
    for entry in entries(filled_with(text)):
        assert (entry["description"].replace("\n", "") + entry["location"]["path"]).isprintable()
