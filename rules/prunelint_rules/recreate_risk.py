"""Reports objects and Helm releases that a move or rename may delete and create again."""

from __future__ import annotations

from collections.abc import Iterator

from prunelint.findings.advice.phrases import first, is_single, subject, them
from prunelint.findings.advice.steps import Step, allow, in_file
from prunelint.findings.rule import Finding, rule
from prunelint.model import versions
from prunelint.model.helm_release import HelmRelease
from prunelint.model.objects import HELM_RELEASE, PRUNE_MARKER
from prunelint.plan.controllers import controller_of
from prunelint.plan.immutable import FORCE_MARKER
from prunelint.plan.kustomize_controller import orphaning_switch
from prunelint.plan.records import MOVES, Case, Cause, Fate, Plan
from prunelint.words import count, listing

_RELEASES = (Cause.RELEASE_RENAMED, Cause.RELEASE_CHANGED, Cause.CHART_CHANGED)
_FORCE = (Cause.RECREATED_BY_FORCE, Cause.FORCE_TURNED_ON)
_NO_MOVE = "A release cannot change namespace, nor can a volume: copy the data to the new one."
_UNINSTALL = "The chart's volumes, and CRDs among its templates, go with the uninstall."


@rule("recreate-risk", "warning", *MOVES, *_RELEASES, *_FORCE, Cause.OWNING_OBJECT_DELETED)
def check(case: Case, plan: Plan) -> Iterator[Finding]:
    if case.reason.cause in _FORCE:
        yield _forced(case, plan)
    elif case.reason.cause is Cause.MOVED_WITH_HELM:
        yield _with_helm(case, plan)
    elif case.reason.cause is Cause.OWNING_OBJECT_DELETED:
        yield _owned(case)
    elif case.reason.cause in MOVES:
        yield _move(case, plan)
    else:
        yield _with_data(_release(case, plan), case, plan)


def _with_data(finding: Finding, case: Case, plan: Plan) -> Finding:
    """The finding, as an error if objects that hold data are among those deleted."""
    if at_stake := [item.id.label for item in case.objects if plan.holds_data(item)]:
        detail = f"{finding.detail} All that is in {listing(at_stake)} would be lost."
        return finding._replace(detail=detail, severity="error")
    return finding


def _with_helm(case: Case, plan: Plan) -> Finding:
    reason, owner = case.reason, plan.base.owners[case.reason.culprit]
    assert reason.other
    guard = controller_of(owner).guard(plan.base.flux)
    if owner.key.kind == HELM_RELEASE:
        detail = "Helm deletes what leaves a release, whoever has applied it since."
        how = f" through the chart's values or a post-renderer{in_file(reason.at)}"
    else:
        detail = "Helm adopts an object without taking off its old owner's labels."
        how = in_file(case.objects[0].place)
    if reason.other.kind == HELM_RELEASE:
        detail += " If the new release comes first, only its next upgrade creates it again."
    verb = "is" if is_single(case) else "are"
    what = case.objects[0].id.label if is_single(case) else count(len(case.objects), "object")
    finding = Finding(
        f"{what} {verb} deleted by {owner.key.id.label}, on moving to {reason.other.id.label}",
        detail,
        [
            Step(
                first(f"Give {them(case)} the annotation `{guard}`{how}", "the move"), goal="keep"
            ),
            allow(),
        ],
    )
    return _with_data(finding, case, plan)


def _forced(case: Case, plan: Plan) -> Finding:
    reason, holders = case.reason, [item for item in case.objects if plan.holds_data(item)]
    whatever = "Flux then deletes the object and creates it again, whatever its prune marker says."
    if reason.cause is Cause.FORCE_TURNED_ON:
        narrow = f"Give only the objects that need it the annotation `{FORCE_MARKER}: enabled`."
        return Finding(
            f"`force` is turned on over {listing([item.id.label for item in holders])}",
            f"A later change of an immutable field would destroy data. {whatever}",
            [Step(f"Leave `force` off{in_file(reason.at)}. {narrow}")],
        )
    leave = f"To avoid it, leave `{reason.note}` as it was{in_file(reason.at)}."
    copy = " To change it, add an object with another name and copy the data."
    return Finding(
        f"{subject(case, 'is', 'are')} deleted and created again, because its immutable "
        f"`{reason.note}` changes under `force`",
        " ".join([whatever.replace("then ", ""), *map(plan.head.data_lost_with, holders)]),
        [Step(leave + copy * bool(holders)), allow()],
        "error" if holders else None,
    )


def _owned(case: Case) -> Finding:
    owner = case.reason.culprit.id.label
    return Finding(
        f"{subject(case, 'may be', 'may be')} deleted with {owner}, then created again",
        f"Kubernetes deletes what {owner} owns, whatever Flux's markers say. It is missing "
        "until Flux next applies it.",
        [Step("Reconcile its Kustomization after merging, to shorten the gap."), allow()],
    )


