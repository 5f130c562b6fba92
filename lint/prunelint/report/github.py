"""Workflow commands, which GitHub Actions shows as annotations."""

from __future__ import annotations

from collections.abc import Iterable

from prunelint.records.check import Report
from prunelint.report.grouping import across_clusters
from prunelint.report.plain import describe, own_place, printable, step_lines
from prunelint.report.ranking import level

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_MESSAGE_LENGTH = 4096
_CUT = "(Cut short: the other formats have the rest.)"

_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY_ESCAPES = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def render(report: Report) -> str:
    lines = [printable(report.compared)]
    # A step shows only its first ten annotations of each level, so notices come before notes.
    lines += [annotation("notice", step_lines(notice)) for notice in report.notices]
    for finding, clusters in across_clusters(report.findings):
        path, line = own_place(finding, report)
        lines.append(
            annotation(
                _COMMANDS[level(finding)],
                describe(finding, clusters, report),
                file=path,
                line=line if path else None,
                title=f"prunelint[{finding.rule}]",
            )
        )
    return "\n".join([*lines, report.summary]) + "\n"


def annotation(command: str, lines: Iterable[str], **properties: str | int | None) -> str:
    """One workflow command, such as `::error file=...::message`, escaped and cut to fit."""
    properties.setdefault("title", "prunelint")
    settings = ",".join(
        f"{name}={printable(str(value)).translate(_PROPERTY_ESCAPES)}"
        for name, value in properties.items()
        if value is not None
    )
    message = "\n".join(map(printable, lines))
    if len(message) > _MESSAGE_LENGTH:
        # Cut between lines: half of a command is not safe to paste.
        kept = message[: _MESSAGE_LENGTH - len(_CUT) - 1].rsplit("\n", 1)[0]
        message = f"{kept}\n{_CUT}"
    return f"::{command} {settings}::{message.translate(_MESSAGE_ESCAPES)}"
