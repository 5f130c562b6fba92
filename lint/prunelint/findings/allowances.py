"""Allowances: the user's statements that certain findings are intended."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from datetime import date
from typing import NamedTuple

from prunelint.config.settings import Allowance, Settings
from prunelint.config.trailers import TRAILER
from prunelint.plan.records import Case


class Allowances(NamedTuple):
    """The allowances in force, and notices about those that are expired or invalid."""

    in_force: tuple[Allowance, ...] = ()
    notices: tuple[str, ...] = ()

    def split(self, rule: str, cluster: str, case: Case) -> Iterator[tuple[Case, str | None]]:
        """Splits a case by allowance. Each part comes with its allowance's reason, or None."""
        mine = [each for each in self.in_force if each.rule == rule]

        def reason_for(object_id: object) -> str | None:
            return next(
                (each.reason for each in mine if each.covers(cluster, str(object_id))), None
            )

        reasons = [reason_for(item.id) for item in case.objects]
        rest = [reason_for(case.reason.culprit.id)] if case.unnamed or not case.objects else []
        for reason in dict.fromkeys(reasons + rest):
            objects = (
                item for item, its in zip(case.objects, reasons, strict=True) if its == reason
            )
            yield Case(case.reason, tuple(objects), case.unnamed and reason in rest), reason


def gather(
    settings: Settings, once: Iterable[Allowance], rule_names: Collection[str], today: date
) -> Allowances:
    """The valid allowances from the settings and from `once`, those given for this run only."""
    in_force, notices = [], []
    for each in settings.allow:
        if each.expires and each.expires < today:
            notices.append(
                f"The allowance for {each.rule} at {settings.file}:{each.line} expired on "
                f"{each.expires}, and allows nothing."
            )
        else:
            in_force.append(each)
    for each in once:
        if each.rule not in rule_names:
            notices.append(
                f"`{each.rule}` is allowed, but is no rule. `prunelint explain` lists them."
            )
        elif not each.reason:
            notices.append(f"`{TRAILER}: {each.rule}` allows nothing without a reason after it.")
        else:
            in_force.append(each)
    return Allowances(tuple(in_force), tuple(notices))
