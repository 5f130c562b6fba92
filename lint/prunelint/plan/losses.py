"""Whether the change takes away something that another object needs."""

from __future__ import annotations

from prunelint.flux.objects import Key
from prunelint.plan.records import Change


def taken_by(needed: Key, change: Change) -> Key | None:
    """The object whose deletion, or edit, leaves the cluster without `needed`."""
    base, head = change.base, change.head
    if needed == head.root.source and head.root.kind == "flux-instance":
        return None  # the operator makes it
    provider = base.providers.get(needed)
    if provider and needed not in head.providers:
        no_longer_makes_it = provider.key in head.objects
        if provider.key in change.doomed or no_longer_makes_it:
            return provider.key
    return needed.namespace_key if needed.namespace_key in change.doomed else None
