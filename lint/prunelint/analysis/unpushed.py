"""The advice that follows from a range whose first commits are not pushed yet."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from prunelint.git.comparison import Comparison, short
from prunelint.plan.records import Plan


def push_it_first(
    comparison: Comparison, plan: Plan, plan_for: Callable[[Comparison], Plan]
) -> Iterator[str]:
    """A notice if commits that are not pushed yet would settle one of the plan's cases."""
    later = comparison.once_pushed() if plan.cases and comparison.once_pushed else None
    if later is None or later.base.commit is None:
        return
    then = plan_for(later)
    remaining = {reason.identity for case in then.cases for reason in case.reasons}
    if any(
        case.reason.identity not in remaining and item.key in then.outcomes
        for case in plan.cases
        for item in case.objects
    ):
        yield (
            f"What this change needs is committed, up to {short(later.base.commit)}, but not "
            "pushed: push it first, and let Flux apply it."
        )
