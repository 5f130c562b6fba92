"""Allowances: the user's statements that certain findings are intended."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import date
from typing import TYPE_CHECKING

from prunelint.config.settings import Allowance, Settings, spellings
from prunelint.config.trailers import TRAILER
from prunelint.model.objects import Key

if TYPE_CHECKING:
    from prunelint.plan.records import Case

WasRaised = Callable[[str, str, str, Key], bool]
"""Whether a range, up to this commit, raises this rule in this cluster for this object."""


class Allowances:
    """The allowances in force, and notices about those that are expired, invalid or spent."""

    def __init__(
        self, in_force: Iterable[Allowance], notices: Iterable[str], was_raised: WasRaised | None
    ) -> None:
        by_rule: dict[str, list[Allowance]] = {}
        # Those of a commit come last, as it may take a plan to tell what they cover.
        for each in sorted(in_force, key=lambda each: each.commit is not None):
            by_rule.setdefault(each.rule, []).append(each)
        self._indexes = {rule: _Index(group) for rule, group in by_rule.items()}
        self._notices = dict.fromkeys(notices)
        self._was_raised = was_raised

    @property
    def notices(self) -> tuple[str, ...]:
        """The notices so far. One about a spent allowance comes from `split`."""
        return tuple(self._notices)

    def split(self, rule: str, cluster: str, case: Case) -> Iterator[tuple[Case, str | None]]:
        """Splits a case by allowance. Each part comes with its allowance's reason, or None."""
        parts: dict[str | None, list[int]] = {}
        for number, item in enumerate(case.objects):
            parts.setdefault(self._reason(rule, cluster, item.key), []).append(number)
        rest = [self._reason(rule, cluster, case.reason.culprit)] if _is_open(case) else []
        for reason in dict.fromkeys([*parts, *rest]):
            objects = tuple(case.objects[number] for number in parts.get(reason, ()))
            unnamed = case.unnamed and reason in rest
            yield case._replace(objects=objects, unnamed=unnamed, alike=()), reason

    def _reason(self, rule: str, cluster: str, key: Key) -> str | None:
        spent = None
        for each in self._indexes[rule].near(str(key.id)) if rule in self._indexes else ():
            if not each.covers(cluster, str(key.id)):
                continue
            if not (each.commit and self._was_raised):
                return each.reason
            if self._was_raised(each.commit, rule, cluster, key):
                return each.reason
            spent = spent or each.commit
        if spent:
            self._notices[
                f"`{TRAILER}: {rule}` in {spent[:7]} covers only what that commit and earlier "
                "ones raise."
            ] = None
        return None


def to_allow(case: Case) -> list[Key]:
    """The objects that an allowance must name to cover all of a case."""
    culprits = [each.culprit for each in case.reasons] if _is_open(case) else []
    return [*(item.key for item in case.objects), *culprits]


def _is_open(case: Case) -> bool:
    return case.unnamed or not case.objects


class _Index:
    """Allowances, each filed under the rarest piece of plain text in its object pattern."""

    def __init__(self, allowances: Sequence[Allowance]) -> None:
        self._allowances = allowances
        pieces = [re.split(r"[*?]", (each.object or "").partition("[")[0]) for each in allowances]
        uses = Counter(piece for own in pieces for piece in set(own))
        self._filed: dict[str, list[int]] = {}
        for number, own in enumerate(pieces):
            rarest = min(filter(None, own), key=uses.__getitem__, default="")
            self._filed.setdefault(rarest, []).append(number)
        self._lengths = set(map(len, self._filed))

    def near(self, object_id: str) -> list[Allowance]:
        """The allowances that may match an id, in their order."""
        pieces = {
            text[start : start + length]
            for text in spellings(object_id)
            for length in self._lengths
            for start in range(len(text) - length + 1)
        }
        numbers = sorted(number for piece in pieces for number in self._filed.get(piece, ()))
        return [self._allowances[number] for number in numbers]


def gather(
    settings: Settings,
    once: Iterable[Allowance],
    rule_names: Collection[str],
    today: date,
    was_raised: WasRaised | None = None,
    commit: str | None = None,
) -> Allowances:
    """The valid allowances from the settings and from `once`, those given for this run only.

    `commit` is the one that is judged. An entry that names another allows nothing.
    """
    in_force, notices = [], []
    for each in settings.allow:
        if each.expires and each.expires < today:
            notices.append(
                f"The allowance for {each.rule} at {settings.file}:{each.line} expired on "
                f"{each.expires}, and allows nothing."
            )
        elif not each.left_by or (commit or "").startswith(each.left_by):
            in_force.append(each)
    for each in once:
        if "[" in each.rule:
            notices.append(
                f"`{each.rule}` allows nothing. Write `RULE[OBJECT]`, with no space in it."
            )
        elif each.rule not in rule_names:
            notices.append(
                f"`{each.rule}` is allowed, but is no rule. `prunelint explain` lists them."
            )
        elif not each.reason:
            notices.append(f"`{TRAILER}: {each.rule}` allows nothing without a reason after it.")
        else:
            in_force.append(each)
    return Allowances(in_force, notices, was_raised)
