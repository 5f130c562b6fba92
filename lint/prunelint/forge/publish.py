"""Keeps one comment on a pull request in step with a report."""

from __future__ import annotations

import time

from prunelint.forge.api import RETRY_SECONDS, Refused, Unanswered
from prunelint.forge.destination import Destination
from prunelint.forge.thread import Thread
from prunelint.records.check import Report
from prunelint.report import markdown

# Stays in a comment that once had findings, so that a rerun writes the same text.
_HAD_FINDINGS = "<!-- prunelint:had-findings -->"
_TOO_LARGE = (400, 413, 422)
_SMALLEST_BYTES = 8000


def publish(report: Report, destination: Destination, token: str) -> str:
    """Creates or edits the comment, and says what was done."""
    thread = Thread(destination, token)
    marker = f"<!-- prunelint:1 key={destination.key} -->"
    where = f"pull request {thread.number}"
    existing = thread.find(marker)
    if existing is None and not report.objects and not report.findings:
        return f"{report.summary} There is no comment on {where}."
    had_findings = existing is not None and existing.body.startswith(f"{marker}\n{_HAD_FINDINGS}")
    limit = destination.forge.body_bytes
    while True:
        body = _body(report, marker, had_findings, limit, destination.files_url)
        try:
            if existing is None:
                _create_once(thread, marker, body)
                return f"Commented on {where}."
            if existing.body == body:
                return f"The comment on {where} is up to date."
            thread.edit(existing, body)
            return f"Updated the comment on {where}."
        except Refused as refusal:
            # A server, or a proxy before it, may have a lower limit than the usual one.
            limit = min(limit, len(body.encode())) // 2
            if refusal.status not in _TOO_LARGE or limit < _SMALLEST_BYTES:
                raise


def _body(
    report: Report, marker: str, had_findings: bool, limit: int, files_url: str | None
) -> str:
    has_findings = any(finding.allowed is None for finding in report.findings)
    hidden = f"{marker}\n{_HAD_FINDINGS}\n" if had_findings or has_findings else f"{marker}\n"
    remark = ""
    if had_findings and not has_findings:
        remark = f"The earlier findings are resolved{' or allowed' if report.findings else ''}."
    text = markdown.render(report, limit=limit - len(hidden), files_url=files_url, remark=remark)
    return hidden + text.rstrip()


def _create_once(thread: Thread, marker: str, body: str) -> None:
    """Posts the comment. After a lost response, it looks for the comment before it retries."""
    lost: Unanswered | None = None
    for seconds in RETRY_SECONDS:
        if lost is None or not lost.may_be_running:
            try:
                return thread.create(body)
            except Unanswered as error:
                lost = error
        time.sleep(seconds)
        if thread.find(marker):
            return None
    assert lost is not None
    raise lost
