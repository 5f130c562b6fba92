"""What is still wrong with some stages, and the cures to try for it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from prunelint.analysis.remedy.corrections import Correction, corrections
from prunelint.analysis.remedy.stages import Stage
from prunelint.analysis.remedy.trials import Trials
from prunelint.findings.advice import switches
from prunelint.findings.advice.cures import TEARDOWN, Choice, Cure, Cures
from prunelint.findings.advice.goals import Goals, deletes_unseen, is_met
from prunelint.findings.judging import Judgement
from prunelint.manifests.fields import text
from prunelint.model.kinds import spec_of
from prunelint.model.objects import Key
from prunelint.plan import obstacles
from prunelint.plan.records import MOVES, Cause, Change, Fate, Outcome, Plan

_WORTH_CURING = (*MOVES, *TEARDOWN, Cause.RELEASE_RENAMED, Cause.UNDELETABLE_NAMESPACE)
_CURABLE_STAGES = ("withdraw", "change")


class Problem(NamedTuple):
    """An error, a fate other than the goal's, or a warning that an edit may spare the user."""

    cluster: str
    keys: Sequence[Key]
    cause: Cause | None
    about: Judgement | Outcome | str
    choices: Sequence[Choice] = ()
    corrections: Sequence[Correction] = ()
    is_optional: bool = False


def problems(stage: Stage, trials: Trials, goals: Mapping[str, Goals]) -> Iterator[Problem]:
    """The problems of one stage."""
    for name, plan in stage.plans.items():
        cures = Cures(plan, goals[name])
        found = [
            *_of_findings(stage, name, plan, trials, cures),
            *_of_unseen(name, plan, goals[name], cures),
            *_of_fates(stage, name, plan, goals[name], cures),
        ]
        if stage.name in _CURABLE_STAGES:
            yield from found
        else:
            yield from (each._replace(choices=(), corrections=()) for each in found)
        if stage.name == "prepare":
            yield from _undelivered(stage, name, plan)


def _of_findings(
    stage: Stage, name: str, plan: Plan, trials: Trials, cures: Cures
) -> Iterator[Problem]:
    for each in trials.judged(plan, name):
        case, is_error = each.case, each.severity == "error"
        is_worth_it = each.severity == "warning" and case.reason.cause in _WORTH_CURING
        for reason in case.reasons if each.allowed is None and (is_error or is_worth_it) else ():
            choices = list(cures.of_case(case._replace(reason=reason)))
            edits = list(corrections(reason, plan, trials, stage.after))
            if stage.name == "withdraw" and reason.cause is Cause.DEPENDENCY_REMOVED:
                choices = [cures.withdrawing([reason.culprit])]
            yield Problem(name, each.keys, reason.cause, each, choices, edits, not is_error)


def _of_unseen(name: str, plan: Plan, goals: Goals, cures: Cures) -> Iterator[Problem]:
    for case in plan.cases:
        key = case.reason.culprit
        if deletes_unseen(case, plan) and _keeps_unseen(key, plan, goals):
            why = f"{key.id.label} deletes objects that were not built, and no switch keeps them"
            yield Problem(name, [key], case.reason.cause, why, list(cures.of_case(case)))


def _keeps_unseen(owner: Key, plan: Plan, goals: Goals) -> bool:
    """Whether an owner's unbuilt objects are to stay: if asked, or if their Namespace is kept."""
    if asked := goals.asked_for(owner):
        return asked == "keep"
    name = text(spec_of(plan.base.objects[owner]), "targetNamespace") or owner.id.namespace
    return any(
        (key.id.group, key.id.kind, key.id.name) == ("", "Namespace", name)
        and goals.of(each) == "keep"
        for key, each in plan.outcomes.items()
    )


def _of_fates(stage: Stage, name: str, plan: Plan, goals: Goals, cures: Cures) -> Iterator[Problem]:
    withdrawn = {w.setting.key for e in stage.placed for w in e.wants if w.role == "withdraw"}
    for key in plan.outcomes:
        for outcome in plan.possible(key):
            goal = "delete" if key in withdrawn else goals.of(outcome)
            if is_met(goal, outcome):
                continue
            choices: Iterable[Choice] = [cures.of_reason(outcome.reason, [outcome.object])]
            if goal == "keep" and outcome.fate is not Fate.BLOCKED:
                choices = cures.to_keep(outcome)
            yield Problem(name, [key], outcome.cause, outcome, list(choices))


def _undelivered(stage: Stage, name: str, plan: Plan) -> Iterator[Problem]:
    """A problem for each setting that Flux would not apply, since its owner does not reconcile."""
    state = plan.head
    stopped = obstacles.find(Change(state, state))
    root = plan.base.root_owner.spec
    stuck = obstacles.find(Change(plan.base, plan.base)).get(root.key)
    if stuck and stuck.cause is Cause.OWNER_SUSPENDED:
        why = (
            f"{stuck.culprit.id.label} is suspended, so Flux cannot even apply its resume from Git"
        )
        wanted = [w.setting.key for each in stage.placed for w in each.wants if w.cluster == name]
        yield Problem(name, wanted, stuck.cause, why)
        return
    for placed in stage.placed:
        keys = [want.setting.key for want in placed.wants if want.cluster == name]
        for key in (*keys, *placed.through) if keys else ():
            for owner in state.owners_of.get(key, ()):
                if (reason := stopped.get(owner.key)) is None or not reason.certain:
                    continue
                culprit = state.objects.get(reason.culprit)
                can_resume = reason.cause is Cause.OWNER_SUSPENDED and culprit
                choices = (
                    [[Cure("repair", switches.resuming(culprit))]] if culprit and can_resume else []
                )
                why = (
                    f"{owner.key.id.label} does not reconcile at the base ({reason.cause.value}), "
                    f"so it would not apply an edit of {key.id.label}"
                )
                yield Problem(name, keys, reason.cause, why, choices)
