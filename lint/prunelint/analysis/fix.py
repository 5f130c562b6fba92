"""`fix`: from a change to the stages that take it through safely, and their branches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from prunelint import limits
from prunelint.analysis.remedy.records import stage_records
from prunelint.analysis.remedy.search import Remedy, search
from prunelint.analysis.remedy.stages import Stage
from prunelint.analysis.remedy.subject import Subject
from prunelint.analysis.remedy.trials import BASE, HEAD, OverBudget, Trials
from prunelint.analysis.remedy.wording import side_effects, stage_in_words, unsolved_in_words
from prunelint.config import trailers
from prunelint.errors import InputError
from prunelint.findings.advice.goals import deletes_unseen
from prunelint.findings.advice.steps import Goal
from prunelint.findings.judging import object_records
from prunelint.findings.locating import Ends
from prunelint.git.writing import NewBranch, create_branches
from prunelint.model.disposable import release_contents
from prunelint.plan.leftovers import left_behind
from prunelint.plan.records import DESTROYED, Fate, Plan
from prunelint.records.check import Report
from prunelint.records.fix import BranchRecord, FixReport
from prunelint.words import listing

_SUBJECTS = {
    "prepare": "Prepare Flux for",
    "withdraw": "Remove what must go before",
    "finish": "Take the guards off after",
}
_TOO_MUCH = "The search reached its limit. Split the change, or choose a cluster with `--cluster`"


def fix(subject: Subject, checked: Report, goal: Goal | None, branch: str | None) -> FixReport:
    """The way through for a change that has been checked. With `branch`, it makes the branches."""
    trials = Trials(subject, limits.FIX_PLANS_PER_CLUSTER, limits.FIX_EDITS)
    plans = trials.plans(BASE, HEAD).values()
    states = [state for plan in plans for state in (plan.base, plan.head)]
    return subject.scope.project.repositories.shown(_report(trials, checked, goal, branch), states)


def _report(trials: Trials, checked: Report, goal: Goal | None, branch: str | None) -> FixReport:
    report = FixReport(
        checked.compared, checked.base, checked.head, goal, (), (), checked.clusters, (), (), ()
    )
    if others := trials.unselected_with_removals():
        notice = (
            f"The change also removes objects from {listing(others, 8)}, which `--cluster` leaves "
            "out. Nothing is prepared there, so no data is kept."
        )
        checked = checked._replace(notices=(notice, *checked.notices))
    try:
        remedy = search(trials, goal)
    except OverBudget:
        return report._replace(unsolved=(_TOO_MUCH,), notices=checked.notices)
    if remedy.unsolved:
        return report._replace(unsolved=tuple(unsolved_in_words(remedy)), notices=checked.notices)
    ends = Ends(trials.snapshot(BASE), trials.snapshot(HEAD))
    plans = _at_the_end(remedy, trials)
    report = report._replace(
        objects=tuple(e for name, plan in plans.items() for e in object_records(plan, name, ends)),
        notices=tuple(dict.fromkeys([*_remarks(remedy, plans, trials), *checked.notices])),
    )
    if not remedy.edits_something:
        return report
    return report._replace(
        stages=stage_records(remedy, trials, whole=True),
        branches=_branches(remedy.stages, trials, branch) if branch is not None else (),
    )


def _at_the_end(remedy: Remedy, trials: Trials) -> dict[str, Plan]:
    """Each cluster's plan, with the last outcome that any stage gives each object."""
    found = {}
    for name, plan in trials.plans(BASE, HEAD).items():
        outcomes = {
            # The object of the base has its place in a file that the user has.
            key: each._replace(object=plan.base.objects.get(key, each.object))
            for stage in remedy.stages
            if name in stage.plans
            for key, each in stage.plans[name].outcomes.items()
        }
        found[name] = plan._replace(outcomes=outcomes)
    return found


