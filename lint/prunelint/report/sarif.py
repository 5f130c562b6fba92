"""SARIF 2.1.0, for code scanning."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote

from prunelint.records.audit import AuditReport
from prunelint.records.check import FindingRecord, Report
from prunelint.report.plain import describe, own_place, printable, step_lines
from prunelint.report.ranking import worst_first
from prunelint.words import count

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


def render(report: Report, summaries: Mapping[str, str]) -> str:
    """The findings of `check`. `summaries` has a sentence on each rule."""
    return _log(report, _results(report), report.summary, summaries)


def render_audit(audit: AuditReport, summaries: Mapping[str, str]) -> str:
    """The leftovers of `audit`. Unlike the findings of one push, they are there at the next."""
    results = []
    for commit, _, findings in audit.leftovers:
        base, head = (commit.parent, commit.id) if commit else (audit.head, audit.head)
        results += _results(Report(audit.compared, base, head, audit.fail_on, (), (), (), findings))
    unjudged = f"{count(len(audit.unjudged), 'commit')} could not be judged in full."
    return _log(audit, results, unjudged, summaries)


def _log(
    report: Report | AuditReport,
    results: list[dict[str, Any]],
    summary: str,
    summaries: Mapping[str, str],
) -> str:
    rules = sorted({result["ruleId"] for result in results})
    notifications = [
        {"level": "note", "message": _message(step_lines(notice))} for notice in report.notices
    ]
    is_whole = not (isinstance(report, AuditReport) and report.partial)
    run = {
        "tool": {
            "driver": {
                "name": "prunelint",
                "version": printable(report.version),
                "rules": [_rule(name, summaries.get(name, name)) for name in rules],
            }
        },
        "invocations": [
            {"executionSuccessful": is_whole, "toolExecutionNotifications": notifications}
        ],
        "results": results,
        "properties": {"compared": printable(report.compared), "summary": summary},
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(name: str, summary: str) -> dict[str, Any]:
    return {
        "id": name,
        "shortDescription": _message([name]),
        "fullDescription": _message([summary]),
        "help": _message([f"`prunelint explain {name}` shows this rule's page."]),
    }


def _results(report: Report) -> list[dict[str, Any]]:
    """A result for each finding that is not allowed. Code scanning ignores `suppressions`."""
    return [_result(each, report) for each in worst_first(report.findings) if each.allowed is None]


def _result(finding: FindingRecord, report: Report) -> dict[str, Any]:
    # Code scanning refuses a result with no location, so the cluster's root stands in.
    path, line = own_place(finding, report)
    uri = quote((path or finding.cluster).lstrip("/") or ".", errors="replace")
    location: dict[str, Any] = {"artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"}}
    if path and line:
        location["region"] = {"startLine": line}
    return {
        "ruleId": printable(finding.rule),
        "level": finding.severity,
        "message": _message(describe(finding, [finding.cluster], report)),
        "locations": [{"physicalLocation": location}],
        # Code scanning reads no other key.
        "partialFingerprints": {"primaryLocationLineHash": printable(finding.fingerprint)},
        "properties": {"revision": finding.revision, "certain": finding.certain},
    }


def _message(lines: Iterable[str]) -> dict[str, str]:
    """A SARIF message, escaped: braces would make a placeholder, and `[a](b)` a link."""
    text = "\n".join(lines)
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}
