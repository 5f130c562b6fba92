"""Picks the renderer for an output format, and imports it only when it is asked for."""

from __future__ import annotations

from importlib import import_module

from prunelint.records.check import Report

FORMATS = ("text", "json", "markdown", "github", "sarif", "gitlab")


def render(report: Report, format_name: str) -> str:
    """The report of `check`, in one of FORMATS."""
    text: str = import_module(f"prunelint.report.{format_name}").render(report)
    return text


def render_other(report: object, kind: str, format_name: str) -> str:
    """The report of `tree`, `why` or `audit`, as text or JSON."""
    if format_name == "json":
        text: str = import_module("prunelint.report.json").render(report, kind)
    else:
        text = import_module(f"prunelint.report.{kind}").render(report)
    return text
