"""The desired state that would follow if one object were removed from Git."""

from __future__ import annotations

from prunelint.model.inventory import inventory_of
from prunelint.model.objects import Key
from prunelint.model.state import Owner, State


def without_object(state: State, key: Key) -> State:
    """The state without this object and, if it is an owner, without its descendants."""
    owners: dict[Key, Owner] = {}
    for owner in state.owners.values():
        if owner.parent and (owner.key == key or owner.parent not in owners):
            continue
        if key in owner.objects:
            rest = (item for item in owner.objects.values() if item.key != key)
            inventory = inventory_of(rest, owner.inventory.unbuilt)._replace(
                release=owner.inventory.release,
                children=tuple(each for each in owner.inventory.children if each.key != key),
                helm_releases=tuple(
                    each for each in owner.inventory.helm_releases if each.key != key
                ),
            )
            owner = owner._replace(inventory=inventory, failure=None, rejected=None)
        owners[owner.key] = owner
    return state.with_owners(owners.values())
