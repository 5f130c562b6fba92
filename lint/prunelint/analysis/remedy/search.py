"""The search: applies cures to the base and plans again, until nothing is wrong or none is left."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from prunelint.analysis.remedy.backlog import Backlog, backlogs
from prunelint.analysis.remedy.corrections import Correction
from prunelint.analysis.remedy.placing import Want, Where
from prunelint.analysis.remedy.problems import Problem, problems
from prunelint.analysis.remedy.stages import Stage, Unplaced, stages
from prunelint.analysis.remedy.trials import BASE, HEAD, OverBudget, Trials
from prunelint.edits.records import Refused
from prunelint.findings.advice.goals import Goals
from prunelint.findings.advice.steps import Goal
from prunelint.model.objects import Key

_MOST_ROUNDS = 24

_Id = tuple[object, ...]


class Unsolved(NamedTuple):
    """A problem that remains, and why its cure could not be made, if it has one."""

    problem: Problem
    refusal: str


class Remedy(NamedTuple):
    """The stages that a search ended with. They are a way through only if nothing is unsolved."""

    stages: Sequence[Stage]
    unsolved: Sequence[Unsolved]
    goals: Mapping[str, Goals]
    purposes: Mapping[_Id, Collection[Where]]
    """The objects for whose sake each setting is made, by the id of its want."""
    backlogs: Sequence[Backlog] = ()

    @property
    def edits_something(self) -> bool:
        return any(stage.after.contents for stage in self.stages)


class _Taken(NamedTuple):
    """A choice that is part of the remedy."""

    round: int
    wants: Sequence[Want]
    purposes: set[Where]
    is_optional: bool


def search(
    trials: Trials, goal: Goal | None, only: Mapping[str, Collection[Key]] | None = None
) -> Remedy:
    """The remedy for a goal, which is for the objects in `only`, or all. Raises OverBudget."""
    first = _Search(trials, goal, only, cures_warnings=True)
    remedy = first.run()
    if remedy.unsolved and first.has_optional_cures:
        return _Search(trials, goal, only, cures_warnings=False).run()
    return remedy


class _Search:
    def __init__(
        self,
        trials: Trials,
        goal: Goal | None,
        only: Mapping[str, Collection[Key]] | None,
        cures_warnings: bool,
    ) -> None:
        self._trials, self._cures_warnings = trials, cures_warnings
        self._goals = {
            name: Goals(
                plan, trials.judged(plan, name), goal, None if only is None else only.get(name, ())
            )
            for name, plan in trials.plans(BASE, HEAD).items()
        }
        self._taken: dict[tuple[_Id, ...], _Taken] = {}
        self._wants: dict[_Id, tuple[int, Want]] = {}
        self._corrections: dict[str, Correction] = {}
        self._closed: dict[_Id, str] = {}
        """Why each setting that was given up does not work."""

    @property
    def has_optional_cures(self) -> bool:
        return any(each.is_optional for each in self._taken.values())

    def run(self) -> Remedy:
        for number in range(_MOST_ROUNDS):
            try:
                found = stages(self._trials, self._rounds(), list(self._corrections.values()))
            except Unplaced as error:
                for want, why in error.refused:
                    self._close(want, why)
                continue
            except Refused as refusal:
                problem = Problem("", (), None, f"The change cannot be edited: {refusal}")
                return Remedy([], [Unsolved(problem, "")], self._goals, {})
            wrong = [each for stage in found for each in problems(stage, self._trials, self._goals)]
            new = {e.words: e for problem in wrong for e in problem.corrections}
            if new.keys() - self._corrections.keys():
                self._corrections |= new  # what else is wrong shows only in the corrected change
                continue
            # Errors and goals come first, so that the cure of a warning does not get in their way.
            wrong.sort(key=lambda each: each.is_optional)
            if not [each for each in wrong if self._cure(each, number)]:
                unsolved = [Unsolved(e, self._refusal(e)) for e in wrong if not e.is_optional]
                waiting = [each for stage in found for each in backlogs(stage, self._trials)]
                unsolved += self._unasked(waiting)
                return Remedy(found, unsolved, self._goals, self._purposes(), waiting)
        raise OverBudget

    def _unasked(self, waiting: Sequence[Backlog]) -> Iterator[Unsolved]:
        """The resumes that would delete data, which only the goal `delete` allows."""
        for each in waiting:
            cluster = each.resume.cluster
            if any(self._goals[cluster].asked_for(key) != "delete" for key in each.lost):
                why = f"{each.words}. Put it back in Git first, or give `--goal delete`"
                yield Unsolved(Problem(cluster, each.lost, None, why), "")

    def _cure(self, problem: Problem, number: int) -> bool:
        """Takes the problem's first choice that is open and new. Whether anything changed."""
        if problem.is_optional and not self._cures_warnings:
            return False
        useless: list[Want] = []
        for choice in problem.choices:
            wants = [Want(problem.cluster, *each) for each in choice]
            if not wants or any(_value_id(each) in self._closed for each in wants):
                continue
            known = [self._wants.get(each.id) for each in wants]
            pairs = zip(known, wants, strict=True)
            if rivals := [
                old[1] for old, want in pairs if old and _value_id(old[1]) != _value_id(want)
            ]:
                if problem.is_optional or any(each.role != "guard" for each in rivals):
                    continue
                for rival in rivals:
                    self._close(rival, "it would also keep what is to be deleted")
                return True
            if all(old and old[0] < number for old in known):
                useless += wants
                continue
            for want in useless:
                if want.role == "guard":
                    self._close(want, "planning shows that it is not enough")
            self._take(wants, problem, number)
            return True
        return False

    def _take(self, wants: Sequence[Want], problem: Problem, number: int) -> None:
        taken = _Taken(number, wants, set(), problem.is_optional)
        taken = self._taken.setdefault(tuple(map(_value_id, wants)), taken)
        taken.purposes.update((problem.cluster, key) for key in problem.keys)
        for want in wants:
            self._wants.setdefault(want.id, (number, want))

    def _close(self, want: Want, why: str) -> None:
        """Gives up a setting, and the choices that it is a part of."""
        self._closed.setdefault(closed := _value_id(want), why)
        self._taken = {ids: each for ids, each in self._taken.items() if closed not in ids}
        self._wants = {}
        for taken in self._taken.values():
            for each in taken.wants:
                self._wants.setdefault(each.id, (taken.round, each))

    def _rounds(self) -> list[list[Want]]:
        rounds: dict[int, list[Want]] = {}
        for number, want in self._wants.values():
            rounds.setdefault(number, []).append(want)
        return list(rounds.values())

    def _refusal(self, problem: Problem) -> str:
        wants = (Want(problem.cluster, *each) for choice in problem.choices for each in choice)
        for want in wants:
            if why := self._closed.get(_value_id(want)):
                edit = f"{want.setting.action} on {want.setting.key.id.label}"
                return f"It would help to {edit}, but {why}"
        return ""

    def _purposes(self) -> dict[_Id, set[Where]]:
        purposes: dict[_Id, set[Where]] = {}
        for taken in self._taken.values():
            for want in taken.wants:
                purposes.setdefault(want.id, set()).update(taken.purposes)
        # What is done for the object of another setting serves that setting's purposes.
        by_object = {want.where: want.id for _, want in self._wants.values()}
        for own in purposes.values():
            own.update(*(purposes[by_object[where]].copy() for where in own & by_object.keys()))
        return purposes


def _value_id(want: Want) -> _Id:
    return *want.id, repr(want.setting.value)
