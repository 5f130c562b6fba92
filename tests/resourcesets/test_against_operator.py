"""Holds the template reader to the Flux Operator.

operator.jsonl is what the builder of Flux Operator 0.58.1 returned for templates.yaml. It is a
recording: never edit it.
"""

import json

import pytest

from resource_sets import FOLDER, cases, rendered

CASES = cases()
LINES = (FOLDER / "operator.jsonl").read_text("utf-8").splitlines()
RECORDED = {record["case"]: record for record in map(json.loads, LINES)}


def test_every_case_was_recorded():
    assert list(RECORDED) == list(CASES)


@pytest.mark.parametrize("name", CASES)
def test_the_objects_or_the_failure_are_the_operators(name):
    result, recorded = rendered(*CASES[name]), RECORDED[name]
    assert not result.gaps
    assert bool(result.failure) == ("error" in recorded)
    assert [each.data for each in result.objects] == recorded.get("objects", [])
