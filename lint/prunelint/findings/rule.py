"""What a rule is, and what it says."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from prunelint.findings.advice.steps import Step
from prunelint.model.objects import Declared
from prunelint.plan.records import Case, Cause, Plan
from prunelint.records.check import Severity


class Finding(NamedTuple):
    message: str
    detail: str
    fix: Sequence[Step]
    severity: Severity | None = None
    """Where it is not the rule's own."""
    objects: Sequence[Declared] | None = None
    """Where it is about only some of the case's."""


Check = Callable[[Case, Plan], Iterator[Finding]]


class Rule(NamedTuple):
    name: str
    severity: Severity
    causes: tuple[Cause, ...]
    check: Check


def rule(name: str, severity: Severity, *causes: Cause) -> Callable[[Check], Rule]:
    """Makes a rule of a function, which is called for each case with one of these causes."""
    return lambda check: Rule(name, severity, causes, check)
