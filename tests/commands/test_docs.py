import re

from click.testing import CliRunner

import prunelint_rules
from fleet import PROJECT, Fleet
from prunelint.cli.explain import explain
from prunelint.plan.records import Cause
from prunelint.records import causes

README = PROJECT / "README.md"
PAGES = [README, PROJECT / "fixtures/README.md", *sorted(PROJECT.glob("docs/*.md"))]


def test_the_readme_shows_what_the_demo_prints(tmp_path):
    readme, anywhere = README.read_text("utf-8"), Fleet(tmp_path)
    assert f"```text\n{anywhere.run('demo').stdout}```" in readme


def test_the_readme_names_every_rule_and_page():
    readme = README.read_text("utf-8")
    names = [f"`{name}`" for name in prunelint_rules.names()]
    names += [f"(docs/{page.name}" for page in PROJECT.glob("docs/*.md")]
    assert [name for name in names if name not in readme] == []


def test_every_link_between_pages_leads_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def test_every_cause_is_documented_under_its_rule():
    documented = {code: entry.rule for code, entry in causes.entries().items()}
    assert [documented.pop(code) for code in ("no-root", "over-a-limit")] == [None, None]
    rule_of = {cause: rule.name for rule in prunelint_rules.load() for cause in rule.causes}
    assert documented == {cause.value: rule_of.get(cause) for cause in Cause}


def test_explain_takes_a_cause():
    def said(name):
        return CliRunner().invoke(explain, [name]).output

    assert said("owner-deleted") == "owner-deleted: Its owner is deleted or uninstalled.\n"
    assert said("inventory-lost").startswith("inventory-lost: A write through")
    assert said("inventory-lost").endswith(prunelint_rules.page("outdated-api"))
    assert said("prune-disabled") == prunelint_rules.page("prune-disabled")
