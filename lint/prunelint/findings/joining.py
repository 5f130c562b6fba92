"""Joins cases that have different culprits but one origin, so that they make one finding."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator

from prunelint.plan.records import Case, Cause, Reason

_LOSSES = (Cause.DEPENDENCY_REMOVED, Cause.SOURCE_REMOVED, Cause.VARIABLES_REMOVED)
_AT_ONE_LINE = (
    *(Cause.BUILD_FAILED, Cause.APPLY_FAILED),
    *(Cause.PRUNE_MARKER, Cause.SKIPPED_AT_APPLY, Cause.GUARD_INEFFECTIVE),
)

Part = tuple[Case, str | None]
"""A case, and the reason given by the allowance that covers it, if one does."""


def joined(parts: Iterable[Part]) -> Iterator[Part]:
    """The parts, with those that share an origin and an allowance merged into one."""
    groups: dict[tuple[Hashable, str | None], list[Case]] = {}
    for case, allowed in parts:
        groups.setdefault((_origin(case.reason), allowed), []).append(case)
    for (_, allowed), group in groups.items():
        first, *others = sorted(group, key=lambda case: case.reason.culprit)
        objects = {item.key: item for case in group for item in case.objects}
        whole = Case(
            first.reason,
            tuple(objects[key] for key in sorted(objects)),
            any(case.unnamed for case in group),
            tuple(case.reason for case in others),
        )
        yield whole if others else first, allowed


def _origin(reason: Reason) -> Hashable:
    """The value to group by: an object that many Kustomizations need, or a line that many build."""
    target = reason.culprit.target
    if reason.cause in _LOSSES:
        return target, reason.cause, reason.other, reason.certain
    if reason.cause is Cause.API_STOPS_APPLY:
        return target, reason.cause, reason.note, reason.observed  # by the version to move to
    if reason.cause in _AT_ONE_LINE and reason.at and not reason.observed:
        return target, reason.cause, reason.at, reason.failure, reason.note, reason.certain
    return reason
