import re

import pytest
from hypothesis import given, settings

from prunelint.report.markdown import render
from records import (
    BASE,
    CLEAN,
    EMPTY,
    FAILING,
    HEAD,
    MARKUP,
    filled_with,
    large,
    untrusted_text,
    with_findings,
)
from rendered import Page

FILES = "https://forge.example/shop/fleet/blob"
OWN_TAGS = {"h3", "h4", "p", "strong", "code", "pre", "ul", "li", "hr", "a", "details", "summary"}
OWN_TAGS |= {"table", "thead", "tbody", "tr", "th", "td", "br"}


def test_leads_with_the_verdict_and_the_count_and_folds_the_plan():
    text = render(FAILING)
    assert text.startswith("### prunelint: this change fails\n\n**1 orphaned. 1 error.**\n")
    shown, folded = text.split("<details>")
    assert "orphaned  Service web/web" in folded
    for part in ("prune: false", "Flux forgets it.", "kubectl delete -n web svc/web"):
        assert part in shown


@pytest.mark.parametrize(
    ("report", "verdict"),
    [
        (EMPTY, "passes"),
        (CLEAN, "passes"),
        (with_findings({"severity": "warning"}), "passes, with warnings"),
        (with_findings({"severity": "warning"})._replace(fail_on="warning"), "fails"),
        (FAILING._replace(fail_on="never"), "passes, with errors"),
    ],
)
def test_the_verdict_follows_fail_on(report, verdict):
    assert render(report).splitlines()[0] == f"### prunelint: this change {verdict}"


def test_an_allowed_finding_is_shown_last_with_its_reason():
    text = render(with_findings({"allowed": "Handed over"}, {"severity": "warning"}))
    assert text.index("#### Warning") < text.index("#### Allowed error")
    assert "Reason: Handed over" in text
    assert "fails" not in text


def test_a_finding_of_several_clusters_is_shown_once():
    text = render(with_findings({}, {"cluster": "clusters/test", "fingerprint": "other"}))
    assert text.count("####") == 1
    assert "In `clusters/prod` and `clusters/test`" in text


def test_a_link_leads_to_the_revision_that_has_the_line():
    report = with_findings({}, {"revision": "head", "path": "a b/é).yaml", "line": None})
    assert Page.of(render(report, files_url=FILES)).links == [
        f"{FILES}/{BASE}/clusters/prod/web.yaml#L9",
        f"{FILES}/{HEAD}/a%20b/%C3%A9%29.yaml",
    ]


@pytest.mark.parametrize("change", [{"path": "../../../other"}, {"revision": "head"}])
def test_no_link_leaves_the_repository_or_lacks_a_commit(change):
    report = with_findings(change)._replace(head=None)
    assert Page.of(render(report, files_url=FILES)).links == []


@pytest.mark.parametrize("limit", [4000, 65_536, 300_000])
def test_shrinks_to_a_limit_and_keeps_errors_and_notices(limit):
    text = render(large(2000), limit=limit, files_url=FILES)
    assert limit * 0.8 < len(text.encode()) <= limit
    first_finding = text.split("####")[1]
    assert first_finding.startswith(" Error")
    assert "kubectl delete" in first_finding
    assert "flux get kustomization web" in text
    assert "Left out for size" in text


def test_the_plan_is_cut_before_any_finding():
    text = render(FAILING._replace(objects=large(2000).objects), limit=10_000)
    listed = text.count("  orphaned ")
    assert f"Left out for size: {2000 - listed} lines of the plan." in text
    assert text.endswith("```\n\n</details>\n")


def test_a_command_is_whole_or_absent():
    report = with_findings({"fix": ("Run:\nkubectl delete" + " svc/web" * 2000,)})
    text = render(report, limit=5000)
    assert "kubectl" not in text
    assert "the details of 1 finding" in text


def test_nothing_is_left_out_without_a_limit():
    text = render(large(500))
    assert text.count("####") == 501
    assert "Left out" not in text


def assert_stays_text(text):
    markdown = render(filled_with(text), files_url=FILES)
    page = Page.of(markdown)
    assert set(page.tags) <= OWN_TAGS
    assert (page.tags.count("details"), page.tags.count("h4"), page.comments) == (1, 2, [])
    assert (page.tags.count("tr"), page.tags.count("td")) == (2, 4)
    assert "1 unknown" in page.outside_code
    assert all(link.startswith(f"{FILES}/{BASE}/") for link in page.links)
    assert not re.search(r"[@#~%$&/<\[]|!\d|GH-1|:tada:|deadbeef", page.outside_code)
    assert "<!--" not in markdown
    for line in markdown.split("\n"):
        assert line.isprintable()
        assert not re.search(r"^/|^\s*::|##\[", line)


def test_each_kind_of_markup_stays_text():
    for text in MARKUP:
        assert_stays_text(text)
        assert_stays_text(f"`{text}` a {text} `")


@settings(max_examples=500)
@given(untrusted_text)
def test_any_mix_of_markup_stays_text(text):
    assert_stays_text(text)


def test_untrusted_text_is_still_readable():
    reason = "Asked by @admin (see #1), as <b>agreed</b>"
    assert reason in Page.of(render(with_findings({"allowed": reason}))).text
