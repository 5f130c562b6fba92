"""Follows `prunelint fix` through its branches."""

import json
from itertools import pairwise

from fleet import short
from prunelint.cli.fix import fix as fix_command

DESTROYED = {"deleted", "recreated"}


def fix(fleet, *arguments):
    """The JSON report of `fix`, whose exit status must agree with it."""
    done = fleet.call(*arguments, "--format", "json", command=fix_command)
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    assert done.returncode == bool(report["unsolved"])
    return report


def errors(report):
    findings = report["findings"]
    return [each for each in findings if each["severity"] == "error" and each["allowed"] is None]


def follow(fleet, report, *options):
    """Checks each branch from the last, and returns every fate that each object may meet."""
    assert report["unsolved"] == []
    assert len(report["branches"]) == len(report["stages"]) > 0
    met, last = {}, {}
    for before, after in pairwise([report["base"], *(e["name"] for e in report["branches"])]):
        checked = fleet.verdict(f"{before}..{after}", *options)
        assert errors(checked) == []
        for item in checked["objects"]:
            met.setdefault(short(item["id"]), set()).update({item["fate"], item["other_fate"]})
            last[item["cluster"], item["target"], item["id"]] = item["fate"]
    told = {(e["cluster"], e["target"], e["id"]): e["fate"] for e in report["objects"]}
    assert sorted(told.values()) == sorted(last.values())
    return {key: fates - {None} for key, fates in met.items()}
