"""Wording that several rules share."""

from __future__ import annotations

from collections.abc import Sequence

from prunelint.findings.advice.cleanup import InUse, clean_up
from prunelint.findings.advice.steps import Step, allow
from prunelint.findings.advice.switches import orphaning
from prunelint.manifests.place import Place
from prunelint.model.objects import Declared, Key
from prunelint.model.state import Owner
from prunelint.plan.leftovers import left_by, unguarded_children
from prunelint.plan.records import Case, Plan
from prunelint.words import count, listing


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


def beside(place: Place | None) -> str:
    return f" beside {place.path}" if place and not place.pin else ""


def first(action: str, then: str = "this removal") -> str:
    """Advice to merge `action` alone, and `then` only after Flux has reconciled."""
    return f"{action}, merge that alone, let Flux reconcile, then merge {then}."


def keys(objects: Sequence[Declared]) -> list[Key]:
    return [item.key for item in objects]


def leftover_fix(case: Case, plan: Plan, *to_delete: Step, to_keep: str = "") -> list[Step]:
    """The steps to delete or keep objects that stay in the cluster.

    Keeping comes first unless all of them are known to hold nothing.
    """
    lefts, keep = left_by(case, plan), allow(to_keep or f"To keep {them(case)}")
    children = unguarded_children(case, plan) if to_delete else []
    to_delete = tuple(
        each if case.reason.observed else each._replace(goal="delete")
        for each in (*_guards(children, plan), *to_delete)
    )
    lead = f"{'Or delete' if to_delete else 'Delete'} {them(case)} after merging"
    steps = clean_up(lefts, InUse.of(plan.head), lead, "To delete the others after merging")
    if steps.is_complete:
        return [*to_delete, *steps.look, *steps.delete, keep]
    return [keep, *steps.look, *to_delete, *steps.delete]


def _guards(children: Sequence[Owner], plan: Plan) -> list[Step]:
    """The step that must come before Flux is made to delete these Kustomizations."""
    if not children:
        return []
    names = listing([child.key.id.label for child in children])
    edits = listing([orphaning(child.spec, plan.base.flux).words for child in children], 8)
    why = f"Deleting {names} would delete data, or objects that Git still declares"
    return [Step(f"{why}. Before the next step, {edits}.")]
