"""GitLab's Code Quality report."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from prunelint.records.check import Report
from prunelint.report.plain import describe, own_place, printable, step_lines
from prunelint.report.ranking import level, worst_first

_SEVERITIES = {"error": "critical", "warning": "minor", "note": "info"}


def render(report: Report) -> str:
    entries = list(_entries(report))
    # GitLab merges equal fingerprints, which the halves of a partly allowed finding may have.
    seen: Counter[str] = Counter()
    for entry in entries:
        fingerprint = entry["fingerprint"]
        seen[fingerprint] += 1
        if seen[fingerprint] > 1:
            entry["fingerprint"] = f"{fingerprint}-{seen[fingerprint]}"
    return json.dumps(entries, indent=2) + "\n"


def _entries(report: Report) -> Iterator[dict[str, Any]]:
    for finding in worst_first(report.findings):
        path, line = own_place(finding, report)
        yield {
            "description": "\n".join(describe(finding, [finding.cluster], report)),
            "check_name": printable(finding.rule),
            "fingerprint": printable(finding.fingerprint),
            "severity": _SEVERITIES[level(finding)],
            "location": _location(path or finding.cluster, line),
        }
    for notice in report.notices:
        description = "\n".join(step_lines(notice))
        yield {
            "description": description,
            "check_name": "notice",
            "fingerprint": hashlib.sha256(description.encode()).hexdigest(),
            "severity": "info",
            "location": _location(report.clusters[0].name if report.clusters else ".", None),
        }


def _location(path: str, line: int | None) -> dict[str, Any]:
    """GitLab requires both a path and a line."""
    return {"path": printable(path or "."), "lines": {"begin": line or 1}}