def _move(case: Case, plan: Plan) -> Finding:
    reason, owner = case.reason, plan.base.owners[case.reason.culprit].spec
    name, at_stake = owner.key.id.label, [item.id for item in case.objects if plan.holds_data(item)]
    returns = all(plan.outcomes[item.key].fate is not Fate.DELETED for item in case.objects)
    then = "then created again" if returns else "and not created again"
    recreated = f"{subject(case, 'may be', 'may be')} deleted, {then}"
    if reason.cause is Cause.OWNER_REPLACED:
        message = f"{recreated}, because {name if case.objects else 'it'} is replaced"
        race = "Its finalizer races with the new owner."
        field, value = orphaning_switch(owner, plan.base.flux)
        fix = first(f"Set `{field}: {value}` on {name}{in_file(owner.at(field))}", "this change")
        fix += " The new owner can do without it."
    elif reason.cause is Cause.DECLARED_TWICE:
        message = f"{recreated}, because {name} drops what another owner still declares"
        race = "Whichever applied it last owns it, and may delete it."
        shared = [item.key for item in case.objects if len(plan.base.owners_of[item.key]) > 1]
        copies = (each.objects[key].place for key in shared for each in plan.base.owners_of[key])
        files = listing(sorted({place.path for place in copies if place}), 8)
        fix = first(f"Add the annotation `{PRUNE_MARKER}: disabled` in {files}", "this change")
    elif reason.cause is Cause.FORMER_PATH_EMPTIED:
        message = f"{recreated}, because the old path of {name} is emptied as it changes"
        race = "It may build its old path once more, and prune what has left that."
        copy = f"Copy the files and change `path`{in_file(reason.at)}, keeping the old files"
        fix = first(copy, "their removal")
    elif reason.cause is Cause.FORMER_INPUTS_APPLIED:
        inputs = f"`{reason.note}`" if reason.note else "variables"
        message = f"{recreated}, because {name} may build the new files with its old {inputs}"
        race = (
            "It reads its spec and variables from the cluster, and may start before they are "
            "updated. It then prunes what that build lacks."
        )
        if owner.kind.is_of_the_operator:
            message = f"{recreated}, because {name} may render its new spec with its old inputs"
            race = (
                "The operator may start before its providers are updated, and prunes what that "
                "build lacks."
            )
        fix = first(f"Set `prune: false` on {name}{in_file(owner.at('prune'))}", "this change")
        fix += " Then turn prune on again."
    elif reason.cause is Cause.API_GROUP_CHANGED:
        message = f"{recreated}, on moving to another API group"
        race = "Both groups serve one stored object, so pruning the old id deletes the new."
        marker = f"Add the annotation `{PRUNE_MARKER}: disabled`{in_file(reason.at)}"
        fix = first(marker, "this change with the annotation kept")
    else:
        message = f"{recreated}, on leaving {name}"
        race = "The old owner's prune races with the new owner's apply."
        fix = first(f"Set `prune: false` on {name}{in_file(reason.at)}", "the move alone")
        fix += " Then turn prune on again."
    if owner.kind.is_of_the_operator:
        fix = _for_the_operator(case, plan)
    if not returns:
        race += " What would create it again is deleted, suspended or failing."
    if at_stake:
        race += f" All that is in {listing([each.label for each in at_stake])} would be lost."
    elif any(item.key.kind == HELM_RELEASE for item in case.objects):
        race += " A HelmRelease is uninstalled meanwhile, with its chart's volumes."
    return Finding(message, race, [Step(fix, goal="keep"), allow()], "error" if at_stake else None)


def _for_the_operator(case: Case, plan: Plan) -> str:
    """The fix where a ResourceSet deletes the objects. It has no `prune` to turn off."""
    owner = plan.base.owners[case.reason.culprit]
    where = f"{owner.key.id.label}{in_file(owner.spec.at())}"
    if case.reason.cause is Cause.OWNER_REPLACED:
        pause = first(f"Add the annotation `{owner.spec.suspension}` to {where}", "this change")
        return f"{pause} The new owner must not have it."
    guard = controller_of(owner).guard(plan.base.flux)
    return first(f"Add the annotation `{guard}` to their templates in {where}", "this change")


def _leaves_its_namespace(before: HelmRelease, after: HelmRelease, plan: Plan) -> bool:
    """Whether handing the release over would undo a move, or keep it in a deleted Namespace."""
    is_deleted = any(each.fate is Fate.DELETED for each in plan.possible(before.storage))
    return is_deleted or before.release.target_namespace != after.release.target_namespace


def _release(case: Case, plan: Plan) -> Finding:
    reason, before = case.reason, plan.base.helm_releases[case.reason.culprit]
    name, (_, release, target, storage) = before.key.id.label, before.release
    is_uninstalled = f"Helm release {release} {'is' if reason.certain else 'may be'} uninstalled"
    keep = "To keep what matters, first give it `helm.sh/resource-policy: keep` through the chart."
    if reason.other:
        message = f"{is_uninstalled}, because {name} becomes {reason.other.id.qualified_name}"
        suspend = f"To hand the release over: set `suspend: true`{in_file(before.declared.place)}"
        same = (
            f"`releaseName: {release}`, `targetNamespace: {target}`, `storageNamespace: {storage}`"
        )
        fix = first(suspend, f"the new HelmRelease, not suspended and with {same}")
        if _leaves_its_namespace(before, plan.head.helm_releases[reason.other], plan):
            fix = f"{_NO_MOVE} {keep}"
        else:
            return Finding(message, _UNINSTALL, [Step(fix, goal="keep"), allow()])
    elif reason.cause is Cause.RELEASE_CHANGED:
        message = f"{is_uninstalled} and installed anew, because its `{reason.note}` changes"
        fix = f"To avoid it, leave `{reason.note}` as it was{in_file(reason.at)}. {keep}"
        if reason.note == "targetNamespace":
            fix = f"{fix} {_NO_MOVE}"
    else:
        message = (
            f"{is_uninstalled} and installed anew, because its chart changes from {reason.note}"
        )
        in_place = (
            "To upgrade in place: set `upgrade.chartNameChangeStrategy: "
            f"InPlaceUpdate`{in_file(reason.at)}."
        )
        fix = in_place if plan.base.flux.has(versions.CHART_CHANGE_STRATEGY) else keep
    return Finding(message, _UNINSTALL, [Step(fix), allow()])
