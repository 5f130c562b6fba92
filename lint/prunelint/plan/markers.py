"""What the markers on an object do, in a given Flux release."""

from __future__ import annotations

from typing import NamedTuple

from prunelint.flux import releases
from prunelint.flux.objects import (
    APPLY_POLICY_MARKER,
    PRUNE_MARKER,
    RECONCILE_MARKER,
    Declared,
    Marker,
)
from prunelint.flux.releases import Releases


class _Switch(NamedTuple):
    name: str
    value: str
    works_in: Releases


_NO_PRUNE = _Switch(PRUNE_MARKER, "disabled", releases.PRUNE_MARKER)
_NO_RECONCILE = _Switch(RECONCILE_MARKER, "disabled", releases.RECONCILE_MARKER)
_IGNORE = _Switch(APPLY_POLICY_MARKER, "ignore", releases.APPLY_POLICY_MARKER)
_IF_NOT_PRESENT = _Switch(APPLY_POLICY_MARKER, "ifnotpresent", releases.APPLY_POLICY_MARKER)


def guard(item: Declared, flux: Releases) -> Marker | None:
    """The marker that keeps the object from being deleted."""
    switches = [_NO_PRUNE]
    # In Git these two stop the very apply that would put them on the object.
    if item.live or not flux.may_have(releases.SKIP_MARKER_NEVER_APPLIED):
        switches.append(_NO_RECONCILE)
    if item.live and flux.may_have(releases.IGNORE_POLICY_BLOCKS_DELETION):
        switches.append(_IGNORE)
    return _first(item, flux, switches)


def skip(item: Declared, flux: Releases) -> Marker | None:
    """The marker that makes Flux skip the object when it applies."""
    return _live_or_written(item, flux, [_NO_RECONCILE, _IGNORE, _IF_NOT_PRESENT])


def never_applied(item: Declared, flux: Releases) -> Marker | None:
    """The marker that makes Flux skip it without so much as looking for it."""
    return _live_or_written(item, flux, [_NO_RECONCILE, _IGNORE])


def failed_guard(item: Declared, flux: Releases) -> Marker | None:
    """A marker that reads like a guard, for an object that is deleted all the same."""
    written = item.written_markers(PRUNE_MARKER)
    misspelt = (each for each in written if each.value.lower() not in ("enabled", "true"))
    return never_applied(item, flux) or next(misspelt, None)


def _live_or_written(item: Declared, flux: Releases, switches: list[_Switch]) -> Marker | None:
    found = _first(item, flux, switches)
    return found or (_first(item._replace(live=None), flux, switches) if item.live else None)


def _first(item: Declared, flux: Releases, switches: list[_Switch]) -> Marker | None:
    ignores_case = flux.may_have(releases.MARKERS_IGNORE_CASE)
    for switch in switches:
        for marker in item.markers(switch.name) if flux.may_have(switch.works_in) else ():
            if switch.value == (marker.value.lower() if ignores_case else marker.value):
                return marker
    return None
