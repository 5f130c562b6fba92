"""A Kustomization's live `suspend`, `prune` and `deletionPolicy`, before and after the change."""

from __future__ import annotations

from prunelint.model.kinds import OwnerSpec, spec_of
from prunelint.model.objects import Declared

_FIELDS = {"suspend": "suspend", "prune": "prune", "deletionPolicy": "deletion_policy"}

ALL_OBSERVED = frozenset(_FIELDS)


def as_observed(written: OwnerSpec, live: OwnerSpec) -> OwnerSpec:
    """The spec from Git, with the cluster's `suspend`, `prune` and `deletionPolicy`.

    Only fields that differ are marked as observed: for the others, Git is where to change them.
    """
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
    """The spec that the cluster will have once the new manifest is applied.

    An apply resets only the fields that the manifest has, or had.
    """
    stated = {*spec_of(old.declared), *spec_of(new.declared)}
    if new.prune is None:
        stated.discard("prune")
    if root and live.suspend:
        stated.discard("suspend")  # it would have to apply its own resume
    kept = live._replace(**{_FIELDS[f]: getattr(new, _FIELDS[f]) for f in stated & ALL_OBSERVED})
    return as_observed(new, kept)


def is_resumed_by_git(old: Declared | None, new: Declared | None) -> bool:
    """Whether applying the manifest resets `spec.suspend` on a source suspended in the cluster."""
    return any("suspend" in spec_of(each) for each in (old, new))
