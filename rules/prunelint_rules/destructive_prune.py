"""Reports deletions of data, of objects still in Git, of guarded objects, or of Flux itself."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from prunelint.findings.advice.phrases import first, is_single, keys, subject, them, verbs
from prunelint.findings.advice.steps import Step, allow, in_file, show_contents
from prunelint.findings.rule import Finding, rule
from prunelint.model import versions
from prunelint.model.holders import holder_of, owned_by
from prunelint.model.kinds import OwnerKind
from prunelint.model.objects import (
    PRUNE_MARKER,
    VOLUMES,
    Declared,
)
from prunelint.model.release_objects import POLICY, STATEFUL_SET
from prunelint.plan import markers, renames
from prunelint.plan.controllers import controller_of
from prunelint.plan.records import Case, Cause, Plan
from prunelint.words import listing

# For each kind of `Omission`: what happened in a file, and how to undo it.
_OMISSIONS = {
    "new-file": (
        "the new {} does not list everything",
        "List all that should stay in {}: with it, Flux no longer scans the folder.",
    ),
    "unread-entry": (
        "an entry in {} is no longer read",
        "Check the spelling and indentation of `resources` in {}, and that it is there only once.",
    ),
    "ignore-rule": ("an ignore rule in {} hides files from Flux", "Narrow the ignore rule in {}."),
}
_TO_REMOVE = "To delete: remove the manifests from Git."
_TO_RETIRE = "To retire Flux and keep the workloads, use `flux uninstall` instead."
_TO_MIGRATE = first(
    "To hand Flux over to the operator: add the FluxInstance and keep the old files",
    "their removal",
)


@rule(
    "destructive-prune",
    "warning",
    Cause.DATA_DELETED,
    Cause.DECLARED_DELETED,
    Cause.FLUX_DELETED,
    Cause.GUARD_TOO_LATE,
    Cause.GUARD_INEFFECTIVE,
    Cause.RELEASE_GUARD_IGNORED,
    Cause.NAMESPACE_RENAMED,
)
def check(case: Case, plan: Plan) -> Iterator[Finding]:
    reason, culprit = case.reason, case.reason.culprit.id.label
    holders = [item for item in case.objects if plan.holds_data(item)]
    look = show_contents(keys(holders))
    if reason.cause is Cause.FLUX_DELETED:
        removed = plan.outcomes[reason.culprit].object
        where, renaming = in_file(removed.place), _renaming(removed)
        is_flux1 = plan.base.root_owner.kind is OwnerKind.FLUX1
        yield Finding(
            f"Flux prunes itself: {culprit} {verbs(case, 'is', 'are')[0]} deleted",
            "All else that Flux v1 applied stays in the cluster, and no longer follows from Git."
            if is_flux1
            else "Flux needs it to run. Depending on what goes first, the cluster loses all that "
            "Flux applied, or is left with finalizers that nothing will ever clear."
            + f" {renaming}"
            * bool(renaming),
            [
                Step(f"Keep it in the build: it is declared{where}."),
                _keep(plan, [removed])
                if renaming
                else Step(_TO_MIGRATE if _migrates(plan) else _TO_RETIRE),
                allow(),
            ],
            severity="error",
        )
    elif reason.cause is Cause.DECLARED_DELETED:
        yield _still_declared(case, plan, look)
    elif reason.cause is Cause.GUARD_TOO_LATE:
        yield _too_late(case, look)
    elif reason.cause is Cause.GUARD_INEFFECTIVE:
        yield _ineffective(case, plan, look)
    elif reason.cause is Cause.RELEASE_GUARD_IGNORED:
        yield _ignored_by_helm(case)
    elif reason.cause is Cause.NAMESPACE_RENAMED:
        yield _renamed(case, plan)
    else:
        yield _data(case, plan, look)


def _data(case: Case, plan: Plan, look: list[Step]) -> Finding:
    reason, holders = case.reason, list(case.objects)
    one, many = verbs(case, "is deleted", "are deleted")
    deleted = f"{listing([item.id.label for item in holders])} {one if is_single(case) else many}"
    if reason.note:
        why, undo = _OMISSIONS[reason.note]
        where = reason.at.path if reason.at else "the build"
        return Finding(
            f"{deleted}, although nobody removed {them(case)}: {why.format(where)}",
            _at_stake(holders, plan),
            [Step(undo.format(where)), *look, Step(_TO_REMOVE), allow()],
            severity="error",
        )
    return Finding(
        f"{deleted}, with all that {'it holds' if is_single(case) else 'they hold'}",
        _at_stake(holders, plan),
        [*_undo_move(holders, plan), _keep(plan, holders), *_keep_data(holders), *look],
    )


def _at_stake(holders: list[Declared], plan: Plan) -> str:
    """The evidence for each kind, and what makes a name other than the one in the file."""
    evidence = list(dict.fromkeys(filter(None, map(plan.head.data_lost_with, holders))))[:3]
    if any(map(owned_by, holders)):
        evidence.append("That happens whatever Flux's markers say.")
    return " ".join([*evidence, *islice(filter(None, map(_renaming, holders)), 1)])


def _renaming(item: Declared) -> str:
    """Which setting gives a Namespace another name than its manifest does, if one does."""
    name, at = renames.written_name(item), item.at("metadata", "name")
    if not (name and at and at.keys and item.place and at.top != item.place.top):
        return ""
    return (
        f"{item.place.path} declares Namespace {name}, but `{at.keys[-1]}` in {at.path} "
        f"renames it to {item.id.name}."
    )


def _keep_data(holders: list[Declared]) -> list[Step]:
    """A step that sets the kind's own switch, if one switch spares the data of all."""
    switches = {row.to_keep if (row := holder_of(item)) else "" for item in holders}
    if len(switches) > 1 or not all(switches):
        return []
    return [Step(first(f"To keep only the data: set `{switches.pop()}`"))]


