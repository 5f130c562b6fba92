"""Picks the renderer for an output format, and imports it only when it is asked for."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from importlib import import_module

from prunelint.records.check import Report

FORMATS = ("text", "json", "markdown", "github", "sarif", "gitlab")

Summaries = Callable[[], Mapping[str, str]]
"""Gives a sentence on each rule, which only SARIF shows."""


def render(
    report: Report, format_name: str, summaries: Summaries = dict, width: int | None = None
) -> str:
    """The report of `check`, in one of FORMATS. Only text is wrapped to `width`."""
    more = [summaries()] if format_name == "sarif" else [width] if format_name == "text" else []
    text: str = import_module(f"prunelint.report.{format_name}").render(report, *more)
    return text


def render_other(
    report: object,
    kind: str,
    format_name: str,
    summaries: Summaries = dict,
    width: int | None = None,
) -> str:
    """The report of `tree`, `why` or `audit`, as text or JSON, or that of `audit` as SARIF."""
    if format_name == "json":
        text: str = import_module("prunelint.report.json").render(report, kind)
    elif format_name == "sarif":
        text = import_module("prunelint.report.sarif").render_audit(report, summaries())
    else:
        text = import_module(f"prunelint.report.{kind}").render(report, width)
    return text
