"""Fingerprints are stored outside prunelint, so a new value reopens a dismissed finding.

Those of `audit` hash the `repr` of records. Renaming `Key`, `Cause`, `ObjectId`, `CommitRecord` or
a field of theirs fails here. The values also follow from the commit ids, and so from the starter.
"""

import pytest

from fleet import DROP_SERVICE, PRUNE_OFF, Fleet

BEFORE = {
    **PRUNE_OFF,
    "clusters/prod/cache.yaml": {"$from": "samples/release.yaml", "spec": {"suspend": True}},
}


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    path = tmp_path_factory.mktemp("fingerprints") / "fleet"
    fleet = Fleet.create(path, BEFORE, date="2026-01-01T00:00:00+0000")
    fleet.commit(DROP_SERVICE, "Drop the service")
    fleet.commit(
        {"clusters/prod/cache.yaml": None},
        "Drop the cache\n\nPrunelint-Allow: deleted-while-suspended Uninstalled by hand",
    )
    fleet.commit({"apps/db/kustomization.yaml": {"resources": ["settings.yaml"]}}, "Drop the data")
    assert fleet.git("rev-parse", "HEAD")[:10] == "d49955d73f", "the repository itself has changed"
    return fleet


def fingerprints(findings):
    return sorted((each["rule"], each["fingerprint"]) for each in findings)


def test_the_fingerprints_of_check_stay_the_same(fleet):
    assert fingerprints(fleet.check("base..HEAD")["findings"]) == [
        ("deleted-while-suspended", "0299e26b01209586668569a9c6c746c6"),
        ("destructive-prune", "d4d916cec84c394453f1eb7bd872bfb5"),
        ("prune-disabled", "fc8923bd4b4af5fed99a622be5b93c51"),
    ]


def test_the_fingerprints_of_audit_stay_the_same(fleet):
    groups = fleet.report("audit")["leftovers"]
    assert fingerprints(each for group in groups for each in group["findings"]) == [
        ("deleted-while-suspended", "d008681656856b0f486b1156588b585d"),
        ("prune-disabled", "164d2a1ecd667ee2b6056cb0ab35cc54"),
    ]
