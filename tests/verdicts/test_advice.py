"""Follows each rule's advice, commit by commit. fixtures/README.md describes the entries."""

import re

import pytest
import yaml

import prunelint_rules
from fleet import PROJECT, fates, rules

ENTRIES = yaml.safe_load((PROJECT / "fixtures" / "advice.yaml").read_bytes())


def test_every_rule_has_advice_that_is_followed():
    assert {entry["rule"] for entry in ENTRIES} == set(prunelint_rules.names())


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: f"{entry['rule']}-{entry['name']}")
def test_following_the_advice_is_clean(entry, make_fleet):
    fleet = make_fleet(entry.get("before"), entry.get("starter", "flux2"), entry.get("flux"))
    arguments = ["HEAD", *entry.get("args", ())]
    fleet.commit(entry["change"])
    report = fleet.verdict(*arguments)
    (finding,) = (each for each in report["findings"] if each["rule"] == entry["rule"])
    advice = "\n".join(finding["fix"])
    for text in entry["advice"]:
        assert text in advice

    if finding["severity"] == "error":
        trailer = re.search(r"`(Prunelint-Allow: \S+) REASON`", advice)[1]
        fleet.git("commit", "--amend", "--message", f"Change\n\n{trailer} It is meant")
        assert fleet.call(*arguments).returncode == 0

    fleet.git("reset", "--hard", "base")
    outcome = {}
    for edits in entry["steps"]:
        fleet.commit(edits)
        report = fleet.verdict(*arguments, *entry.get("more-args", ()))
        assert [each for each in rules(report) if {entry["rule"], "error"} & set(each)] == []
        outcome |= fates(report)
    assert outcome == entry["fates"]


def test_a_hook_does_not_call_a_broken_build_a_removal(make_fleet):
    fleet = make_fleet()
    fleet.edit({"apps/web/values.yaml": "replicas: 2\n"})
    fleet.git("add", "--all")
    said = fleet.run("check", env={"GIT_INDEX_FILE": ".git/index", "PRE_COMMIT": "1"}).stdout
    assert "-m 'Change Kustomization flux-system/web'" in said
