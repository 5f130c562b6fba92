"""What keeps a Kustomization from reconciling at the head, and so from pruning."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from prunelint.flux.kinds import is_suspended
from prunelint.flux.objects import Key
from prunelint.flux.state import Owner
from prunelint.plan import credentials, markers
from prunelint.plan.cycles import cycles
from prunelint.plan.decisions import starts_with_new_spec, switch, waits_for
from prunelint.plan.losses import is_missing, taken_by
from prunelint.plan.records import Cause, Change, Reason
from prunelint.plan.served import unserved


def find(change: Change) -> dict[Key, Reason]:
    """One that waits for a blocked dependency has the dependency's reason."""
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
        for owner in dependants.get(key, ()):
            if owner.key not in found and (
                not stays_ready or waits_for(owner, owners[key], change)
            ):
                found[owner.key] = found[key]
                pending.append(owner.key)
    return found


def introduced(obstacles: Mapping[Key, Reason], change: Change) -> Iterator[Reason]:
    """Those that matter although no removal is known to wait for them."""
    for key, reason in obstacles.items():
        before = change.base.owners.get(key)
        if reason.culprit != key or key in change.doomed:
            continue
        if reason.cause is Cause.DEPENDENCY_CYCLE:
            is_new = not any(key in cycle for cycle in cycles(change.base))
        elif reason.cause is Cause.DEPENDENCY_MISSING:
            is_new = False
        elif reason.cause is Cause.BUILD_FAILED:
            is_new = before is not None and before.failure is None
        else:
            is_new = before is not None and reason.other is not None  # it lost what it needs
        if is_new:
            yield reason
    for owner in change.head.owners.values() if change.doomed else ():
        for loss in _losses(owner, change):
            # Credentials have a finding of their own, and so has the source of Flux itself.
            is_told = loss.cause in credentials.CAUSES or loss.other == change.head.root.source
            if not is_told and _causes(owner, loss, change):
                yield loss


def _failing_parent_of_stale(owner: Owner, change: Change) -> Key | None:
    """The parent, if it fails and so has not applied an edit or the removal of this manifest."""
    parent = change.head.owners[owner.parent] if owner.parent else None
    place = owner.spec.declared.place if owner.spec.declared else None
    is_stale = place and change.head.files.get(place.path) != change.base.files.get(place.path)
    return parent.key if parent and parent.failure and is_stale else None


def _own(owner: Owner, change: Change) -> Iterator[Reason]:
    spec, before = owner.spec, change.base.owners.get(owner.key)
    if spec.suspend and (before is None or starts_with_new_spec(before, change)):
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
    if change.head.root.daemon is None:
        yield from _unserved_objects(owner, change)
    for needed in spec.depends_on:
        was_needed = before and needed in before.spec.depends_on
        if was_needed and is_missing(needed, change.head) and is_missing(needed, change.base):
            # It may have been made by hand, or left behind by an owner that does not prune.
            yield _depending(Cause.DEPENDENCY_MISSING, owner, needed)._replace(certain=False)


def _losses(owner: Owner, change: Change) -> Iterator[Reason]:
    spec = owner.spec
    if owner.key in change.doomed:
        return
    for dependency in spec.depends_on:
        if dependency in change.doomed:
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
    """The Kustomization that deletes what it needs has pruned by the time that it notices."""
    base = change.base
    holders = base.holders.get(loss.other, ()) if loss.other else ()
    return any(each.key == owner.key for holder in holders for each in base.lineage(holder))


def _unserved_objects(owner: Owner, change: Change) -> Iterator[Reason]:
    target = owner.spec.target
    for api in sorted(owner.inventory.apis):
        missing = unserved(change.head, target, *api)
        if missing is None or not missing.certain:
            continue
        for item in owner.objects.values():
            if (item.api_version, item.id.kind) == api and not markers.never_applied(
                item, change.head.flux
            ):
                # An upgrade in the same change may come after the prune.
                certain = item.key not in change.base.objects or bool(
                    unserved(change.base, target, *api)
                )
                at, note = item.at("apiVersion"), missing.replacement or ""
                yield Reason(
                    Cause.API_STOPS_APPLY, item.key, at, certain, owner.key, missing.observed, note
                )


def _depending(cause: Cause, owner: Owner, dependency: Key) -> Reason:
    at = owner.spec.at("dependsOn", owner.spec.depends_on.index(dependency), "name")
    return Reason(cause, owner.key, at, other=dependency)
