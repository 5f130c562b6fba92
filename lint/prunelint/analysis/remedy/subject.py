"""A change that has been checked, with the means to plan and judge other versions of it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from prunelint.analysis.scope import Scope
from prunelint.findings.judging import Judgement
from prunelint.plan.records import Cause, Plan

_UNKNOWN = (Cause.NOT_BUILT, Cause.NOT_SEEN, Cause.NO_GOOD_BUILD, Cause.ROOT_SOURCE_CHANGED)


class Subject(NamedTuple):
    """What a remedy is sought for."""

    scope: Scope
    plans: Mapping[str, Plan]
    """The plans that are known already. Each is of the whole range, and from Git alone."""
    judge: Callable[[Plan, str], Iterable[Judgement]]


def may_have_a_remedy(judgements: Sequence[Judgement]) -> bool:
    """Whether a check has anything to cure, and Git shows all that is in the way."""
    loud = [each for each in judgements if each.allowed is None and each.severity != "note"]
    return any(each.case.reason.cause not in _UNKNOWN for each in loud) and not any(
        reason.observed for each in loud for reason in each.case.reasons
    )
