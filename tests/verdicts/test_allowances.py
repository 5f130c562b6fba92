"""What an allowance covers, and the levels and thresholds of single clusters."""

import json
from datetime import date

import pytest

from fleet import DROP_SERVICE, PRUNE_OFF
from prunelint.analysis import check
from prunelint.config.settings import Allowance, Settings
from prunelint.findings.allowances import gather
from prunelint.manifests.identity import ObjectId
from prunelint.model.objects import Key
from prunelint.model.versions import parse_range
from prunelint.plan.records import Case, Cause, Reason
from prunelint.report import saved

KEEP = "apps/web/keep.yaml"
MAP = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "keep", "namespace": "web"}}
PLAIN = "Drop\n\nPrunelint-Allow: prune-disabled Handed over"
STRICT = "clusters: [{path: clusters/prod, fail-on: warning, rules: {prune-disabled: warning}}]\n"


@pytest.fixture
def fleet(make_fleet):
    fleet = make_fleet({**PRUNE_OFF, KEEP: [MAP]})
    fleet.git("switch", "--quiet", "--create", "topic")
    return fleet


def failing(findings):
    return [name for each in findings if each["allowed"] is None for name in each["objects"]]


@pytest.mark.parametrize("then", ["nothing", "reverted", "squashed"])
def test_a_plain_allowance_does_not_cover_a_later_commit(fleet, then):
    allowing = fleet.commit({KEEP: None}, PLAIN)
    if then == "reverted":
        fleet.git("revert", "--no-edit", "HEAD")
    elif then == "squashed":
        fleet.git("switch", "--quiet", "main")
        fleet.commit({KEEP: None}, "Squashed")
        fleet.git("switch", "--quiet", "topic")
        fleet.git("merge", "--no-edit", "main")
    fleet.commit(DROP_SERVICE)
    report = fleet.verdict("main...topic")
    assert failing(report["findings"]) == ["Service/web/web"]
    assert any(allowing[:7] in notice for notice in report["notices"])

    fleet.commit(message=PLAIN)
    fleet.commit({"notes.txt": "Notes"})
    assert fleet.call("main...topic").returncode == 0


def test_an_allowance_covers_what_its_commit_raises_once_merged(fleet):
    fleet.git("switch", "--quiet", "main")
    fleet.commit({"clusters/prod/web.yaml": {"spec": {"prune": True}}})
    fleet.git("switch", "--quiet", "-C", "topic")
    fleet.commit(DROP_SERVICE, PLAIN)
    fleet.commit({"notes.txt": "Notes"})
    fleet.git("switch", "--quiet", "main")
    fleet.commit(PRUNE_OFF)
    (finding,) = fleet.verdict("main...topic")["findings"]
    assert finding["allowed"] == "Handed over"


def test_an_audit_reads_a_merged_branch_as_check_did(fleet):
    fleet.commit({KEEP: None}, PLAIN)
    fleet.commit(DROP_SERVICE)
    fleet.git("switch", "--quiet", "main")
    fleet.git("merge", "--no-ff", "--no-edit", "topic")
    (group,) = fleet.report("audit")["leftovers"]
    assert failing(group["findings"]) == ["Service/web/web"]


def test_no_part_of_the_range_is_planned_unless_a_finding_needs_it(fleet, monkeypatch):
    monkeypatch.setattr(check, "plans_of_a_part", lambda *_: pytest.fail("A part was planned"))
    fleet.commit(message="Move\n\nPrunelint-Allow: retargeted Meant")
    fleet.commit(DROP_SERVICE, PLAIN)
    assert fleet.call("main...topic").returncode == 0


@pytest.mark.parametrize(
    ("objects", "left"),
    [
        ("[Service/web/web]", ["ConfigMap/web/keep"]),
        ("[Service/web/web,ConfigMap/web/keep]", []),
        ("[*/web/*]", []),
        ("[]", ["ConfigMap/web/keep", "Service/web/web"]),
        ("[Service/web/web", ["ConfigMap/web/keep", "Service/web/web"]),
    ],
)
def test_an_exact_allowance_covers_its_objects_anywhere_in_the_range(fleet, objects, left):
    fleet.commit(message=f"Prepare\n\nPrunelint-Allow: prune-disabled{objects} Handed over")
    fleet.commit({KEEP: None, **DROP_SERVICE})
    assert failing(fleet.verdict("main...topic")["findings"]) == left


