"""Finds where a change touches something that was not built, so that a fate is unknown."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from posixpath import basename

from prunelint.files import is_under
from prunelint.manifests.documents import MANIFEST_ENDINGS
from prunelint.manifests.identity import ObjectId
from prunelint.model.kinds import OwnerKind
from prunelint.model.objects import Key
from prunelint.model.state import Owner
from prunelint.model.unbuilt import Unbuilt
from prunelint.names import KUSTOMIZATION_FILES
from prunelint.plan.controllers import controller_of
from prunelint.plan.records import DESTROYED, Case, Cause, Change, Fate, Outcome, Reason, Verdict

_OF_A_SET = {
    Cause.OWNER_DELETED: Cause.RESOURCE_SET_DELETED,
    Cause.DELETED_WHILE_SUSPENDED: Cause.RESOURCE_SET_PAUSED,
}


def doubts(before: Owner, after: Owner, change: Change) -> dict[Key, Verdict]:
    """An unknown verdict for each dropped object that the Kustomization may in fact still build."""
    if after.failure or before.spec.target != after.spec.target:
        return {}
    dropped = before.objects.keys() - after.objects.keys()
    known = {part.identity for part in before.unbuilt}
    for part in (*after.unbuilt, *before.unbuilt):
        if part.affects_others or (part.holds_objects and part.identity not in known):
            return dict.fromkeys(dropped, Verdict(Fate.UNKNOWN, _not_built(after.key, part)))
    added = [key for key in after.objects if key not in change.base.objects]
    patterns = [key for key in added if key.id.has_variable]
    verdicts = {}
    for key in dropped:
        for other in added if key.id.has_variable else patterns:
            if may_be_the_same(key, other):
                message = f"{key.id.label} may be the same object as {other.id.label}"
                place = after.objects[other].at("metadata", "name")
                part = Unbuilt("unknown-variable", str(key.id), message, place)
                verdicts[key] = Verdict(Fate.UNKNOWN, _not_built(after.key, part))
    if before.spec.declared is None and not change.base.root.is_declared:
        verdicts |= _with_another_namespace(dropped, added, after)
    return verdicts


def _with_another_namespace(
    dropped: Iterable[Key], added: Iterable[Key], root: Owner
) -> dict[Key, Verdict]:
    """Verdicts on the objects of an undeclared root that only gain or lose their namespace."""
    namesakes = {(key.kind, key.id.name): key for key in added}
    verdicts = {}
    for key in dropped:
        other = namesakes.get((key.kind, key.id.name))
        if other and not (key.id.namespace and other.id.namespace):
            message = (
                f"{key.id.label} is the same object as {other.id.label} if the Kustomization "
                f"that syncs {root.spec.path or '.'} sets `targetNamespace`"
            )
            part = Unbuilt("undeclared-root", str(key.id), message, root.objects[other].place)
            verdicts[key] = Verdict(Fate.UNKNOWN, _not_built(root.key, part))
    return verdicts


def in_staying(before: Owner, after: Owner, change: Change) -> Iterator[Case]:
    """Cases for the unbuilt objects that a remaining Kustomization may lose."""
    if after.failure:
        if hides_a_removal(before, change):
            yield Case(_no_good_build(before))
        return
    if before.spec.target != after.spec.target:
        if any(part.holds_objects for part in before.unbuilt):
            yield Case(
                controller_of(before).on_prune(before, after, change, None).reason, unnamed=True
            )
        return
    if _holds_something_unknown(before):
        yield Case(_no_good_build(before))
    lost = (part for part in before.unbuilt if part.holds_objects and part.lost_in(after.unbuilt))
    now = {part.identity: part for part in reversed(after.unbuilt)}
    for part in _one_of_each_kind(now.get(part.identity, part) for part in lost):
        yield Case(_not_built(before.key, part), unnamed=True)
    known = {part.identity for part in before.unbuilt}
    new = (part for part in after.unbuilt if part.affects_others and part.identity not in known)
    for part in _one_of_each_kind(new):
        yield Case(_not_built(after.key, part), unnamed=True)


def in_deleted(owner: Owner, verdict: Verdict, change: Change) -> Iterator[Case]:
    """Cases for the unbuilt objects of a deleted Kustomization."""
    deleted = verdict.fate is Fate.DELETED
    if _holds_something_unknown(owner):
        yield Case(_no_good_build(owner)) if deleted else Case(verdict.reason, unnamed=True)
    parts = [part for part in owner.unbuilt if part.holds_objects]
    if parts and owner.kind is OwnerKind.RESOURCE_SET and verdict.reason.cause in _OF_A_SET:
        cause, at = _OF_A_SET[verdict.reason.cause], owner.spec.at()
        yield Case(Reason(cause, owner.key, at, part=parts[0]), unnamed=True)
        return
    lost = [part for part in parts if heir_of(part, owner, change) is None]
    if len(lost) < len(parts) and deleted and owner.spec.declared:
        at = owner.spec.declared.at("metadata", "name")
        yield Case(Reason(Cause.OWNER_REPLACED, owner.key, at, certain=False), unnamed=True)
    for part in _one_of_each_kind(lost):
        if not deleted:
            yield Case(verdict.reason, unnamed=True)
        if deleted or verdict.reason.other_fate is Fate.DELETED:
            yield Case(_not_built(owner.key, part), unnamed=True)


def _one_of_each_kind(parts: Iterable[Unbuilt]) -> Iterator[Unbuilt]:
    """One unbuilt part of each kind, with a count of the others, since they share a remedy."""
    kinds: dict[str, list[Unbuilt]] = {}
    for part in parts:
        kinds.setdefault(part.kind, []).append(part)
    for first, *others in kinds.values():
        more = f", and {len(others)} more like it" * bool(others)
        yield first._replace(message=first.message + more)


def in_templates(change: Change, outcomes: Mapping[Key, Outcome]) -> Iterator[Case]:
    """Cases for changed templates of charts in this repository."""
    after = dict(_charts(change.head.owners.values()))
    for key, part in _charts(change.base.owners.values()):
        now, outcome = after.get(key), outcomes.get(key)
        is_uninstalled = outcome and outcome.fate in DESTROYED
        if now and not is_uninstalled and part.lost_in([now]):
            yield Case(_not_built(key, now), unnamed=True)


def _charts(owners: Iterable[Owner]) -> Iterator[tuple[Key, Unbuilt]]:
    for owner in owners:
        for part in owner.charts:
            yield Key(owner.spec.target, ObjectId.parse(part.subject)), part


def keeps_unnamed(before: Owner, after: Owner, change: Change) -> bool:
    """Whether a Kustomization keeps its unbuilt objects, as far as Git shows.

    False where one unbuilt part replaces another: the plan then calls their fate unknown.
    """
    if after.failure or after.key not in change.head.owners:
        return True
    old = {part.identity for part in before.unbuilt if part.holds_objects}
    new = {part.identity for part in after.unbuilt if part.holds_objects}
    is_replaced = bool(old - new and new - old)
    return before.spec.target == after.spec.target and bool(old & new) and not is_replaced


def heir_of(part: Unbuilt, owner: Owner, change: Change) -> Owner | None:
    """The Kustomization that builds the same part at the head, and did not before."""
    for each in change.head.owners_of_unbuilt.get(part.identity, ()):
        key, earlier = each.key, change.base.owners.get(each.key)
        if key in change.deleted_keys:
            continue
        is_new = earlier is None or key == owner.key or part.lost_in(earlier.unbuilt)
        if is_new and each.spec.target == owner.spec.target and not part.lost_in(each.unbuilt):
            return each
    return None


def _holds_something_unknown(owner: Owner) -> bool:
    """Whether the owner's build fails and nothing shows what it last applied."""
    is_known = owner.built_at or owner.rejected or "inventory" in owner.spec.observed
    return bool(owner.failure) and not is_known


