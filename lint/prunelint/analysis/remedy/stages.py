"""Puts settings into stages: the preparation, the change carried over it, and the finish."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from prunelint.analysis.remedy.corrections import Correction
from prunelint.analysis.remedy.placing import Placed, Placing, Want
from prunelint.analysis.remedy.trials import BASE, HEAD, Draft, Trials
from prunelint.edits.carry import carried
from prunelint.edits.records import AddDocument, Edit, Refused
from prunelint.plan.records import Plan

_FIRST = ("repair", "guard")


class Stage(NamedTuple):
    """One merge, with the plan of each cluster that it may change."""

    name: str
    before: Draft
    after: Draft
    plans: Mapping[str, Plan]
    placed: Sequence[Placed] = ()
    """Its own edits. For `finish`, those that it takes back."""
    corrections: Sequence[Correction] = ()


class Unplaced(Exception):
    """Settings that no edit makes, each with the reason."""

    def __init__(self, refused: Sequence[tuple[Want, str]]) -> None:
        self.refused = refused


def stages(
    trials: Trials, rounds: Sequence[Sequence[Want]], corrections: Sequence[Correction]
) -> list[Stage]:
    """The stages that make these settings. Raises Unplaced and Refused.

    The settings come in the rounds that found them, so that each call repeats the trials of the
    last, which are remembered.
    """
    prepared, first = _place(trials, BASE, BASE, rounds, _FIRST)
    withdrawn, second = _place(trials, prepared, prepared, rounds, ("withdraw",))
    start = _corrected(trials, _carry(trials, first), corrections)
    # The change may move a manifest to another file, or undo the setting.
    again = [
        [each for each in wants if _is_declared(each, trials, withdrawn, start)] for wants in rounds
    ]
    changed, third = _place(trials, withdrawn, start, again, (*_FIRST, "correct"))

    made_first = {want.id for each in first for want in each.wants}
    lasting = [each for each in first if _lasts(each, trials)]
    own = [
        each
        for each in third
        if all(
            w.role == "correct" or (w.role == "repair" and w.id in made_first) for w in each.wants
        )
    ]
    finished = _corrected(trials, _carry(trials, lasting), corrections)
    finished = trials.edited(finished, (each.edit for each in own))
    passing = [
        *(each for each in first if each not in lasting and _carry(trials, [each]) != HEAD),
        *(each for each in third if each not in own),
    ]
    found = [
        Stage("prepare", BASE, prepared, {}, first),
        Stage("withdraw", prepared, withdrawn, {}, second),
        Stage("change", withdrawn, changed, {}, third, corrections),
        Stage("finish", changed, finished, {}, passing),
    ]
    return [
        each._replace(plans=trials.plans(each.before, each.after))
        for each in found
        if each.before != each.after
    ]


def _place(
    trials: Trials,
    before: Draft,
    draft: Draft,
    rounds: Sequence[Sequence[Want]],
    roles: Sequence[str],
) -> tuple[Draft, list[Placed]]:
    placed: list[Placed] = []
    for wants in rounds:
        placing = Placing(trials, before, draft, [each for each in wants if each.role in roles])
        if placing.refused:
            raise Unplaced(placing.refused)
        draft, placed = placing.draft, placed + placing.placed
    return draft, placed


def _is_declared(want: Want, trials: Trials, before: Draft, draft: Draft) -> bool:
    state = trials.state(before, draft, want.cluster)
    return want.role == "correct" or bool(state and want.setting.key in state.objects)


def _lasts(placed: Placed, trials: Trials) -> bool:
    """Whether an edit stays for good: a repair of what stays, or an edit of a file left unused."""
    if placed.others:
        return False
    for want in placed.wants:
        is_repair = want.role == "repair" and _is_declared(want, trials, BASE, HEAD)
        if not is_repair and trials.is_used_at_the_head(placed.edit.place.path, want.cluster):
            return False
    return True


def _carry(trials: Trials, placed: Iterable[Placed]) -> Draft:
    """The head with these edits of the base, where it still has what they edit."""

    def edits() -> Iterator[Edit]:
        for each in placed:
            old, new = (trials.read(end, each.edit.place.path) for end in (BASE, HEAD))
            if isinstance(each.edit, AddDocument):
                continue  # it serves only an object that the change removes
            if old is not None and new is not None and (edit := carried(each.edit, old, new)):
                yield edit

    draft = HEAD
    for edit in edits():
        try:
            draft = trials.edited(draft, [edit])
        except Refused:
            continue  # if the object is still declared, its setting is placed anew
    return draft


def _corrected(trials: Trials, draft: Draft, corrections: Sequence[Correction]) -> Draft:
    draft = trials.edited(draft, (each.edit for each in corrections if each.edit))
    added = {(each.new_file, b"") for each in corrections if each.new_file}
    return draft._replace(contents=draft.contents | added)
