"""What kustomize-controller does when an immutable field changes: it fails, or with `force` it
deletes the object and creates it again."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from prunelint.manifests.place import Place
from prunelint.model.immutable import has_immutable_fields, refused_change
from prunelint.model.kinds import OwnerKind, spec_of
from prunelint.model.objects import DEFINITION, KUSTOMIZE_GROUP, NAMESPACE, Declared, Key
from prunelint.model.state import Owner
from prunelint.plan import markers
from prunelint.plan.records import Case, Cause, Change, Fate, Outcome, Reason

FORCE_MARKER = f"{KUSTOMIZE_GROUP}/force"


def refusals(owner: Owner, change: Change) -> Iterator[Reason]:
    """A reason for each change that the API server refuses. One fails the whole apply."""
    for item, field in _changed(owner, change):
        if not _forced_at(item, owner):
            at = item.at(*field.split("."))
            yield Reason(Cause.IMMUTABLE_FIELD_CHANGED, item.key, at, other=owner.key, note=field)


def recreated(change: Change, in_the_way: Mapping[Key, Reason]) -> Iterator[Outcome]:
    """The objects that `force` deletes and creates again, whatever their prune marker says."""
    for owner in _edited(change):
        for item, field in _changed(owner, change) if owner.key not in in_the_way else ():
            if _forced_at(item, owner):
                at, base = item.at(*field.split(".")), change.base
                reason = Reason(Cause.RECREATED_BY_FORCE, item.key, at, other=owner.key, note=field)
                former = base.owners_of[item.key][0].key
                yield Outcome(base.objects[item.key], former, Fate.RECREATED, reason)


def newly_forced(change: Change, outcomes: Mapping[Key, Outcome]) -> Iterator[Case]:
    """A case for each object with data over which the change turns `force` on."""
    for owner in _edited(change):
        before = change.base.owners.get(owner.key)
        if before is None:
            continue
        for key, item in owner.objects.items():
            # A Namespace or CRD has no immutable field that people change.
            if key.kind in (NAMESPACE, DEFINITION) or not change.head.holds_data(item):
                continue
            old, at = before.objects.get(key), _forced_at(item, owner)
            is_new = at and old and not _forced_at(old, before) and key not in outcomes
            if is_new and not markers.skip(item, change.head.flux):
                culprit = owner.key if _has_force(owner) else key
                yield Case(Reason(Cause.FORCE_TURNED_ON, culprit, at), (item,))


def _edited(change: Change) -> Iterator[Owner]:
    """The Kustomizations whose objects or `force` may differ from the base."""
    for key, owner in change.head.owners.items():
        before = change.base.owners.get(key)
        is_same = before and before.inventory is owner.inventory
        if owner.kind is OwnerKind.KUSTOMIZATION and not (is_same and not _has_force(owner)):
            yield owner


def _changed(owner: Owner, change: Change) -> Iterator[tuple[Declared, str]]:
    """The objects that the owner applies with another value in an immutable field."""
    before = change.base.owners.get(owner.key)
    if owner.failure or (before and before.inventory is owner.inventory):
        return
    for key, item in owner.objects.items():
        if has_immutable_fields(item):
            old = (before and before.objects.get(key)) or change.base.objects.get(key)
            field = refused_change(old, item) if old else ""
            # What Flux skipped at the base may not be as Git had it.
            if old and field and not any(markers.skip(x, change.head.flux) for x in (old, item)):
                yield item, field


def _has_force(owner: Owner) -> bool:
    return spec_of(owner.spec.declared).get("force") is True


def _forced_at(item: Declared, owner: Owner) -> Place | None:
    """Where `force` is turned on for the object, if it is."""
    if _has_force(owner):
        return owner.spec.at("force")
    written = item.written_markers(FORCE_MARKER)
    return next((each.place for each in written if each.value.lower() == "enabled"), None)