def hides_a_removal(owner: Owner, change: Change) -> bool:
    """Whether an owner with no good build loses a manifest, or has a kustomization file edited."""
    if owner.kind.is_of_the_operator or not _holds_something_unknown(owner):
        return False
    if "" not in owner.pins:
        return False  # the change does not touch its files
    files, kept = change.head.files, set(change.head.files.values())
    return any(
        basename(path) in KUSTOMIZATION_FILES
        or (path.endswith(MANIFEST_ENDINGS) and path not in files)
        for path, blob in change.base.files.items()
        if blob not in kept and is_under(path, owner.spec.path)
    )


def _no_good_build(owner: Owner) -> Reason:
    at = owner.failure.place if owner.failure else None
    return Reason(Cause.NO_GOOD_BUILD, owner.key, at, certain=False, failure=owner.failure)


def _not_built(culprit: Key, part: Unbuilt) -> Reason:
    return Reason(Cause.NOT_BUILT, culprit, part.place, certain=False, part=part)


def may_be_the_same(one: Key, other: Key) -> bool:
    """Whether two keys could name one object once their `${...}` variables are substituted."""

    def fits(name: str, template: str) -> bool:
        return fnmatchcase(name, re.sub(r"\$\{[^}]*\}", "*", template))

    fields = zip(one.id.namespaced_name, other.id.namespaced_name, strict=True)
    return (one.target, one.kind) == (other.target, other.kind) and all(
        fits(first, second) or fits(second, first) for first, second in fields
    )
