"""Markdown, for a pull-request comment or a job summary, shrunk to a size if need be."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from click import unstyle

from prunelint import files
from prunelint.manifests.identity import ObjectId
from prunelint.records.check import FindingRecord, Report
from prunelint.report import fate_tree, removals
from prunelint.report.clusters import ClusterNames
from prunelint.report.grouping import across_clusters
from prunelint.report.markup import block, code, prose, table_row
from prunelint.report.plain import FROM_THE_CLUSTER, commit_of, excerpt, place
from prunelint.report.plans import cluster_names, shared_plans
from prunelint.report.text import heading, remedy_step
from prunelint.words import count, listing

_NAMED = 10  # objects, in one finding
_LEFT_OUT = "_Left out for size: {}. `prunelint check` prints everything._\n\n"
_FRAME_BYTES = 400  # for that line, and the plan's fold and fence


def render(
    report: Report, *, limit: int = sys.maxsize, files_url: str | None = None, remark: str = ""
) -> str:
    """The report as Markdown of at most `limit` bytes.

    With `files_url`, a place links to `files_url/COMMIT/PATH`.
    """
    opening = _paragraphs(f"### {_verdict(report)}", f"**{report.summary}** {remark}".strip())
    compared = _paragraphs(prose(report.compared))
    room = limit - _size([opening, compared]) - _FRAME_BYTES
    clusters = cluster_names(report)
    table, rows_left_out = _table(report, clusters, room // 3)
    room -= _size([table])
    groups = across_clusters(report.findings)
    headlines = [
        _headline(finding, clusters.phrase(names, code), report, files_url)
        for finding, names in groups
    ]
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
    remedy = _each_that_fits(_remedy(report), room)
    room -= _size(remedy)
    plan, unlisted = _plan(report, clusters, room)

    missing = [
        (rows_left_out, "{} of the table", "row"),
        (len(groups) - len(headlines), "{}", "finding"),
        (bodies.count("") - all_bodies.count(""), "the details of {}", "finding"),
        (remedy.count(""), "{} of the remedy", "part"),
        (notices.count(""), "{}", "notice"),
        (unlisted, "{} of the plan", "line"),
    ]
    names = [form.format(count(number, noun)) for number, form, noun in missing if number]
    left_out = _LEFT_OUT.format(listing(names)) if names else ""
    findings = map("".join, zip(headlines, bodies, strict=True))
    rule = "---\n\n" if headlines else ""
    parts = [opening, table, *findings, rule, *remedy, *notices, compared, left_out, plan]
    return "".join(parts).rstrip() + "\n"


def _remedy(report: Report) -> list[str]:
    """The `fix` command, and the patch of each stage before the change, folded."""
    if report.remedy is None:
        return []
    patches = [stage.patch for stage in report.remedy.stages if stage.patch]
    fenced = (_fenced(each.replace("\r\n", "\n").split("\n")[:-1], "diff") for each in patches)
    title = "The patch to merge first"
    titles = [title, *["The patch to merge next"] * len(patches)]
    return [
        _step(remedy_step(report.remedy, report.findings), ""),
        *(
            f"<details><summary>{name}</summary>\n\n{text}\n\n</details>\n\n"
            for name, text in zip(titles, fenced, strict=False)
        ),
    ]


def _verdict(report: Report) -> str:
    if report.fails:
        return "prunelint: this change fails"
    if report.total("error"):
        return "prunelint: this change passes, with errors"
    if report.total("warning"):
        return "prunelint: this change passes, with warnings"
    return "prunelint: this change passes"


def _table(report: Report, clusters: ClusterNames, room: int) -> tuple[str, int]:
    """The opening table, and the number of its rows that did not fit."""
    head = table_row(removals.HEADINGS) + table_row(["---"] * len(removals.HEADINGS))
    rows = [
        table_row(
            [
                row.what,
                row.clusters,
                row.objects,
                "<br>".join(map(_with_bold_lead, row.data)) or "None seen",
            ]
        )
        for row in removals.rows(report, clusters, code)
    ]
    shown = _first_that_fit(rows, room - _size([head]))
    return "".join([head, *shown, "\n"]) if shown else "", len(rows) - len(shown)


def _with_bold_lead(line: str) -> str:
    lead, _, rest = line.partition(": ")
    return f"**{lead}:** {rest}"


def _headline(finding: FindingRecord, clusters: str, report: Report, files_url: str | None) -> str:
    label = finding.severity if finding.allowed is None else f"allowed {finding.severity}"
    where = f"In {clusters}"
    if at := place(finding._replace(repository=None)):
        where += f", at {_link(code(at), finding, report, files_url)}"
        if finding.repository:
            where += f" in {code(finding.repository)}"
        elif finding.revision == "base":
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
    line = excerpt(finding)
    quoted = _fenced([line.strip()], "yaml") if line else ""
    labels = [ObjectId.parse(each).label for each in finding.objects]
    is_said = len(labels) <= _NAMED and all(label in finding.message for label in labels)
    objects = "" if is_said else f"Objects: {listing(list(map(code, labels)), _NAMED)}."
    steps = finding.fix if finding.allowed is None else ()
    text = _paragraphs(quoted, prose(finding.detail or ""), objects)
    return text + "".join(_step(step, "- ") for step in steps)


def _step(step: str, prefix: str) -> str:
    sentence, *commands = step.split("\n")
    return _paragraphs(prefix + prose(sentence), _fenced(commands, "sh"))


def _plan(report: Report, clusters: ClusterNames, room: int) -> tuple[str, int]:
    """The folded plan, and the number of its lines that did not fit."""
    if not report.objects:
        return "", 0
    lines = []
    for plan in shared_plans(report):
        lines.append(heading(plan.clusters, clusters))
        lines += fate_tree.lines(plan.objects, "whole", plan.only_in, clusters)
    start, *rows, end = (f"{line}\n" for line in block(map(unstyle, lines), "text"))
    shown = _first_that_fit(rows, room)
    if not shown:
        return "", len(rows)
    title = f"The plan: {count(len(report.objects), 'object')}"
    fenced = "".join([start, *shown, end])
    return f"<details><summary>{title}</summary>\n\n{fenced}\n</details>", len(rows) - len(shown)


def _fenced(lines: Sequence[str], language: str) -> str:
    return "\n".join(block(lines, language)) if lines else ""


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
