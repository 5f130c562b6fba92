"""The data that a resume would delete, because it left Git during the suspension."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from prunelint import limits
from prunelint.analysis.planning import whole_plan
from prunelint.analysis.remedy.placing import Want
from prunelint.analysis.remedy.stages import Stage
from prunelint.analysis.remedy.trials import Trials
from prunelint.findings.advice.steps import Setting
from prunelint.flux.desired_state import desired_state
from prunelint.flux.roots.pairing import Pair
from prunelint.git.comparison import Comparison, Side
from prunelint.manifests.fields import dig
from prunelint.model.disposable import release_contents
from prunelint.model.kinds import PAUSE_ANNOTATION
from prunelint.model.objects import Declared, Key
from prunelint.model.state import State
from prunelint.plan.records import DESTROYED, Outcome, Plan
from prunelint.words import listing


class Backlog(NamedTuple):
    """A resume, with the objects that hold data and would go with it."""

    resume: Want
    lost: tuple[Key, ...]

    @property
    def words(self) -> str:
        names = listing([key.id.label for key in self.lost], 8)
        return (
            f"Resuming {self.resume.setting.key.id.label} would delete {names}, and any data "
            "there: that left Git during the suspension"
        )


def is_resume(setting: Setting) -> bool:
    return setting.value is None and setting.line.startswith(("suspend:", PAUSE_ANNOTATION))


def backlogs(stage: Stage, trials: Trials) -> Iterator[Backlog]:
    """What each resume of a stage would delete, as far as this repository's history shows."""
    for want in (want for each in stage.placed for want in each.wants):
        own = stage.plans.get(want.cluster) if is_resume(want.setting) else None
        if not (own and (start := _before_the_suspension(want.setting, own.base, trials))):
            continue
        since = Comparison(start, Side(None, trials.snapshot(stage.after)), "")
        plan = whole_plan(trials.scope.project, since, Pair(own.base.root, own.head.root))
        if plan and (lost := tuple(_lost(plan, want.setting.key))):
            yield Backlog(want, lost)


def _before_the_suspension(setting: Setting, base: State, trials: Trials) -> Side | None:
    """The last commit at which the object was not suspended."""
    project, tip = trials.scope.project, trials.scope.comparison.base.commit
    item = base.objects.get(setting.key)
    places = (item.place, item.at(*setting.field)) if item else ()
    paths = {place.path for place in places if place}
    if not (tip and paths):
        return None
    for commit in project.repository.history(tip, None, limits.SUSPENSION_COMMITS, False):
        if commit.parent and not paths.isdisjoint(commit.changed):
            older = desired_state(commit.before, project.cluster(base.root, commit.before))
            if (was := older.objects.get(setting.key)) is None:
                return None
            if _value(was, setting) != _value(item, setting):
                return Side(commit.parent, commit.before)
    return None


def _value(item: Declared | None, setting: Setting) -> object:
    return dig(item.resource.data, *setting.field) if item and item.resource else None


def _lost(plan: Plan, resumed: Key) -> Iterator[Key]:
    for key, each in plan.outcomes.items():
        is_valuable = plan.holds_data(each.object) or (
            key in plan.base.helm_releases and release_contents(each.object, by_policy=False)
        )
        owner = plan.base.owners.get(_first(each, plan).owner)
        is_waiting = owner and resumed in (owner.key, owner.spec.source)
        if each.fate in DESTROYED and is_valuable and is_waiting:
            yield key


def _first(outcome: Outcome, plan: Plan) -> Outcome:
    """The outcome that a cascade starts from."""
    seen: set[Key] = set()
    while outcome.via and outcome.via in plan.outcomes and outcome.via not in seen:
        seen.add(outcome.via)
        outcome = plan.outcomes[outcome.via]
    return outcome
