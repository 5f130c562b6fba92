"""What a report says of the releases that were not rendered, or whose rendering is in doubt."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping

from prunelint.model.objects import HELM_RELEASE, Key
from prunelint.plan.records import Plan
from prunelint.records.check import UnrenderedRecord
from prunelint.words import listing


def unrendered_records(plans: Mapping[str, Plan]) -> tuple[UnrenderedRecord, ...]:
    return tuple(
        UnrenderedRecord(name, str(key.id))
        for name, plan in plans.items()
        for key in sorted(plan.unrendered)
    )


def about_releases(plans: Collection[Plan], has_charts: bool) -> Iterator[str]:
    """A line for the charts that were not looked into, and one for each reason to doubt others."""
    warned = {case.reason.culprit for plan in plans for case in plan.cases if case.reason.part}
    unrendered = {key for plan in plans for key in plan.unrendered} - warned
    if unrendered:
        can_render = not has_charts and any(key.kind == HELM_RELEASE for key in unrendered)
        what = "chart of {} was" if len(unrendered) == 1 else "charts of {} were"
        flag = ": `--charts` does that" * can_render
        yield f"The {what.format(_names(unrendered))} not looked into{flag}."
    doubted: dict[str, set[Key]] = {}
    for owner in (o for plan in plans for s in (plan.base, plan.head) for o in s.owners.values()):
        for doubt in owner.inventory.release.doubts:
            doubted.setdefault(doubt, set()).add(owner.key)
    for doubt, keys in doubted.items():
        yield f"What Helm does with {_names(keys)} is not certain: {doubt}."


def _names(keys: Iterable[Key]) -> str:
    return listing(sorted({key.id.qualified_name for key in keys}))
