"""What keeps a Kustomization from reconciling at the head, and so from pruning."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

from prunelint.model.kinds import changed_fields, is_suspended
from prunelint.model.objects import Key
from prunelint.model.state import Owner, State
from prunelint.plan import credentials, stops
from prunelint.plan.controllers import controller_of
from prunelint.plan.losses import is_missing, taken_by
from prunelint.plan.ordering import waits_for
from prunelint.plan.reasons import switch
from prunelint.plan.records import Case, Cause, Change, Plan, Reason


def find(change: Change) -> dict[Key, Reason]:
    """The reason why each blocked owner cannot reconcile at the head.

    One that waits for a blocked dependency has the dependency's reason.
    """
    owners = change.head.owners
    found = {
        key: reason for key, owner in owners.items() if (reason := next(_own(owner, change), None))
    }
    for key, reason in found.items():
        # Its spec is out of date because its parent fails, so the parent is what to mend.
        if reason.failure and (parent := _failing_parent_of_stale(owners[key], change)):
            found[key] = found[parent] if found[parent].failure else reason
    for cycle in cycles(change.head):
        reason = _depending(Cause.DEPENDENCY_CYCLE, owners[cycle[0]], cycle[1])
        found.update({key: found.get(key, reason) for key in cycle})
    dependants: dict[Key, list[Owner]] = {}
    for owner in owners.values() if found else ():
        for dependency in owner.spec.depends_on:
            dependants.setdefault(dependency, []).append(owner)
    pending = list(found)
    while pending:
        key = pending.pop()
        # A suspended dependency stays Ready, at its old revision.
        stays_ready = found[key].cause is Cause.OWNER_SUSPENDED
        if stays_ready and key in change.early:
            continue  # it has applied this revision
        for owner in dependants.get(key, ()):
            if owner.key not in found and (not stays_ready or waits_for(owner, key, change)):
                found[owner.key] = found[key]
                pending.append(owner.key)
    return found


def inherited(owner: Owner, obstacles: Mapping[Key, Reason], change: Change) -> Reason | None:
    """The obstacle of the ancestor that would create this owner, or give it its new spec."""
    head = change.head
    while owner.parent and owner.parent not in change.early:
        before = change.base.owners.get(owner.key)
        if before and not changed_fields(before.spec, owner.spec):
            break
        if (reason := obstacles.get(owner.parent)) and reason.certain:
            return reason
        if before:
            break
        owner = head.owners[owner.parent]
    return None


def introduced(obstacles: Mapping[Key, Reason], change: Change) -> Iterator[Reason]:
    """The obstacles that this change introduces, even if they block no deletion."""
    for key, reason in obstacles.items():
        before = change.base.owners.get(key)
        if reason.culprit != key or key in change.deleted_keys:
            continue
        if reason.cause is Cause.DEPENDENCY_CYCLE:
            is_new = not any(key in cycle for cycle in cycles(change.base))
        elif reason.cause is Cause.DEPENDENCY_MISSING:
            was_needed = before and reason.other in before.spec.depends_on
            adopts = not change.base.objects.keys().isdisjoint(change.head.owners[key].objects)
            is_new = adopts and not was_needed
        elif reason.failure:
            is_new = stops.was_healthy(key, change.base)
        else:
            is_new = before is not None and reason.other is not None  # it lost what it needs
        if is_new:
            yield reason
    yield from stops.refused_objects(obstacles, change)
    for owner in change.head.owners.values() if change.deleted_keys else ():
        for loss in _losses(owner, change):
            # Credentials have a finding of their own, and so has the source of Flux itself.
            is_reported = loss.cause in credentials.CAUSES or loss.other == change.head.root.source
            if not is_reported and _causes(owner, loss, change):
                yield loss


def failed_before(case: Case, plan: Plan) -> bool:
    """Whether every owner of this build failure already failed at the base."""
    before = (plan.base.owners.get(each.culprit) for each in case.reasons)
    return bool(case.reason.failure) and all(each and each.failure for each in before)


def blocks_only_generated_objects(case: Case, plan: Plan) -> bool:
    """Whether the only blocked deletions are of old versions of generated ConfigMaps or Secrets."""
    refused = plan.head.owners[case.reason.culprit].rejected
    current = {item.generator for item in refused.objects.values()} - {None} if refused else set()
    return bool(case.objects) and all(item.generator in current for item in case.objects)


def _failing_parent_of_stale(owner: Owner, change: Change) -> Key | None:
    """The parent, if it fails and so has not applied an edit or the removal of this manifest."""
    parent = change.head.owners[owner.parent] if owner.parent else None
    place = owner.spec.declared.place if owner.spec.declared else None
    is_stale = (
        place
        and not place.pin
        and change.head.files.get(place.path) != change.base.files.get(place.path)
    )
    return parent.key if parent and parent.failure and is_stale else None


def _own(owner: Owner, change: Change) -> Iterator[Reason]:
    """The owner's own obstacles, without those inherited from a dependency."""
    spec = owner.spec
    if spec.suspend:
        yield switch(Cause.OWNER_SUSPENDED, spec, "suspend")
    sources = [state.objects.get(spec.source) for state in (change.base, change.head)]
    if sources[1] and all(source and is_suspended(source) for source in sources):
        yield Reason(Cause.OWNER_SUSPENDED, spec.source, sources[1].at("spec", "suspend"))
    if spec.source_is_suspended:
        yield Reason(Cause.OWNER_SUSPENDED, spec.source, spec.at("sourceRef"), observed=True)
    yield from (reason for reason in _losses(owner, change) if not _causes(owner, reason, change))
    if failure := owner.failure:
        cause = Cause.APPLY_FAILED if owner.rejected else Cause.BUILD_FAILED
        yield Reason(cause, owner.key, failure.place or spec.at("path"), failure=failure)
    yield from controller_of(owner).obstacles(owner, change)
    for needed in spec.depends_on:
        are_new = owner.key not in change.base.owners and needed not in change.base.owners
        awaited = change.head.owners.get(needed) if are_new else None
        if awaited and any(each.key == owner.key for each in change.head.lineage(awaited)):
            # It waits for what only it would create.
            yield _depending(Cause.DEPENDENCY_CYCLE, owner, needed)
        if is_missing(needed, change.head) and is_missing(needed, change.base):
            # It may have been made by hand, or left behind by an owner that does not prune.
            yield _depending(Cause.DEPENDENCY_MISSING, owner, needed)._replace(certain=False)


