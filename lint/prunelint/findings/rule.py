"""The types that a rule is written with: `Rule`, `Finding` and the `rule` decorator."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from prunelint.findings.advice.steps import Step
from prunelint.model.objects import Declared
from prunelint.plan.records import Case, Cause, Plan
from prunelint.records.check import Severity


class Finding(NamedTuple):
    """What a rule says about a case: a message, an explanation and the steps of a fix."""

    message: str
    detail: str
    fix: Sequence[Step]
    severity: Severity | None = None
    """Overrides the rule's default severity."""
    objects: Sequence[Declared] | None = None
    """The objects that it is about, if they are only some of the case's."""


Check = Callable[[Case, Plan], Iterator[Finding]]


class Rule(NamedTuple):
    """A named check, with its default severity and the causes that it reports."""

    name: str
    severity: Severity
    causes: tuple[Cause, ...]
    check: Check


def rule(name: str, severity: Severity, *causes: Cause) -> Callable[[Check], Rule]:
    """Makes a rule of a function, which is called for each case with one of these causes."""
    return lambda check: Rule(name, severity, causes, check)