def _undo_move(holders: list[Declared], plan: Plan) -> Iterator[Step]:
    """A step for the first object with data that seems to be moved to another namespace."""
    for item in holders:
        if new := renames.in_another_namespace(item, plan):
            what = "A volume" if item.key.kind in VOLUMES else f"A {item.id.kind}"
            at = new.at("metadata", "namespace")
            field = f"`{at.keys[-1]}`" if at and at.keys else "its namespace"
            yield Step(
                f"{what} cannot change namespace: {new.id.label} is a new object, without the "
                f"data. Leave {field} as it was{in_file(at)}, or keep both and copy the data."
            )
            return


def _renamed(case: Case, plan: Plan) -> Finding:
    item, owner = case.objects[0], plan.head.owners[case.reason.culprit]
    guard = controller_of(owner).guard(plan.head.flux)
    return Finding(
        f"Namespace {renames.written_name(item)} is built as {item.id.label}, where Flux runs",
        f"{_renaming(item)} Once it is applied, removing it deletes Flux.".lstrip(),
        [
            Step("Declare it in a Kustomization that sets no namespace."),
            *([Step(f"Or add the annotation `{guard}`{in_file(item.place)}.")] if guard else []),
        ],
    )


def _ignored_by_helm(case: Case) -> Finding:
    reason = case.reason
    detail = (
        "That only spares what the chart's objects own, such as their pods."
        if reason.note.startswith("deletionPropagation")
        else "Helm does not read Flux's markers."
    )
    keep = "To keep an object: give it `helm.sh/resource-policy: keep` through the chart's values"
    return Finding(
        f"{subject(case, 'is', 'are')} uninstalled in spite of `{reason.note}`",
        f"{detail} The uninstall deletes the chart's objects, its claims among them.",
        [Step(first(keep + in_file(reason.at)))],
    )


def _migrates(plan: Plan) -> bool:
    return plan.head.installation.has_operator and not plan.base.installation.has_operator


def _still_declared(case: Case, plan: Plan, look: list[Step]) -> Finding:
    takers = [item for item in case.objects if _takes_others(item, plan)]
    taken = [item.id.label for item in case.objects if not _takes_others(item, plan)]
    takers = takers or [plan.base.objects[case.reason.culprit]]
    forms = verbs(case, "is deleted", "are deleted"), verbs(case, "takes", "take")
    one, many = (f"{goes}, and {takes}" for goes, takes in zip(*forms, strict=True))
    happens, to_delete = (
        (one, "To delete it: remove what it holds from Git too.")
        if len(takers) == 1
        else (many, "To delete them: remove what they hold from Git too.")
    )
    return Finding(
        f"{listing([item.id.label for item in takers], 2)} {happens} "
        f"{listing(taken) or 'objects'} that Git still declares",
        _at_stake(takers, plan),
        [_keep(plan, takers), *look, Step(to_delete), allow()],
        severity="error",
    )


