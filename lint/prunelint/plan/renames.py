"""Objects whose name or namespace is not what it seems: renamed by a build, or by the change."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from prunelint.model.objects import NAMESPACE, Declared, Key
from prunelint.model.state import State
from prunelint.plan.controllers import controller_of
from prunelint.plan.records import Case, Cause, Change, Plan, Reason


def written_name(item: Declared) -> str:
    """The name in a Namespace's manifest, if the build gives it another. Otherwise ""."""
    name = item.resource.names[0].name if item.resource and item.key.kind == NAMESPACE else ""
    return "" if name == item.id.name else name


def into_flux_namespace(change: Change) -> Iterator[Case]:
    """A case for each added Namespace that is built as Flux's own, and so can later delete that."""
    key = change.head.root.key.namespace_key
    for owner in change.head.owners.values():
        item, before = owner.objects.get(key), change.base.owners.get(owner.key)
        if item is None or not written_name(item) or (before and key in before.objects):
            continue
        if owner.spec.prune and not controller_of(owner).guard_on(item, change.head.flux):
            at = item.resource.origin.at("metadata", "name") if item.resource else None
            yield Case(Reason(Cause.NAMESPACE_RENAMED, owner.key, at), (item,))


def in_another_namespace(item: Declared, plan: Plan) -> Declared | None:
    """The new object of the same kind and name, if the change seems to move this one."""
    return _added(plan.base, plan.head).get(_anywhere(item.key)) if item.id.namespace else None


@lru_cache(maxsize=1)
def _added(base: State, head: State) -> dict[Key, Declared]:
    return {_anywhere(key): item for key, item in head.objects.items() if key not in base.objects}


def _anywhere(key: Key) -> Key:
    return key._replace(id=key.id._replace(namespace=""))
