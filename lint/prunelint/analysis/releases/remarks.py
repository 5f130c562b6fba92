"""What a report says of the releases that were not rendered, or whose rendering is in doubt."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping

from prunelint.model.objects import HELM_RELEASE, Key
from prunelint.model.state import Owner
from prunelint.plan.records import Fate, Plan
from prunelint.records.check import UnrenderedRecord
from prunelint.words import listing


def unrendered_records(plans: Mapping[str, Plan]) -> tuple[UnrenderedRecord, ...]:
    return tuple(
        UnrenderedRecord(name, str(key.id), _values_from(key, plan))
        for name, plan in plans.items()
        for key in sorted(plan.unrendered)
    )


def _values_from(key: Key, plan: Plan) -> tuple[str, ...]:
    release = plan.base.helm_releases.get(key)
    return tuple(str(each.id) for each in release.inputs[1:]) if release else ()


def about_releases(plans: Collection[Plan], has_charts: bool) -> Iterator[str]:
    """A line for the charts that were not looked into, and one for each reason to doubt others."""
    owners = (o for plan in plans for s in (plan.base, plan.head) for o in s.owners.values())
    yield from _not_looked_into(plans, (key for p in plans for key in p.unrendered), has_charts)
    yield from _doubts(owners)


def about_removals(plans: Collection[Plan], has_charts: bool) -> Iterator[str]:
    """The lines of `about_releases` for `why`, about only the releases that a removal takes."""
    acting = (plan.base.owners.get(o.owner) for plan in plans for o in plan.outcomes.values())
    yield from _not_looked_into(
        plans, (k for p in plans for k in uninstalled_unseen(p)), has_charts
    )
    yield from _doubts(filter(None, acting))


def uninstalled_unseen(plan: Plan) -> Iterator[Key]:
    """The HelmReleases that a plan deletes, without having looked for their objects."""
    for key, outcome in plan.outcomes.items():
        if key.kind == HELM_RELEASE and outcome.fate is Fate.DELETED:
            yield from () if key in plan.base.owners else (key,)


def _not_looked_into(plans: Iterable[Plan], keys: Iterable[Key], has_charts: bool) -> Iterator[str]:
    warned = {case.reason.culprit for plan in plans for case in plan.cases if case.reason.part}
    if unrendered := set(keys) - warned:
        can_render = not has_charts and any(key.kind == HELM_RELEASE for key in unrendered)
        what = "chart of {} was" if len(unrendered) == 1 else "charts of {} were"
        flag = ": `--charts` does that" * can_render
        yield f"The {what.format(_names(unrendered))} not looked into{flag}."


def _doubts(owners: Iterable[Owner]) -> Iterator[str]:
    doubted: dict[str, set[Key]] = {}
    for owner in owners:
        for doubt in owner.inventory.release.doubts:
            doubted.setdefault(doubt, set()).add(owner.key)
    for doubt, keys in doubted.items():
        yield f"What Helm does with {_names(keys)} is not certain: {doubt}."


def _names(keys: Iterable[Key]) -> str:
    return listing(sorted({key.id.qualified_name for key in keys}))