@pytest.mark.parametrize("form", ["Service/n{}/a", "Service/*/n{}-*", "*/n{}/*"])
def test_an_object_is_compared_with_few_of_many_allowances(form, monkeypatch):
    compared, covers = [], Allowance.covers
    monkeypatch.setattr(Allowance, "covers", lambda *a: compared.append(a) or covers(*a))
    allow = tuple(Allowance("retargeted", str(n), form.format(n)) for n in range(500))
    allowed = gather(Settings(allow=allow), (), ["retargeted"], date(2027, 1, 1))
    for number in range(500):
        key = Key("", ObjectId.parse(form.format(number).replace("*", "x")))
        ((_, reason),) = allowed.split("retargeted", ".", Case(Reason(Cause.NOT_BUILT, key)))
        assert reason == str(number)
    assert len(compared) < 2000


@pytest.mark.parametrize(
    ("settings", "flags", "status"),
    [
        (f"{STRICT}rules: {{prune-disabled: off}}", [], 1),
        (STRICT, ["--fail-on", "error"], 0),
        (STRICT.replace("prod", "test") + "rules: {prune-disabled: warning}", [], 0),
        ("clusters: [{path: clusters/*, fail-on: never}]", [], 0),
    ],
)
def test_a_cluster_has_its_own_levels_and_threshold(fleet, tmp_path, settings, flags, status):
    fleet.commit({**DROP_SERVICE, ".prunelint": settings})
    for name in ("text", "github", "sarif", "markdown", "json"):
        done = fleet.call("HEAD", "--format", name, *flags)
        assert done.returncode == status
        assert name != "markdown" or ("this change fails" in done.stdout) == bool(status)
    (tmp_path / "report.json").write_text(done.stdout, encoding="utf-8")
    report = saved.load(tmp_path / "report.json")
    other = report._replace(fail_on="error", findings=(), thresholds=())
    assert saved.merge([other, report]).fails == bool(status)
    assert json.loads(done.stdout)["findings"]


def test_audit_has_a_threshold_of_its_own(fleet):
    fleet.commit({**DROP_SERVICE, ".prunelint": f"{STRICT}audit-fail-on: error"})
    assert fleet.run("audit").returncode == 0
    assert fleet.run("audit", "--fail-on", "warning").returncode == 1


def test_a_version_is_one_release_by_its_meaning():
    texts = ("2.8", "2.8.x", "2.8.X", "2.8.*", "2.x", "v2.8.0", "2.8.8+linux")
    assert [text for text in texts if parse_range(text).is_one_release] == list(texts[-2:])


def test_a_severity_does_not_depend_on_how_a_version_is_spelt(make_fleet):
    marker = {"annotations": {"kustomize.toolkit.fluxcd.io/ssa": "IfNotPresent"}}
    fleet = make_fleet({"apps/web/service.yaml": {"metadata": marker}})
    fleet.commit(DROP_SERVICE)
    for version in ("2.8", "2.8.x", "2.8.X"):
        (finding,) = fleet.verdict("HEAD", "--flux-version", version)["findings"]
        assert (finding["rule"], finding["severity"]) == ("flux-defect", "warning")


@pytest.mark.parametrize(
    ("words", "left"),
    [("[ConfigMap/web/keep] Handed over", ["Service/web/web"]), ("[OPS/12] Handed over", [])],
)
def test_objects_after_a_space_are_still_objects(fleet, words, left):
    fleet.commit({KEEP: None, **DROP_SERVICE}, f"Drop\n\nPrunelint-Allow: prune-disabled {words}")
    assert failing(fleet.verdict("HEAD")["findings"]) == left
