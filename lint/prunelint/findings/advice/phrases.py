"""Wording that several rules share."""

from __future__ import annotations

from collections.abc import Sequence

from prunelint.findings.advice.other_blockers import other_blockers
from prunelint.findings.advice.steps import Step, allow, clean_up, file_of, show_contents
from prunelint.manifests.place import Place
from prunelint.model.objects import Declared, Key, holds_data
from prunelint.plan.records import Case, Plan
from prunelint.words import count


def subject(case: Case, singular: str, plural: str) -> str:
    """The case's objects and a verb that agrees: `Service web/web stays`, `3 objects stay`."""
    singular, plural = verbs(case, singular, plural)
    if is_single(case):
        return f"{case.objects[0].id.label} {singular}"
    if not case.objects:
        return f"The objects of {case.reason.culprit.id.label} {plural}"
    return f"{count(len(case.objects), 'object')}{' and more' * case.unnamed} {plural}"


def verbs(case: Case, singular: str, plural: str) -> tuple[str, str]:
    """A verb's two forms, which for one side of a race are both like `may stay`."""
    if case.reason.other_fate is None or plural.startswith("may"):
        return singular, plural
    verb, space, rest = plural.partition(" ")
    possibly = f"may {'be' if verb == 'are' else verb}{space}{rest}"
    return possibly, possibly


def is_single(case: Case) -> bool:
    return len(case.objects) == 1 and not case.unnamed


def them(case: Case) -> str:
    return "it" if is_single(case) else "them"


def deletions(case: Case, singular: str, plural: str) -> str:
    """The case's deletions and a verb that agrees, such as `3 deletions wait`."""
    singular, plural = verbs(case, singular, plural)
    if is_single(case):
        return f"The deletion of {case.objects[0].id.label} {singular}"
    return f"{count(len(case.objects), 'deletion')} {plural}"


def in_file(place: Place | None) -> str:
    return f" in {file_of(place)}" if place else ""


def beside(place: Place | None) -> str:
    return f" beside {file_of(place)}" if place else ""


def first(action: str, then: str = "this removal") -> str:
    """Advice to merge `action` alone, and `then` only after Flux has reconciled."""
    return f"{action}, merge that alone, let Flux reconcile, then merge {then}."


def keys(objects: Sequence[Declared]) -> list[Key]:
    return [item.key for item in objects]


def leftover_fix(case: Case, plan: Plan, *to_delete: Step, to_keep: str = "") -> list[Step]:
    """The steps to delete or keep objects that stay in the cluster.

    Keeping comes first if any of them holds data.
    """
    left, keep = keys(case.objects), allow(to_keep or f"To keep {them(case)}")
    shared = _shared_releases(left, plan)
    if to_delete:
        to_delete = (*to_delete, *other_blockers(case, plan))
    lead = f"{'Or delete' if to_delete else 'Delete'} {them(case)} after merging"
    if any(holds_data(key.id) for key in left):
        rest = clean_up("To delete the others after merging", left, shared)
        return [keep, *show_contents(left), *to_delete, *rest]
    by_hand = clean_up(lead, left, shared)
    return [*to_delete, *by_hand, keep]


def _shared_releases(left: Sequence[Key], plan: Plan) -> set[Key]:
    """The leftover HelmReleases whose Helm release is also managed by a HelmRelease at the head."""
    found = filter(None, map(plan.base.helm_releases.get, left))
    return {each.key for each in found if each.release in plan.head.release_ids}
