"""A Kustomization's switches as they are in the cluster, and as they will be after the change."""

from __future__ import annotations

from prunelint.model.kinds import OwnerSpec, spec_of
from prunelint.model.objects import Declared

_FIELDS = {"suspend": "suspend", "prune": "prune", "deletionPolicy": "deletion_policy"}

ALL_OBSERVED = frozenset(_FIELDS)


def as_observed(written: OwnerSpec, live: OwnerSpec) -> OwnerSpec:
    """A switch on which Git agrees keeps Git as its evidence: that is where to change it."""
    differing = {
        field for field, name in _FIELDS.items() if getattr(written, name) != getattr(live, name)
    }
    return written._replace(
        suspend=live.suspend,
        prune=live.prune,
        deletion_policy=live.deletion_policy,
        observed=written.observed | differing,
    )


def after_apply(old: OwnerSpec, new: OwnerSpec, live: OwnerSpec, root: bool) -> OwnerSpec:
    """An apply resets only the fields that the manifest has, or had."""
    stated = {*spec_of(old.declared), *spec_of(new.declared)}
    if new.prune is None:
        stated.discard("prune")
    if root and live.suspend:
        stated.discard("suspend")  # it would have to apply its own resume
    kept = live._replace(**{_FIELDS[f]: getattr(new, _FIELDS[f]) for f in stated & ALL_OBSERVED})
    return as_observed(new, kept)


def is_resumed_by_git(old: Declared | None, new: Declared | None) -> bool:
    """For a source that is suspended in the cluster."""
    return any("suspend" in spec_of(each) for each in (old, new))
