import json

import pytest

from fleet import DROP_SERVICE, PRUNE_OFF


@pytest.mark.parametrize("name", ["markdown", "github", "sarif", "gitlab"])
def test_every_format_says_that_git_cannot_show_a_suspension(make_fleet, name):
    fleet = make_fleet()
    fleet.commit({"clusters/prod/web.yaml": None})
    done = fleet.run("check", "base..HEAD", "--format", name)
    assert done.returncode == 0, done.stderr
    assert "suspended" in done.stdout


def test_fingerprints_survive_a_line_shift(make_fleet):
    shift = {"clusters/prod/web.yaml": {"$replace": {"apiVersion": "# A comment\napiVersion"}}}
    lines, fingerprints = set(), set()
    for edits in ({}, shift):
        fleet = make_fleet(PRUNE_OFF)
        fleet.commit(edits)
        fleet.commit(DROP_SERVICE)
        sarif, gitlab = (
            json.loads(fleet.run("check", "HEAD", "--format", name).stdout)
            for name in ("sarif", "gitlab")
        )
        lines.add(gitlab[0]["location"]["lines"]["begin"])
        fingerprints.add(gitlab[0]["fingerprint"])
        fingerprints.update(sarif["runs"][0]["results"][0]["partialFingerprints"].values())
    assert (len(lines), len(fingerprints)) == (2, 1)
