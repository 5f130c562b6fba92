"""Whether an object that another needs is deleted by the change, or is missing from Git."""

from __future__ import annotations

from prunelint.model.objects import Key
from prunelint.model.state import State
from prunelint.plan.records import Change


def taken_by(needed: Key, change: Change) -> Key | None:
    """The object whose deletion, or edit, leaves the cluster without `needed`."""
    base, head = change.base, change.head
    if needed == head.root.source and head.root.kind == "flux-instance":
        return None  # the operator makes it
    provider = base.providers.get(needed)
    if provider and needed not in head.providers:
        no_longer_makes_it = provider.key in head.objects
        if provider.key in change.deleted_keys or no_longer_makes_it:
            return provider.key
    is_in_a_deleted_one = change.deleted_keys and needed.namespace_key in change.deleted_keys
    return needed.namespace_key if is_in_a_deleted_one else None


def is_missing(needed: Key, state: State) -> bool:
    """Whether Git certainly does not declare the object. False if any build is incomplete."""
    if needed in state.providers or needed == state.root.key or not state.root.is_declared:
        return False
    if needed.target or needed.id.has_variable:
        return False
    if state.owners_of_unbuilt or any(owner.failure for owner in state.owners.values()):
        return False
    return not any(key.kind == needed.kind and key.id.has_variable for key in state.objects)
