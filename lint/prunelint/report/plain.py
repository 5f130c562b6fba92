"""Findings as plain text that is safe in a terminal and in a CI log."""

from __future__ import annotations

import re
from collections.abc import Sequence

from prunelint.records.check import FindingRecord, Report
from prunelint.report.clusters import is_production
from prunelint.words import listing

FROM_THE_CLUSTER = "The evidence is from the cluster."

WORD = re.compile(r"(?:`[^`]+`|\S)+")
"""A word of prose. Code between backticks counts as one."""

_OBJECTS_NAMED = 20
_KIND = re.compile(r"""[ -]*["']?kind["']?: *["']?\w+["']?,? *(?:#.*)?$""")

# GitHub's runner obeys a line that starts with `::`, and one with `##[` anywhere in it.
_WORKFLOW_COMMAND = re.compile(r"^ *:(?=:)|##\[")


def printable(text: str) -> str:
    """One line, with escapes in place of whatever a terminal or a CI runner would act on."""
    if not text.isprintable():
        text = "".join(
            letter if letter.isprintable() else letter.encode("unicode_escape").decode()
            for letter in text
        )
    return _WORKFLOW_COMMAND.sub(escape_last, text)


def escape_last(match: re.Match[str]) -> str:
    r"""The match, with its last character written like `\x5b`."""
    return f"{match[0][:-1]}\\x{ord(match[0][-1]):02x}"


def step_lines(step: str) -> list[str]:
    """A notice or a step of a fix: its prose, then its commands, indented."""
    prose, *commands = map(printable, step.split("\n"))
    return [prose, *(f"  {command}" for command in commands)]


def place(finding: FindingRecord) -> str | None:
    """The finding's `path:line`, or as much of it as is known."""
    return finding.path and where(finding.path, finding.line, finding.repository)


def where(path: str, line: int | None, repository: str | None) -> str:
    """A file and line, with the repository if it is another."""
    at = f"{path}:{line}" if line else path
    return f"{at} in {repository}" if repository else at


def own_place(finding: FindingRecord, report: Report) -> tuple[str | None, int | None]:
    """The file and line to annotate in this repository.

    For a finding in another, that is the manifest of one of its objects.
    """
    if not finding.repository:
        return finding.path, finding.line
    ids = set(finding.objects)
    own = (each for each in report.objects if each.id in ids and each.path and not each.repository)
    return next(((each.path, each.line) for each in own), (None, None))


def excerpt(finding: FindingRecord) -> str | None:
    """The finding's line, unless it only marks the object, as `kind: Namespace` does."""
    return None if finding.excerpt is None or _KIND.match(finding.excerpt) else finding.excerpt


def commit_of(finding: FindingRecord, report: Report) -> str | None:
    """The commit in which the finding's path and line are, if it is one of the range's ends."""
    if finding.repository:
        return None
    return report.base if finding.revision == "base" else report.head


def describe(finding: FindingRecord, clusters: Sequence[str], report: Report) -> list[str]:
    """A whole finding as lines of text. They name its file, since the diff may not show it."""
    lines = [finding.message]
    if finding.allowed is not None:
        lines.append(f"Allowed: {finding.allowed}")
    if at := place(finding):
        commit = commit_of(finding, report)
        lines.append(f"At {at} (in {commit[:7]})" if commit else f"At {at}")
    lines.append(f"In {listing(sorted(clusters, key=lambda name: not is_production(name)))}")
    if finding.detail:
        lines.append(finding.detail)
    lines = list(map(printable, lines))
    if finding.allowed is None:
        lines += [line for step in finding.fix for line in step_lines(step)]
    if finding.objects:
        lines.append(printable(f"Objects: {listing(finding.objects, _OBJECTS_NAMED)}"))
    return lines
