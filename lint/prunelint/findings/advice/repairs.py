"""Advice for a Kustomization that fails. An edit that deletes data says what goes."""

from __future__ import annotations

from collections.abc import Iterable

from prunelint.findings.advice.steps import Step
from prunelint.kustomize.failures import Failure
from prunelint.model.elsewhere import Elsewhere
from prunelint.model.kinds import OwnerKind
from prunelint.model.objects import HELM_RELEASE, RESOURCE_SET, Declared
from prunelint.plan.kustomize_controller import prunes_an_empty_path
from prunelint.plan.records import Case, Plan
from prunelint.plan.stops import with_descendants
from prunelint.words import listing

_NAMED = 5
_REPAIRS = {
    "duplicate-id": "Remove or rename one of the two, such as the one{where}.",
    "undecrypted-secret": "Give the Kustomization `spec.decryption`, or remove the Secret{where}.",
    "patch-target-missing": "Remove the patch{where} with its object, or correct its target.",
    "missing-provider": "Remove it from `inputsFrom`{where}, or declare that provider.",
    "unfilled-path": "Write the path out{where}, or give the variable to the parent's `postBuild`.",
    "substitution": "Correct the variable{where}, or set it. If a `${{NAME}}` is not meant for "
    "Flux, write it as `$${{NAME}}`.",
}


def in_files(case: Case) -> str:
    """The files to edit, such as " in a.yaml". One that a tag pins is not among them."""
    paths = sorted({each.at.path for each in case.reasons if each.at and not each.at.pin})
    return f" in {listing(paths, len(paths))}" if paths else ""


def pinned(case: Case) -> list[Step]:
    """A step for each pinned revision that holds the fault."""
    pins = sorted({each.at.pin for each in case.reasons if each.at and each.at.pin})
    return [
        Step(f"Flux reads the file from {pin}: that edit belongs in {pin.name}.")
        if isinstance(pin, Elsewhere)
        else Step(
            f"Flux reads the file from {pin}, so editing it here changes nothing: point the source "
            "at a revision that has the correction."
        )
        for pin in pins
    ]


def what_goes(items: Iterable[Declared], plan: Plan, verb: str = "deletes") -> str:
    """A sentence on the data that goes with these objects, after a space. Empty if none does."""
    found = with_descendants(items, plan.base)
    data = [each.id.label for each in found if plan.holds_data(each)]
    # Uninstalling a chart may delete its volumes.
    data += [each.id.label for each in found if each.key.kind == HELM_RELEASE]
    labels = list(dict.fromkeys(data))
    them = "it" if len(labels) == 1 else "them"
    return f" That {verb} {listing(labels, _NAMED)}, and any data in {them}." if labels else ""


def applied_by(case: Case, plan: Plan) -> list[Declared]:
    """All that the case's culprits hold."""
    owners = (plan.base.owners.get(each.culprit) for each in case.reasons)
    return [item for owner in owners if owner for item in owner.objects.values()]


def of_failure(failure: Failure, case: Case, plan: Plan) -> list[Step]:
    """The steps that mend a build or an apply."""
    where, held = in_files(case), applied_by(case, plan)
    if failure.code == "path-not-found":
        return _without_path(plan, where, what_goes(held, plan))
    if failure.code == "empty-build":
        return [
            Step("Leave an object in its build."),
            Step(f"Or remove the Kustomization itself.{what_goes(held, plan)}"),
        ]
    if failure.code == "missing-file":
        # With nothing gone from Git, the entry may be a misspelling of any file.
        loss = what_goes(case.objects or held, plan, "deletes" if case.objects else "may delete")
        if not loss:
            return [Step(f"Remove the entry that lists it{where}, or put it back.")]
        return [
            Step(f"Put it back, or correct the entry{where}."),
            Step(f"Only if it is meant to go, drop the entry.{loss}"),
        ]
    text = _repair(failure, case, plan, held).format(where=where)
    # The objects of a file that does not parse wait too, but come back once it is corrected.
    is_unreadable = failure.code in ("not-an-object", "parse-error")
    return [
        Step(text + ("" if is_unreadable else what_goes(case.objects, plan, "lets Flux delete")))
    ]


def _repair(failure: Failure, case: Case, plan: Plan, held: list[Declared]) -> str:
    if failure.code == "not-an-object":
        path = failure.place.path if failure.place else None
        was_a_manifest = any(item.place and item.place.path == path for item in held)
        if was_a_manifest or what_goes(case.objects, plan):
            return "Correct its `apiVersion`, `kind` and `metadata.name`{where}."
        return "Take it out of the build: move it, or list only manifests in a kustomization file."
    if failure.code == "no-namespace":
        # `targetNamespace` would move every other object too.
        if case.reason.culprit.kind == RESOURCE_SET or what_goes(held, plan):
            return "Set `metadata.namespace`{where}."
        return "Set `metadata.namespace`{where}, or `targetNamespace` on the Kustomization."
    return _REPAIRS.get(failure.code, "Correct it{where}.")


def _without_path(plan: Plan, where: str, loss: str) -> list[Step]:
    if plan.base.root.owner_kind is OwnerKind.FLUX1:
        return [
            Step(f"Put the directory back, or mend the path{where}."),
            Step(f"To delete all that was there, leave a `.gitkeep` in it.{loss}"),
        ]
    keep = ", or leave a `.gitkeep` in the directory" * prunes_an_empty_path(plan.base.flux)
    return [
        Step(f"Put the directory back, or correct its `path`{where}."),
        Step(f"To delete all that it applied, remove the Kustomization too{keep}.{loss}"),
    ]
