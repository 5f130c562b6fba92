"""What holds on any repository, shown on generated ones."""

import re
from collections import Counter

import pytest

from fleet import short
from generated_fleets import GeneratedFleet

SEEDS = range(3)


@pytest.fixture(params=SEEDS)
def fleet(request, tmp_path):
    return GeneratedFleet.start(tmp_path / "fleet", request.param)


def test_an_empty_range_lists_nothing(fleet):
    for _ in range(4):
        fleet.step()
        report = fleet.verdict("HEAD..HEAD")
        assert (report["objects"], report["findings"]) == ([], [])


def test_moving_files_with_no_change_to_the_build_lists_nothing(fleet):
    for _ in range(3):
        fleet.step(may_hide=False)
        fleet.move_directory()
        fleet.flip_listing()
        fleet.reshuffle()
        report = fleet.verdict("HEAD")
        assert (report["objects"], report["findings"]) == ([], [])


def test_every_object_that_leaves_or_changes_owner_has_exactly_one_fate(fleet):
    for _ in range(10):
        before = fleet.declared()
        fleet.step(may_hide=False)
        after, report = fleet.declared(), fleet.verdict("HEAD")
        listed = Counter(short(item["id"]) for item in report["objects"])
        changed = {key for key, owner in before.items() if after.get(key) != owner}
        assert {key: listed[key] for key in changed} == dict.fromkeys(changed, 1)
        for item in report["objects"]:
            key = short(item["id"])
            assert key in changed or item["via"], item
            assert key in after or item["fate"] not in ("moved", "recreated"), item
        for finding in report["findings"]:
            deletes = r"kubectl delete.* (namespace|persistentvolumeclaim)/"
            assert finding["fix"] and not re.search(deletes, "\n".join(finding["fix"]))


def test_reordering_files_and_documents_changes_no_verdict(fleet):
    for _ in range(4):
        bases = [fleet.git("rev-parse", "HEAD"), fleet.reshuffle()]
        heads = [fleet.step(may_hide=False), fleet.reshuffle()]
        one = fleet.verdict(f"{bases[1]}..{heads[0]}")
        other = fleet.verdict(f"{bases[0]}..{heads[1]}")
        assert verdicts(one) == verdicts(other)


def verdicts(report):
    """Without the places, which do change."""
    objects = [
        {key: value for key, value in item.items() if key not in ("path", "line")}
        for item in report["objects"]
    ]
    fields = ("rule", "severity", "cause", "certain", "objects", "fingerprint")
    return objects, sorted([finding[key] for key in fields] for finding in report["findings"])
