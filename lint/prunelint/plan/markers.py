"""What Flux's `prune`, `reconcile` and `ssa` markers on an object do, by Flux version."""

from __future__ import annotations

from typing import NamedTuple

from prunelint.model import versions
from prunelint.model.objects import (
    APPLY_POLICY_MARKER,
    PRUNE_MARKER,
    RECONCILE_MARKER,
    Declared,
    Marker,
)
from prunelint.model.versions import VersionRange


class _Switch(NamedTuple):
    name: str
    value: str
    works_in: VersionRange


_NO_PRUNE = _Switch(PRUNE_MARKER, "disabled", versions.PRUNE_MARKER)
_NO_RECONCILE = _Switch(RECONCILE_MARKER, "disabled", versions.RECONCILE_MARKER)
_IGNORE = _Switch(APPLY_POLICY_MARKER, "ignore", versions.APPLY_POLICY_MARKER)
_IF_NOT_PRESENT = _Switch(APPLY_POLICY_MARKER, "ifnotpresent", versions.APPLY_POLICY_MARKER)


def guard(item: Declared, flux: VersionRange) -> Marker | None:
    """The marker that keeps the object from being deleted."""
    switches = [_NO_PRUNE]
    # In Git these two stop the very apply that would put them on the object.
    if item.live or not flux.may_have(versions.SKIP_MARKER_NEVER_APPLIED):
        switches.append(_NO_RECONCILE)
    if item.live and flux.may_have(versions.IGNORE_POLICY_BLOCKS_DELETION):
        switches.append(_IGNORE)
    return _first(item, flux, switches)


def skip(item: Declared, flux: VersionRange) -> Marker | None:
    """The marker that makes Flux skip the object when it applies."""
    return _live_or_written(item, flux, [_NO_RECONCILE, _IGNORE, _IF_NOT_PRESENT])


def never_applied(item: Declared, flux: VersionRange) -> Marker | None:
    """The marker that makes Flux skip the object at apply, whether or not it exists."""
    return _live_or_written(item, flux, [_NO_RECONCILE, _IGNORE])


def _live_or_written(item: Declared, flux: VersionRange, switches: list[_Switch]) -> Marker | None:
    found = _first(item, flux, switches)
    return found or (_first(item._replace(live=None), flux, switches) if item.live else None)


def _first(item: Declared, flux: VersionRange, switches: list[_Switch]) -> Marker | None:
    ignores_case = flux.may_have(versions.MARKERS_IGNORE_CASE)
    for switch in switches:
        for marker in item.markers(switch.name) if flux.may_have(switch.works_in) else ():
            if switch.value == (marker.value.lower() if ignores_case else marker.value):
                return marker
    return None
