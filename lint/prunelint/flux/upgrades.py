"""The desired state after a change that also changes Flux's release or flags.

The old controller may meet the new files first, but the new one has the last word.
"""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy

from prunelint.files import Snapshot
from prunelint.flux.desired_state import Cluster, desired_state
from prunelint.flux.installation import read_installation
from prunelint.model.installation import Installation
from prunelint.model.objects import Key
from prunelint.model.state import LastGoodBuild, StaleBuild, State
from prunelint.model.versions import parse_range


def after_any_upgrade(
    snapshot: Snapshot, cluster: Cluster, held: Mapping[Key, LastGoodBuild], before: State
) -> State:
    """The state that follows `before`, in which just those builds fail that the new Flux fails.

    What only the old Flux builds is kept as a stale build, since it may still be applied once.
    """
    old = desired_state(snapshot, cluster, held, before)
    wanted = _wanted(old, snapshot, cluster)
    if not _is_another(wanted, before.installation):
        return old
    upgraded = copy(before)
    upgraded.installation = wanted
    new = desired_state(snapshot, cluster, held, upgraded)
    is_installed = wanted in (old.installation, new.installation)
    if not is_installed or _failing(old) == _failing(new):
        return old
    new.installation = wanted
    new.stale = dict(new.stale)
    for key in sorted((_failing(new) - _failing(old)) & old.owners.keys() & before.owners.keys()):
        owner = old.owners[key]
        last = StaleBuild(owner.spec, False, (), owner.inventory)
        new.stale[key] = (*old.stale.get(key, ()), last)
    return new


def _wanted(state: State, snapshot: Snapshot, cluster: Cluster) -> Installation:
    """The installation that the files ask for, even those that the old Flux refuses to apply."""
    owners = state.owners.values()
    if not any(owner.rejected for owner in owners):
        return state.installation
    inventories = (owner.rejected or owner.inventory for owner in owners)
    given = parse_range(cluster.settings.flux_version or "")
    return read_installation(inventories, state.providers.get, snapshot, given, cluster.root.flux)


def _is_another(new: Installation, old: Installation) -> bool:
    """Whether Flux certainly changes. A version that is only stated more exactly does not count."""
    flags = [(each.strict_substitution, each.no_remote_bases) for each in (new, old)]
    return flags[0] != flags[1] or bool(new.flux.stated and not new.flux.may_have(old.flux))


def _failing(state: State) -> set[Key]:
    return {key for key, owner in state.owners.items() if owner.failure}
