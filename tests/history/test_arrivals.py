"""`audit` and `why` take commits that reached the branch together as one step."""

import pytest

from clones import clone
from fleet import DROP_SERVICE, PRUNE_OFF, Fleet

PRUNE_ON = {"clusters/prod/web.yaml": {"spec": {"prune": True}}}


def on(day, fleet):
    return Fleet(fleet.path, f"2024-01-{day:02}T12:00:00Z")


def verdicts(fleet):
    """The severity and certainty of what audit finds, and the fate and certainty that why gives."""
    groups = fleet.report("audit")["leftovers"]
    (answer,) = fleet.report("why", "service/web")["answers"]
    found = [(each["severity"], each["certain"]) for group in groups for each in group["findings"]]
    return found, (answer["fate"], answer["certain"])


@pytest.fixture
def fleet(make_fleet):
    return make_fleet(PRUNE_OFF, date="2024-01-01T12:00:00Z")


def test_a_rebase_merge_is_one_step(fleet):
    on(2, fleet).commit(PRUNE_ON)
    on(3, fleet).commit(DROP_SERVICE)
    assert verdicts(fleet) == ([], ("deleted", True))
    on(4, fleet).git("rebase", "--quiet", "--force-rebase", "base")
    assert verdicts(fleet) == ([("error", False)], ("deleted", False))  # now a race


def test_a_pull_merge_comes_after_what_it_pulled(fleet):
    work = clone(fleet, "work")
    on(3, fleet).commit(DROP_SERVICE)
    on(2, work).commit(PRUNE_ON)
    on(4, work).git("pull", "--quiet", "--no-rebase", "--no-edit")
    assert verdicts(work) == ([("error", True)], ("orphaned", True))
    work.git("commit", "--quiet", "--amend", "-m", "Merge branch 'main' of example.com:a/template")
    assert verdicts(work) == ([], ("deleted", True))


def test_commits_made_within_minutes_may_have_been_one_push(fleet):
    on(2, fleet).commit(PRUNE_ON)
    on(2, fleet).commit(DROP_SERVICE)
    assert verdicts(fleet) == ([("warning", False)], ("deleted", False))
    assert "came in one push" in fleet.report("audit")["notices"][0]