def _remarks(remedy: Remedy, plans: dict[str, Plan], trials: Trials) -> Iterator[str]:
    """What to know before following the stages: what is lost, kept or still warned of."""
    lost: dict[str, None] = {}
    kept: dict[str, None] = {}
    for name, plan in plans.items():
        for key, each in plan.outcomes.items():
            left = left_behind(each.object, each.fate, each.reason, plan)
            holds = left.holds_data or left.release_contents
            if left.release and each.fate in DESTROYED and not remedy.goals[name].asked_for(key):
                holds = holds and release_contents(each.object, by_policy=False)
            if holds and each.fate in DESTROYED:
                lost[key.id.label] = None
            elif holds and each.fate is Fate.ORPHANED and not remedy.goals[name].asked_for(key):
                kept[key.id.label] = None
    if lost:
        names = listing(list(lost), 20)
        yield f"This deletes {names}, and any data in {_them(lost)} is lost for good."
    staged = (plan for stage in remedy.stages for plan in stage.plans.values())
    unseen = {e.reason.culprit.id.label for p in staged for e in p.cases if deletes_unseen(e, p)}
    if unseen:
        names = listing(sorted(unseen))
        yield f"This deletes objects of {names} that were not built, and any data in them."
    if kept:
        yield (
            f"This keeps {listing(list(kept), 8)}, for the data or CRDs that may be in "
            f"{_them(kept)}. `--goal delete` deletes {_them(kept)} too."
        )
    for number, stage in enumerate(remedy.stages, 1):
        yield from side_effects(stage.placed if stage.name == "prepare" else (), remedy.backlogs)
        warnings: dict[str, dict[str, None]] = {}
        for found in (e for name, plan in stage.plans.items() for e in trials.judged(plan, name)):
            if found.severity == "warning" and found.allowed is None:
                warnings.setdefault(found.rule, {})[found.finding.message] = None
        where = f"stage {number}" if remedy.edits_something else "the change"
        for rule, (first, *others) in warnings.items():
            more = f", and {len(others)} more of that rule" * bool(others)
            yield f"`check` gives {where} the warning `{rule}`{more}: {first}."


def _them(labels: dict[str, None]) -> str:
    return "it" if len(labels) == 1 else "them"


def _branches(stages: Sequence[Stage], trials: Trials, name: str) -> tuple[BranchRecord, ...]:
    comparison = trials.scope.comparison
    if comparison.base.commit is None:
        raise InputError("There is no commit to start a branch from.", "Leave out `--branch`.")
    wanted = [_branch(f"{name}-{n}", stage, trials) for n, stage in enumerate(stages, 1)]
    made = create_branches(trials.scope.project.repository, comparison.base.commit, wanted)
    return tuple(BranchRecord(*each) for each in made)


def _branch(name: str, stage: Stage, trials: Trials) -> NewBranch:
    comparison = trials.scope.comparison
    # The head's own commit also has what a snapshot leaves out, such as modes and links.
    start = comparison.head.commit if stage.name == "change" and not comparison.unmerged else None
    before, after = trials.snapshot(HEAD if start else stage.before), trials.snapshot(stage.after)
    contents = {}
    for path in before.differences(after):
        if path in after.files and not after.blob(path):
            raise InputError(
                f"{path} is a link or a submodule, which `fix` takes only from a commit.",
                "Commit the change on top of its base, and run `fix` on that range.",
            )
        contents[path] = after.read(after.files[path]) if path in after.files else None
    return NewBranch(name, _message(stage, comparison.messages), contents, start)


def _message(stage: Stage, messages: Sequence[str]) -> str:
    """A stage's commit message. The change keeps its own, and so its allowances."""
    edits = "\n".join(f"- {each[0].upper()}{each[1:]}." for each in stage_in_words(stage))
    own = [each.strip() for each in reversed(messages) if each.strip()]
    if stage.name == "change":
        return "\n\n".join(filter(None, [*(own or ["Make the change"]), edits]))
    title = own[0].partition("\n")[0] if own else ""
    subject = f'{_SUBJECTS[stage.name]} "{title}"' if title else f"{_SUBJECTS[stage.name]} a change"
    lines = (line for each in own for line in each.split("\n") if stage.name == "withdraw")
    allowances = "\n".join(filter(trailers.from_message, lines))
    return "\n\n".join(filter(None, [subject, edits, allowances]))
