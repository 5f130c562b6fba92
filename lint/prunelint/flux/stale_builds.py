"""Builds the new files with an owner's old spec or old variables.

A controller reads these inputs from the cluster, where they may not have been updated yet.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping

from prunelint.flux.builds.builders import BUILDERS
from prunelint.flux.builds.inputs import BuildInputs
from prunelint.flux.postbuild.substitute import Variables
from prunelint.model.kinds import OwnerSpec, changed_fields, spec_of
from prunelint.model.objects import Key
from prunelint.model.state import Owner, StaleBuild, State


def stale_builds(
    before: State,
    owners: Mapping[Key, Owner],
    inputs: BuildInputs,
    old_variables: Callable[[OwnerSpec], Variables | None],
) -> dict[Key, tuple[StaleBuild, ...]]:
    """The builds that each owner may apply between `before` and `owners`, if its inputs change.

    One that fails, or is not fully known, is left out: it is not known to prune anything.
    """
    found = {}
    for key, former in before.owners.items():
        if former.spec.suspend or _is_repointed(former.spec.source, before, owners):
            continue
        spec = owners[key].spec if key in owners else None
        if builds := tuple(_builds(former, spec, inputs, old_variables)):
            found[key] = builds
    return found


def _builds(
    former: Owner,
    new: OwnerSpec | None,
    inputs: BuildInputs,
    old_variables: Callable[[OwnerSpec], Variables | None],
) -> Iterator[StaleBuild]:
    old = former.spec
    is_changed = new is None or (new.declared is not old.declared and changed_fields(old, new))
    for spec in filter(None, (old if is_changed else None, new)):
        is_old = bool(is_changed) and spec is old
        variables_change = spec.variable_sources and old_variables(spec) != inputs.variables(spec)
        choices = [True] * bool(variables_change) + [False] * is_old
        for has_old_variables in choices:
            used = inputs._replace(variables=old_variables) if has_old_variables else inputs
            inventory, failure = BUILDERS[spec.kind](spec, used)
            if inventory is former.inventory and not is_old:
                continue
            if inventory is not None and not failure and not inventory.is_unreliable:
                yield StaleBuild(spec, is_old, has_old_variables, inventory)


def _is_repointed(source: Key, before: State, owners: Mapping[Key, Owner]) -> bool:
    """Whether the change edits what a source fetches, so that its new files come last."""
    holders = (owners.get(each.key) for each in before.owners_of.get(source, ()))
    after = next(
        (each.objects[source] for each in holders if each and source in each.objects), None
    )
    old, new = spec_of(before.objects.get(source)), spec_of(after)
    return after is not None and any(old.get(field) != new.get(field) for field in ("url", "ref"))
