import prunelint_rules
from fleet import PROJECT
from prunelint.plan.records import Cause


def test_every_cause_is_documented_under_its_rule():
    section = (PROJECT / "docs/report.md").read_text("utf-8").partition("## Causes")[2]
    rows = [line.split("|") for line in section.splitlines() if line.startswith("| `")]
    documented = {
        code.strip(" `"): row[2].strip(" `") for row in rows for code in row[1].split(",")
    }
    rule_of = {cause: rule.name for rule in prunelint_rules.load() for cause in rule.causes}
    assert documented == {cause.value: rule_of.get(cause, "") for cause in Cause}
