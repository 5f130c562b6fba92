"""A remedy's stages as records: their edits, their patches, and how to see that each is applied."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from prunelint.analysis.remedy.patches import patch_of
from prunelint.analysis.remedy.placing import Want
from prunelint.analysis.remedy.search import Remedy
from prunelint.analysis.remedy.stages import Stage
from prunelint.analysis.remedy.trials import Trials
from prunelint.analysis.remedy.wording import stage_in_words
from prunelint.findings.advice.steps import Command, flux, kubectl
from prunelint.model.kinds import OwnerKind
from prunelint.model.objects import Key
from prunelint.plan.records import Fate, Plan
from prunelint.records.check import StageRecord
from prunelint.words import listing

_BEFORE_THE_CHANGE = ("prepare", "withdraw")
_APPLIED = "must show the merged commit, and Ready:"


def stage_records(remedy: Remedy, trials: Trials, whole: bool) -> tuple[StageRecord, ...]:
    """The stages. Unless `whole`, only those before the change have a patch."""
    records = []
    for stage in remedy.stages:
        has_patch = whole or stage.name in _BEFORE_THE_CHANGE
        patch, withheld = patch_of(stage, trials) if has_patch else ("", ())
        edits, checks = tuple(stage_in_words(stage)), tuple(_checks(stage, trials))
        records.append(StageRecord(stage.name, edits, patch, withheld, checks))
    return tuple(records)


def _checks(stage: Stage, trials: Trials) -> Iterator[str]:
    """Steps whose commands show that Flux has applied a stage, in every cluster that it changes."""
    steps: dict[str, dict[str, None]] = {}
    clusters: dict[str, dict[str, None]] = {}
    wants = [want for each in stage.placed for want in each.wants]
    for name, plan in stage.plans.items():
        context = trials.scope.project.context(name)
        for prose, command in _commands(stage, plan, [e for e in wants if e.cluster == name]):
            steps.setdefault(prose, {})[command.text(context).replace("\n", "\\n")] = None
            clusters.setdefault(prose, {}).update({name: None} if context else {})
    for prose, commands in steps.items():
        where = f"In {listing(list(clusters[prose]))}, this" if clusters[prose] else "This"
        yield "\n".join([f"{where} {prose}", *commands])


def _commands(stage: Stage, plan: Plan, wants: Sequence[Want]) -> Iterator[tuple[str, Command]]:
    keys = [want.setting.key for want in wants]
    owners = [
        *(each.key for key in keys for each in plan.head.owners_of.get(key, ())),
        *keys,
        *(key for each in stage.placed for key in each.through),
        *(key for each in plan.outcomes.values() for key in (each.owner, each.new_owner) if key),
    ]
    for key in dict.fromkeys(owners or _changed_owners(plan)):
        lineage = plan.head.lineage(plan.head.owners[key]) if key in plan.head.owners else ()
        owner = next((each for each in lineage if each.kind is OwnerKind.KUSTOMIZATION), None)
        if owner and not owner.spec.suspend:
            yield _APPLIED, flux("get", owner.key)
    for want in wants if stage.name == "prepare" else ():
        if want.setting.key in plan.head.objects and want.setting.field not in (
            (),
            ("apiVersion",),
        ):
            yield _field(want)
    gone: list[Key] = [
        key
        for key, each in plan.outcomes.items()
        if each.fate is Fate.DELETED and (key in plan.base.owners or key in keys or not each.via)
    ]
    for command in kubectl("get", gone, "--ignore-not-found"):
        yield "must print nothing:", command


def _changed_owners(plan: Plan) -> list[Key]:
    """The owners that apply other objects, or whose build is mended."""
    return [
        key
        for key, owner in plan.head.owners.items()
        if (was := plan.base.owners.get(key)) is None
        or was.objects.keys() != owner.objects.keys()
        or was.failure != owner.failure
    ]


def _field(want: Want) -> tuple[str, Command]:
    """The command that prints a setting's field on the live object, and what it must print."""
    setting = want.setting
    is_item = setting.field[-1] == "-" or isinstance(setting.field[-1], int)
    keys = setting.field[:-1] if is_item else setting.field
    path = "".join(
        f"[{key}]" if isinstance(key, int) else "." + key.replace(".", "\\.") for key in keys
    )
    value = str(setting.value).lower() if isinstance(setting.value, bool) else setting.value
    if setting.value is None:
        prose = "must print nothing:"
    else:
        prose = f"must {'include' if is_item else 'print'} `{value}`:"
    return prose, kubectl("get", [setting.key], "-o", f"jsonpath={{{path}}}")[0]
