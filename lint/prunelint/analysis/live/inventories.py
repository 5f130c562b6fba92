"""Applies the live Kustomizations' settings and inventories to the base and head states."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Mapping

from prunelint.cluster.cache import CachedReader
from prunelint.cluster.kustomizations import LiveKustomization
from prunelint.manifests.identity import ObjectId
from prunelint.model.inventory import Inventory
from prunelint.model.kinds import Definition
from prunelint.model.objects import DEFINITION, Declared, Key
from prunelint.model.state import Owner, State
from prunelint.plan import live_switches
from prunelint.plan.records import Change
from prunelint.plan.unknowns import heir_of, keeps_unnamed, may_be_the_same

_ANY_HASH = "[245-9bcdfghkmt]" * 10


class LiveInventories:
    """The base and head states, corrected by the Kustomizations in the cluster."""

    def __init__(self, base: State, head: State, cache: CachedReader) -> None:
        self._git = Change(base, head)
        self._cache = cache
        self._old, self._new = dict(base.owners), dict(head.owners)
        self._aliases: dict[Key, set[ObjectId]] = {}
        self._pending = deque(base.owners)
        while self._pending:
            key = self._pending.popleft()
            if kustomization := cache.kustomizations.get(key):
                self._lay_over(
                    key, head.root_owner.key if key == base.root_owner.key else key, kustomization
                )
        self.base = base.with_owners(self._old.values())
        self.head = head.with_owners(self._new.values())

    def id_in_cluster(self, item: Declared) -> ObjectId | None:
        """The id to read a declared object by, or None if there is no single one.

        A name with a variable stays as Git has it, since the value may be from a Secret.
        """
        aliases = self._aliases.get(item.key, ())
        if len(aliases) == 1 and item.key not in self._old:
            return next(iter(aliases))
        return None if aliases or item.key.id.has_variable else self._cache.id_of(item)

    def _lay_over(self, key: Key, head_key: Key, kustomization: LiveKustomization) -> None:
        before, after = self._old[key], self._new.get(head_key)
        self._old[key] = before._replace(
            spec=live_switches.as_observed(before.spec, kustomization.spec)
        )
        if after:
            spec = live_switches.after_apply(
                before.spec, after.spec, kustomization.spec, before.parent is None
            )
            after = self._new[head_key] = after._replace(spec=spec)
        if kustomization.inventory is not None:
            self._merge_inventory(self._old[key], after, kustomization.inventory)

    def _merge_inventory(
        self, before: Owner, after: Owner | None, entries: Mapping[ObjectId, str]
    ) -> None:
        """Replaces what could not be built from Git with the live inventory's entries."""
        extras = self._beyond_git(before, after, entries)
        parts = [part for part in before.unbuilt if part.holds_objects]
        has_no_build = bool(before.failure) or before.key not in self._git.base.owners
        if after and not parts and not has_no_build:
            return  # whatever else it holds left Git before this change
        inventory = before.inventory
        if before.failure:
            ids = {key: self.id_in_cluster(item) for key, item in before.objects.items()}
            inventory = without(inventory, {k for k, id in ids.items() if id and id not in entries})

        heir = after
        if after is None or not keeps_unnamed(before, after, self._git):
            heirs = {h.key if (h := heir_of(part, before, self._git)) else None for part in parts}
            if len(heirs) > 1:
                return  # unbuilt parts go to different owners, and no entry names its part
            heir = self._new[key] if (key := next(iter(heirs), None)) else None
            kept = [part for part in inventory.unbuilt if not part.holds_objects]
            kept += [part for part in parts if after and not part.lost_in(after.unbuilt)]
            inventory = inventory._replace(unbuilt=tuple(kept))

        spec = before.spec._replace(observed=before.spec.observed | {"inventory"})
        inventory = with_extras(inventory, extras, self._cache)
        self._old[before.key] = before._replace(spec=spec, inventory=inventory, built_at=None)
        if heir:
            if not (heir is after and heir.failure):  # or else it keeps its last build
                inventory = with_extras(heir.inventory, extras, self._cache)
            self._new[heir.key] = heir._replace(inventory=inventory)
        for item in extras:
            self._adopt(item, before.key, heir.key if heir else None)

    def _beyond_git(
        self, before: Owner, after: Owner | None, entries: Mapping[ObjectId, str]
    ) -> list[Declared]:
        """The live inventory's entries that match no object built at the base."""
        target = before.spec.target
        known = {self._cache.id_of(item) for item in before.objects.values()}
        unknown = [Key(target, each) for each in entries if each not in known]
        for item in before.objects.values() if unknown else ():
            if pattern := _pattern(item, self._cache.id_of(item), entries):
                matches = {key.id for key in unknown if may_be_the_same(Key(target, pattern), key)}
                self._aliases.setdefault(item.key, set()).update(matches)
                known |= matches
        # The head may guess another scope for the same object.
        written = after.objects.values() if after and unknown else ()
        spelt = {self._cache.id_of(item): item.id for item in written}
        return [
            Declared(Key(target, spelt.get(key.id, key.id)), entries[key.id], None)
            for key in unknown
            if key.id not in known
        ]

    def _adopt(self, item: Declared, parent: Key, heir: Key | None) -> None:
        """Adds a Kustomization that only the cluster names as an owner, and queues its objects."""
        kustomization = self._cache.kustomizations.get(item.key)
        if kustomization is None or item.key in self._old:
            return
        spec = kustomization.spec._replace(declared=item, observed=live_switches.ALL_OBSERVED)
        self._old[item.key] = Owner(spec, parent, Inventory())
        if heir:
            self._new.setdefault(item.key, Owner(spec, heir, Inventory()))
        self._pending.append(item.key)


def _pattern(item: Declared, located: ObjectId, entries: Mapping[ObjectId, str]) -> ObjectId | None:
    """An id pattern for a name that Git cannot give, such as the hash of encrypted input."""
    if item.generated_name and located not in entries:
        return located._replace(name=f"{item.generated_name}-{_ANY_HASH}")
    return located if item.key.id.has_variable else None


def with_extras(inventory: Inventory, extras: list[Declared], cache: CachedReader) -> Inventory:
    """The inventory with objects that only the cluster names, and the kinds that they define."""
    names = {item.id.name: item for item in extras if item.key.kind == DEFINITION}
    definitions = [
        Definition(names[api.resource], api.kind, not api.is_namespaced, ())
        for api in (cache.reader.catalogue.apis.values() if names else ())
        if api.resource in names
    ]
    return inventory._replace(
        objects={**{item.key: item for item in extras}, **inventory.objects},
        definitions=(*definitions, *inventory.definitions),
    )


def without(inventory: Inventory, keys: Iterable[Key]) -> Inventory:
    """The inventory without these objects."""
    gone = set(keys)
    return inventory._replace(
        objects={key: item for key, item in inventory.objects.items() if key not in gone},
        helm_releases=tuple(each for each in inventory.helm_releases if each.key not in gone),
        made={key: maker for key, maker in inventory.made.items() if maker.key not in gone},
    )
