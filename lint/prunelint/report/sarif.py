"""SARIF 2.1.0, for code scanning."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from prunelint.records.check import FindingRecord, Report
from prunelint.report.plain import describe, printable, step_lines
from prunelint.report.ranking import level, worst_first

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


def render(report: Report) -> str:
    rules = sorted({printable(finding.rule) for finding in report.findings})
    notifications = [
        {"level": "note", "message": _message(step_lines(notice))} for notice in report.notices
    ]
    run = {
        "tool": {
            "driver": {
                "name": "prunelint",
                "version": printable(report.version),
                "rules": [_rule(name) for name in rules],
            }
        },
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": [_result(finding, report) for finding in worst_first(report.findings)],
        "properties": {"compared": printable(report.compared), "summary": report.summary},
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(name: str) -> dict[str, Any]:
    return {
        "id": name,
        "shortDescription": _message([name]),
        "help": _message([f"`prunelint explain {name}` shows this rule's page."]),
    }


def _result(finding: FindingRecord, report: Report) -> dict[str, Any]:
    # Code scanning refuses a result with no location, so the cluster's root stands in.
    uri = quote((finding.path or finding.cluster).lstrip("/") or ".", errors="replace")
    location: dict[str, Any] = {"artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"}}
    if finding.path and finding.line:
        location["region"] = {"startLine": finding.line}
    result = {
        "ruleId": printable(finding.rule),
        "level": level(finding),
        "message": _message(describe(finding, [finding.cluster], report)),
        "locations": [{"physicalLocation": location}],
        # Code scanning reads no other key.
        "partialFingerprints": {"primaryLocationLineHash": printable(finding.fingerprint)},
        "properties": {"revision": finding.revision, "certain": finding.certain},
    }
    if finding.allowed is not None:
        result["suppressions"] = [{"kind": "external", "justification": printable(finding.allowed)}]
    return result


def _message(lines: Iterable[str]) -> dict[str, str]:
    """A SARIF message, escaped: braces would make a placeholder, and `[a](b)` a link."""
    text = "\n".join(lines)
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}
