"""Builds the new files with an owner's old spec or old variables.

A controller reads these inputs from the cluster, where they may not have been updated yet.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

from prunelint.flux.builds.builders import BUILDERS
from prunelint.flux.builds.inputs import BuildInputs
from prunelint.flux.postbuild.expand import Variables
from prunelint.flux.sources.packing import LocalArtifact
from prunelint.model.inventory import Inventory
from prunelint.model.kinds import OwnerKind, OwnerSpec, changed_fields, spec_of
from prunelint.model.objects import Declared, Key
from prunelint.model.state import Owner, StaleBuild, State

Gather = Callable[[OwnerSpec], Variables | None]


def stale_builds(
    before: State, owners: Mapping[Key, Owner], inputs: BuildInputs, old_variables: Gather
) -> dict[Key, tuple[StaleBuild, ...]]:
    """The builds that each owner may apply between `before` and `owners`, if its inputs change.

    One that fails, or is not fully known, is left out: it is not known to prune anything.
    """
    builder = _Builder(before, owners, inputs, old_variables)
    found: dict[Key, tuple[StaleBuild, ...]] = {}
    for key, former in before.owners.items():
        of_parent = found.get(former.parent, ()) if former.parent else ()
        is_idle = former.spec.suspend or former.kind.is_of_the_operator  # it reads no files
        if not is_idle and (builds := tuple(builder.builds(former, of_parent))):
            found[key] = builds
    return found


def with_old_inputs(
    before: State, owners: Mapping[Key, Owner], inputs: BuildInputs, local: LocalArtifact
) -> dict[Key, tuple[StaleBuild, ...]]:
    """What each edited ResourceSet makes before its providers have exported their new inputs.

    Only a build that lacks an object of both ends is returned.
    """
    edited = [
        (former, after)
        for key, after in owners.items()
        if after.kind is OwnerKind.RESOURCE_SET and after.inventory.inputs
        if (former := before.owners.get(key)) and _differ(former.spec, after.spec)
    ]
    if not edited:
        return {}
    from prunelint.flux.resourcesets.catalogue import Catalogue

    suppliers = (each for owner in before.owners.values() for each in owner.inventory.suppliers)
    inputs = inputs._replace(suppliers=Catalogue(suppliers, local, True, None).find)
    found: dict[Key, tuple[StaleBuild, ...]] = {}
    for former, after in edited:
        built, failure, _ = BUILDERS[after.kind](after.spec, inputs)
        staying = former.objects.keys() & after.objects.keys()
        if built and not (failure or built.unbuilt) and staying - built.objects.keys():
            found[after.key] = (StaleBuild(after.spec, False, (), built),)
    return found


class _Builder:
    """Makes the stale builds of one cluster, an owner at a time."""

    def __init__(
        self, before: State, owners: Mapping[Key, Owner], inputs: BuildInputs, old_variables: Gather
    ) -> None:
        self._before = before
        self._owners = owners
        self._inputs = inputs
        self._old_inputs = inputs._replace(variables=old_variables)

    def builds(self, former: Owner, of_parent: tuple[StaleBuild, ...]) -> Iterator[StaleBuild]:
        key, old, after = former.key, former.spec, self._owners.get(former.key)
        parent = (after or former).parent or key
        if after is None or _differ(old, after.spec):
            ahead_of = ((key, parent),)
            for updater in self._updaters(old):
                yield from self._build(old, True, True, (*ahead_of, (key, updater)))
            yield from self._build(old, True, False, ahead_of)
        if after is None:
            return
        for updater in self._updaters(after.spec):
            # One apply writes ConfigMaps and Secrets before Kustomizations.
            if updater != parent or not _differ(old, after.spec):
                yield from self._build(after.spec, False, True, ((key, updater),))
        # A parent's stale build may hand down a spec that neither revision has.
        for build in of_parent:
            for spec in build.inventory.children:
                is_third = spec.key == key and _differ(spec, old) and _differ(spec, after.spec)
                if is_third and not spec.suspend:
                    yield from self._build(spec, False, False, build.ahead_of)

    def _build(
        self,
        spec: OwnerSpec,
        has_old_spec: bool,
        has_old_variables: bool,
        ahead_of: tuple[tuple[Key, Key], ...],
    ) -> Iterator[StaleBuild]:
        inputs = self._old_inputs if has_old_variables else self._inputs
        if not self._is_repointed(spec.source):
            inventory, failure, _ = BUILDERS[spec.kind](spec, inputs)
            if inventory is not None and not failure and self._is_known(inventory):
                yield StaleBuild(spec, has_old_spec, ahead_of, inventory)

    def _updaters(self, spec: OwnerSpec) -> list[Key]:
        """The owners that change this spec's `substituteFrom` objects, if its variables change."""
        old = self._before.objects
        changed = [each for each in spec.variable_sources if each.key in self._changed_data]
        if not changed or any(each.key not in old and not each.optional for each in changed):
            return []  # without a required object, the build fails
        if self._old_inputs.variables(spec) == self._inputs.variables(spec):
            return []
        return sorted({self._changed_data[each.key] for each in changed})

    @cached_property
    def _changed_data(self) -> Mapping[Key, Key]:
        """The objects that are added, edited or removed, each with the owner that does it."""
        changed = {}
        for key in {**self._before.owners, **self._owners}:
            old, new = (
                each[key].objects if key in each else {}
                for each in (self._before.owners, self._owners)
            )
            for item in () if old is new else old.keys() | new.keys():
                if old.get(item) is not new.get(item):
                    changed[item] = key
        return changed

    def _at_head(self, key: Key) -> Declared | None:
        holder = self._owners.get(self._changed_data.get(key, key))
        return holder.objects.get(key) if holder else None

    def _is_known(self, inventory: Inventory) -> bool:
        """Whether a build can be trusted. A name with a variable left in it fails the apply."""
        return not inventory.is_unreliable and not any(
            key.id.has_variable and key not in self._before.objects and not self._at_head(key)
            for key in inventory.objects
        )

    def _is_repointed(self, source: Key) -> bool:
        """Whether the change edits what a source fetches, so that its new files come last."""
        old, new = spec_of(self._before.objects.get(source)), spec_of(self._at_head(source))
        return bool(old and new) and any(old.get(name) != new.get(name) for name in ("url", "ref"))


def _differ(one: OwnerSpec, other: OwnerSpec) -> bool:
    return one.declared is not other.declared and bool(changed_fields(one, other))
