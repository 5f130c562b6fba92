"""What holds for every rule."""

import re

import pytest

import prunelint_rules
from prunelint.plan.records import Cause

UNREMARKABLE = {
    Cause.DAEMON_DELETED,
    Cause.PRUNED,
    Cause.OWNER_DELETED,
    Cause.NAMESPACE_DELETED,
    Cause.CRD_DELETED,
    Cause.HANDED_OVER,
}


def test_every_cause_that_needs_a_word_has_exactly_one_rule():
    claimed = [cause.value for rule in prunelint_rules.load() for cause in rule.causes]
    assert sorted(claimed) == sorted(cause.value for cause in set(Cause) - UNREMARKABLE)


@pytest.mark.parametrize("rule", prunelint_rules.load(), ids=lambda rule: rule.name)
def test_a_page_fits_a_terminal_and_names_only_its_own_causes(rule):
    page = prunelint_rules.page(rule.name)
    lines = page.splitlines()
    assert lines[:2] == [f"# {rule.name}", ""]
    assert max(map(len, lines)) <= 80
    assert "## What to do" in lines
    named = set(re.findall(r"`([a-z-]+)`", page)) & {cause.value for cause in Cause}
    assert named <= {cause.value for cause in rule.causes}
