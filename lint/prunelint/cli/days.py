"""A day as people type it. Git's own parser takes what it cannot read for today."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import date, timedelta

import click

_DAYS_IN = {"day": 1, "week": 7, "month": 31, "year": 366}
_AGO = re.compile(r"([0-9]{1,4})[ .]?(day|week|month|year)s?(?:[ .]ago)?")
_DAY = re.compile(r"([0-9]{4})-([0-9]{1,2})-([0-9]{1,2})(?:[t ][0-9:.+z -]+)?")


def past_day(_: click.Context, __: click.Parameter, text: str | None) -> date | None:
    """The day that an option names. A time of day is dropped, which only adds history."""
    if text is None:
        return None
    today, day = date.today(), None
    spelt = text.strip().lower().replace("yesterday", "1 day").replace("today", "0 days")
    with suppress(ValueError, OverflowError):
        if found := _AGO.fullmatch(spelt):
            day = today - timedelta(int(found[1]) * _DAYS_IN[found[2]])
        elif found := _DAY.fullmatch(spelt):
            day = date(*map(int, found.groups()))
    if day is None:
        raise click.BadParameter(f"{text!r} is no date. Write it like {today} or '6 months ago'.")
    if day > today + timedelta(1):  # which it may already be for a committer further east
        raise click.BadParameter(f"{day} is in the future, so nothing would be audited.")
    return day
