"""Markdown, for a pull-request comment or a job summary, shrunk to a size if need be."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from prunelint import files
from prunelint.records.check import FindingRecord, ObjectRecord, Report
from prunelint.report.grouping import across_clusters
from prunelint.report.markup import block, code, prose
from prunelint.report.plain import FROM_THE_CLUSTER, commit_of, place
from prunelint.report.ranking import worst_first
from prunelint.words import count, listing

_NAMED = 10  # objects or clusters, in one finding
_LEFT_OUT = "_Left out for size: {}. `prunelint check` prints everything._\n\n"
_FRAME_BYTES = 400  # for that line, and the plan's fold and fence


def render(
    report: Report, *, limit: int = sys.maxsize, files_url: str | None = None, remark: str = ""
) -> str:
    """The report as Markdown of at most `limit` bytes.

    With `files_url`, a place links to `files_url/COMMIT/PATH`.
    """
    opening = _paragraphs(
        f"### {_verdict(report)}", f"**{report.summary}** {remark}".strip(), prose(report.compared)
    )
    room = limit - _size([opening]) - _FRAME_BYTES
    groups = across_clusters(worst_first(report.findings))
    headlines = [_headline(*group, report, files_url) for group in groups]
    bodies = [_body(finding) for finding, _ in groups]
    all_notices = [_step(notice, "**Notice:** ") for notice in report.notices]

    notices = _each_that_fits(all_notices, max(room // 4, room - _size(headlines + bodies)))
    room -= _size(notices)
    # Many findings get a headline each, but the first still get their advice.
    headlines = _first_that_fit(headlines, max(room * 3 // 4, room - _size(bodies)))
    room -= _size(headlines)
    all_bodies = bodies[: len(headlines)]
    bodies = _each_that_fits(all_bodies, room)
    room -= _size(bodies)
    plan, unlisted = _plan(report, room)

    missing = [
        (len(groups) - len(headlines), "{}", "finding"),
        (bodies.count("") - all_bodies.count(""), "the details of {}", "finding"),
        (notices.count(""), "{}", "notice"),
        (unlisted, "{} of the plan", "line"),
    ]
    names = [form.format(count(number, noun)) for number, form, noun in missing if number]
    left_out = _LEFT_OUT.format(listing(names)) if names else ""
    findings = map("".join, zip(headlines, bodies, strict=True))
    rule = "---\n\n" if headlines and (any(notices) or left_out or plan) else ""
    return "".join([opening, *findings, rule, *notices, left_out, plan]).rstrip() + "\n"


def _verdict(report: Report) -> str:
    if report.fails:
        return "prunelint: this change fails"
    if report.total("error"):
        return "prunelint: this change passes, with errors"
    if report.total("warning"):
        return "prunelint: this change passes, with warnings"
    return "prunelint: this change passes"


def _headline(
    finding: FindingRecord, clusters: Sequence[str], report: Report, files_url: str | None
) -> str:
    label = finding.severity if finding.allowed is None else f"allowed {finding.severity}"
    where = f"In {_names(clusters)}"
    if at := place(finding):
        where += f", at {_link(code(at), finding, report, files_url)}"
        if finding.revision == "base":
            where += " before the change"
    reason = "" if finding.allowed is None else f"Reason: {prose(finding.allowed)}"
    return _paragraphs(
        f"#### {label.capitalize()} {code(finding.rule)}: {prose(finding.message)}",
        f"{where}. {FROM_THE_CLUSTER}" if finding.evidence == "cluster" else f"{where}.",
        reason,
    )


def _link(label: str, finding: FindingRecord, report: Report, files_url: str | None) -> str:
    commit, path = commit_of(finding, report), finding.path
    # With `..`, a path could lead to any page of the forge.
    if not (files_url and commit and path) or files.clean(path) != path:
        return label
    line = f"#L{finding.line}" if finding.line else ""
    return f"[{label}]({files_url}/{commit}/{quote(path, errors='replace')}{line})"


def _body(finding: FindingRecord) -> str:
    excerpt = _fenced([finding.excerpt.strip()], "yaml") if finding.excerpt else ""
    objects = f"Objects: {_names(finding.objects)}." if finding.objects else ""
    steps = finding.fix if finding.allowed is None else ()
    text = _paragraphs(excerpt, prose(finding.detail or ""), objects)
    return text + "".join(_step(step, "- ") for step in steps)


def _step(step: str, prefix: str) -> str:
    sentence, *commands = step.split("\n")
    return _paragraphs(prefix + prose(sentence), _fenced(commands, "sh"))


def _plan(report: Report, room: int) -> tuple[str, int]:
    """The folded plan, and the number of its lines that did not fit."""
    if not report.objects:
        return "", 0
    by_cluster = defaultdict(list)
    for item in report.objects:
        by_cluster[item.cluster].append(_fate(item))
    versions = {cluster.name: cluster.flux_version for cluster in report.clusters}
    lines = []
    for name, fates in by_cluster.items():
        lines += [f"{name} (Flux {versions[name]})" if versions.get(name) else name, *fates]
    start, *rows, end = (f"{line}\n" for line in block(lines, "text"))
    shown = _first_that_fit(rows, room)
    if not shown:
        return "", len(rows)
    title = f"The plan: {count(len(report.objects), 'object')}"
    fenced = "".join([start, *shown, end])
    return f"<details><summary>{title}</summary>\n\n{fenced}\n</details>", len(rows) - len(shown)


def _fate(item: ObjectRecord) -> str:
    remarks = [
        item.cause,
        item.new_owner and f"to {item.new_owner}",
        item.target and f"on {item.target}",
        not (item.certain or item.other_fate) and "not certain",
    ]
    return f"  {item.fates:9} {item.id} ({', '.join(remark for remark in remarks if remark)})"


def _fenced(lines: Sequence[str], language: str) -> str:
    return "\n".join(block(lines, language)) if lines else ""


def _names(names: Sequence[str]) -> str:
    return listing([code(name) for name in names], _NAMED)


def _paragraphs(*paragraphs: str) -> str:
    return "".join(f"{paragraph}\n\n" for paragraph in paragraphs if paragraph)


def _size(parts: Iterable[str]) -> int:
    return sum(len(part.encode()) for part in parts)


def _first_that_fit(parts: Sequence[str], room: int) -> list[str]:
    for index, part in enumerate(parts):
        room -= _size([part])
        if room < 0:
            return list(parts[:index])
    return list(parts)


def _each_that_fits(parts: Sequence[str], room: int) -> list[str]:
    """The parts, whole or else empty: half of a command is not safe to paste."""
    kept = []
    for part in parts:
        kept.append(part if _size([part]) <= room else "")
        room -= _size(kept[-1:])
    return kept
