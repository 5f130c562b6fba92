"""Puts the edits that planning has proved into the advice of a check."""

from __future__ import annotations

from collections.abc import Sequence

from prunelint import limits
from prunelint.analysis.remedy.command import fix_command
from prunelint.analysis.remedy.placing import Placed
from prunelint.analysis.remedy.records import stage_records
from prunelint.analysis.remedy.search import Remedy, search
from prunelint.analysis.remedy.subject import Subject
from prunelint.analysis.remedy.trials import BASE, HEAD, OverBudget, Trials
from prunelint.analysis.remedy.wording import edits_in_words, side_effects
from prunelint.findings.advice.steps import Goal, Step
from prunelint.findings.judging import Judgement
from prunelint.model.objects import Key
from prunelint.records.check import RemedyRecord
from prunelint.words import listing


def with_remedy(
    subject: Subject, judgements: Sequence[Judgement]
) -> tuple[list[Judgement], RemedyRecord | None]:
    """The judgements with proved advice, and the remedy that `fix` would prepare, if it has one.

    Where the search finds nothing within its budget, a rule's own advice stands.
    """
    trials = Trials(subject, limits.CHECK_PLANS_PER_CLUSTER, limits.CHECK_EDITS)
    advised, record = list(judgements), None
    try:
        remedy = search(trials, None)
        if remedy.edits_something and not remedy.unsolved:
            record = RemedyRecord(
                fix_command(subject.scope), stage_records(remedy, trials, whole=False)
            )
        advised = [_advised(each, remedy, trials) for each in judgements]
        # Where all that a finding names is kept by default, its advice to delete needs a search.
        only: dict[str, set[Key]] = {}
        rest = [e for e in advised if _goal_of(e) == "delete" and not _deletes(e, remedy, trials)]
        for each in rest:
            only.setdefault(each.cluster, set()).update(_to_delete(each, trials))
        if only:
            remedy = search(trials, "delete", only)
            advised = [_advised(each, remedy, trials) for each in advised]
    except OverBudget:
        pass
    return advised, record


def _goal_of(judgement: Judgement) -> Goal | None:
    is_loud = judgement.allowed is None and judgement.severity != "note"
    return next((step.goal for step in judgement.finding.fix if step.goal and is_loud), None)


def _to_delete(judgement: Judgement, trials: Trials) -> list[Key]:
    """A finding's objects, without the data that only a Kustomization among them would take."""
    plan, keys = trials.plans(BASE, HEAD)[judgement.cluster], set(judgement.keys)
    outcomes = (plan.outcomes[key] for key in keys if key in plan.outcomes)
    taken = {each.key for each in outcomes if each.via in keys and plan.holds_data(each.object)}
    return [judgement.case.reason.culprit] * judgement.case.unnamed + list(keys - taken)


def _kept(judgement: Judgement, remedy: Remedy, trials: Trials) -> list[Key]:
    plan, goals = trials.plans(BASE, HEAD)[judgement.cluster], remedy.goals[judgement.cluster]
    return [
        key
        for key in judgement.keys
        if (goals.of(plan.outcomes[key]) == "keep" if key in plan.outcomes else False)
    ]


def _deletes(judgement: Judgement, remedy: Remedy, trials: Trials) -> bool:
    case, goals = judgement.case, remedy.goals[judgement.cluster]
    if case.unnamed and goals.of_unseen(case.reason.culprit) == "keep":
        return False
    return len(_kept(judgement, remedy, trials)) < len(judgement.keys)


def _advised(judgement: Judgement, remedy: Remedy, trials: Trials) -> Judgement:
    """The judgement, with one step of the remedy's edits in place of its steps with a goal."""
    goal = _goal_of(judgement)
    if goal is None or (goal == "delete" and not _deletes(judgement, remedy, trials)):
        return judgement
    mine = {(judgement.cluster, key) for key in judgement.keys}
    edits = {
        stage.name: [
            each
            for each in stage.placed
            if any(not mine.isdisjoint(remedy.purposes[want.id]) for want in each.wants)
        ]
        for stage in remedy.stages
    }
    touched = mine | {w.where for placed in edits.values() for e in placed for w in e.wants}
    problems = (each.problem for each in remedy.unsolved)
    left = [e.about for e in problems if any((e.cluster, key) in touched for key in e.keys)]
    errors = [each.finding.message for each in left if isinstance(each, Judgement)]
    if not any(edits.values()) or (left and not errors):
        return judgement
    steps = judgement.finding.fix
    last = max(index for index, step in enumerate(steps) if step.goal)
    purpose = steps[last].prose.partition(": ")[0] if steps[last].prose.startswith("To ") else ""
    if goal == "delete" and (kept := _kept(judgement, remedy, trials)):
        purpose = f"To keep {listing([key.id.label for key in kept])}, and delete the rest"
    prose = _prose(edits, remedy)
    prose += "".join(f" That still leaves an error: {e}." for e in errors[:1])
    proved = Step(f"{purpose}: {prose}" if purpose else prose[0].upper() + prose[1:])
    fix = [proved if at == last else e for at, e in enumerate(steps) if at == last or not e.goal]
    return judgement._replace(finding=judgement.finding._replace(fix=fix))


def _prose(edits: dict[str, list[Placed]], remedy: Remedy) -> str:
    words = {name: listing(edits_in_words(placed), 8) for name, placed in edits.items() if placed}
    merges = [
        f"{words[name]}, merge that alone, let Flux reconcile"
        for name in ("prepare", "withdraw")
        if name in words
    ]
    change = f"in this change {words['change']}" if "change" in words else "merge this change"
    if "finish" in words and "prepare" in words and "change" not in words:
        change += " with that edit kept"
    sentences = [", then ".join([*merges, change]) + "."]
    if undoing := listing(edits_in_words(edits.get("finish", ()), undone=True), 8):
        sentences.append(f"Once Flux has applied it, {undoing}.")
    return " ".join([*sentences, *side_effects(edits.get("prepare", ()), remedy.backlogs)])