def _losses(owner: Owner, change: Change) -> Iterator[Reason]:
    """A reason for each dependency, source, variable source or credential that the owner loses."""
    spec = owner.spec
    if owner.key in change.deleted_keys:
        return
    for dependency in spec.depends_on:
        if dependency in change.deleted_keys:
            yield _depending(Cause.DEPENDENCY_REMOVED, owner, dependency)
    if taker := taken_by(spec.source, change):
        yield Reason(Cause.SOURCE_REMOVED, owner.key, spec.at("sourceRef", "name"), other=taker)
    for index, source in enumerate(spec.variable_sources):
        if not source.optional and (taker := taken_by(source.key, change)):
            at = spec.at("postBuild", "substituteFrom", index, "name")
            yield Reason(Cause.VARIABLES_REMOVED, owner.key, at, other=taker)
    # Impersonation works without the account itself; only the finalizer looks it up.
    reason = credentials.lost(spec, change)
    if reason and reason.cause is not Cause.ACCOUNT_REMOVED:
        yield reason


def _causes(owner: Owner, loss: Reason, change: Change) -> bool:
    """Whether the owner, or a descendant, itself deletes the object that it needs.

    Such a loss blocks nothing: the owner has pruned by the time that it notices.
    """
    base = change.base
    holders = base.owners_of.get(loss.other, ()) if loss.other else ()
    return any(each.key == owner.key for holder in holders for each in base.lineage(holder))


def _depending(cause: Cause, owner: Owner, dependency: Key) -> Reason:
    at = owner.spec.at("dependsOn", owner.spec.depends_on.index(dependency), "name")
    return Reason(cause, owner.key, at, other=dependency)


def cycles(state: State) -> Iterator[list[Key]]:
    """The `dependsOn` cycles. Each key depends on the next, and the last repeats the first."""
    graph = {
        key: needs for key in sorted(state.owners) if (needs := state.owners[key].spec.depends_on)
    }
    while graph:
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as error:
            cycle = list(reversed(error.args[1]))
        yield cycle
        for key in cycle[1:]:
            del graph[key]
