"""The formats of `check`, each imported only when it is asked for."""

from __future__ import annotations

from importlib import import_module

from prunelint.findings.record import Report

FORMATS = ("text", "json", "markdown", "github", "sarif", "gitlab")


def render(report: Report, format_name: str) -> str:
    text: str = import_module(f"prunelint.report.{format_name}").render(report)
    return text