def _takes_others(item: Declared, plan: Plan) -> bool:
    outcome = plan.outcomes.get(item.key)
    is_taken = outcome is None or (outcome.cascade and item.key in plan.head.objects)
    return not is_taken and owned_by(item) is not None


def _keep(plan: Plan, holders: list[Declared]) -> Step:
    files = listing(sorted({item.place.path for item in holders if item.place}))
    owners = [plan.base.owners_of[item.key][0] for item in holders]
    guard = controller_of(owners[0]).guard(plan.base.flux)
    what = "it" if len(holders) == 1 else "them"
    if owners[0].kind is OwnerKind.FLUX_INSTANCE:
        return Step(f"To keep {what}: leave the component in `components` in {files}.")
    if releases := {each.key for each in owners if each.kind is OwnerKind.HELM_RELEASE}:
        return _keep_in_a_chart(plan, holders, files, len(releases) == len({e.key for e in owners}))
    if len(guards := {controller_of(each).guard(plan.base.flux) for each in owners}) > 1:
        both = " and ".join(sorted(f"`{each}`" for each in guards))
        return Step(first(f"To keep {what}: add the annotations {both} in {files}"), goal="keep")
    if guard is None:
        return Step(f"To keep {what}: leave {files} in the build.")
    action = f"To keep {what}: add the annotation `{guard}` in {files or 'the manifest'}"
    # Flux would never apply the guard to an object that it skips.
    skips = {marker.name for item in holders if (marker := markers.skip(item, plan.base.flux))}
    in_place_of = f", in place of {listing([f'`{name}`' for name in sorted(skips)])}"
    return Step(first(action + in_place_of * bool(skips)), goal="keep")


def _keep_in_a_chart(plan: Plan, holders: list[Declared], files: str, is_all: bool) -> Step:
    """The step for objects of which some, or all, are a Helm release's."""
    owners = [plan.base.owners_of[item.key][0] for item in holders]
    guards = {
        "persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Retain}"
        if item.key in owner.inventory.release.claims or item.key.kind == STATEFUL_SET
        else controller_of(owner).guard(plan.base.flux)
        for item, owner in zip(holders, owners, strict=True)
    }
    what, named = "it" if len(holders) == 1 else "them", sorted(f"`{e}`" for e in guards if e)
    how = "through the chart's values or a post-renderer"
    how = how if is_all else f"(for a chart's objects, {how})"
    where = f" in {files}" if files else ""
    return Step(first(f"To keep {what}: set {' and '.join(named)} {how}{where}"), goal="keep")


def _too_late(case: Case, look: list[Step]) -> Finding:
    reason = case.reason
    return Finding(
        _in_spite(case),
        "It is set in the same range as the removal, and Flux fetches only the last commit.",
        [
            Step(
                first(f"To keep {them(case)}: set `{reason.note}`{in_file(reason.at)}"), goal="keep"
            ),
            *look,
        ],
    )


def _ineffective(case: Case, plan: Plan, look: list[Step]) -> Finding:
    """The finding for a marker that fails to prevent a deletion.

    Without data at stake it is only a note: the marker may have had another purpose.
    """
    where = in_file(case.reason.at)
    owner = plan.base.owners[plan.outcomes[case.objects[0].key].owner]
    if owner.kind.is_of_the_operator:
        guard = controller_of(owner).guard(plan.base.flux)
        detail = f"The Flux Operator deletes it, and honours only `{guard}`."
        action = f"add `{guard}`{where}"
    elif owner.kind is OwnerKind.HELM_RELEASE:
        detail = f"Helm deletes it, and honours only the annotation `{POLICY}: keep`, spelt so."
        action = f"give it that annotation through the chart's values or a post-renderer{where}"
    elif plan.base.flux.may_have(versions.PRUNE_MARKER):
        detail = (
            f"Only `{PRUNE_MARKER}: disabled`, spelt so, guards an object. A marker that makes "
            "Flux skip the apply never reaches the cluster."
        )
        action = f"replace it with `{PRUNE_MARKER}: disabled`{where}"
    else:
        detail, action = "Flux reads that marker from 0.8.0.", "upgrade Flux"
    fix = [Step(first(f"To keep {them(case)}: {action}"), goal="keep"), *look]
    return Finding(_in_spite(case), detail, fix, severity=None if look else "note")


def _in_spite(case: Case) -> str:
    return f"{subject(case, 'is', 'are')} deleted in spite of `{case.reason.note}`"
