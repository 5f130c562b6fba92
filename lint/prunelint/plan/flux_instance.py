"""Makes a FluxInstance an owner, in a change that takes away a component or its `spec.sync`."""

from __future__ import annotations

from prunelint.model.installation import Instance
from prunelint.model.inventory import inventory_of
from prunelint.model.kinds import OwnerKind, OwnerSpec
from prunelint.model.objects import DEFINITION, Declared, Key
from prunelint.model.operator import is_paused
from prunelint.model.state import Owner, State


def with_pruning_instance(base: State, head: State) -> tuple[State, State]:
    """Both states with an owner for what the operator prunes, or as they are if that is nothing.

    An instance that is deleted is not one: it strips Flux's finalizers, so workloads stay.
    """
    old, new = base.installation.instance, head.installation.instance
    if not (old and new and old.holder and old.holder == new.holder):
        return base, head
    has_sync = any(key.kind != DEFINITION for key in new.objects)
    dropped = [
        item
        for key, item in old.objects.items()
        if key not in new.objects and (key.kind == DEFINITION or not has_sync)
    ]
    if not dropped:
        return base, head
    return _with_owner(base, old, old.holder, dropped), _with_owner(head, new, old.holder, [])


def _with_owner(state: State, instance: Instance, holder: Key, objects: list[Declared]) -> State:
    item = instance.declared
    spec = OwnerSpec(
        item.key, "", item.key, True, item, suspend=is_paused(item), kind=OwnerKind.FLUX_INSTANCE
    )
    parent = state.owners_of.get(holder, [state.root_owner])[0]
    return state.with_owners(
        [*state.owners.values(), Owner(spec, parent.key, inventory_of(objects))]
    )
