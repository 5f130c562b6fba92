"""Allowances for one change: in a commit message, or in the environment of a commit hook."""

import re
from collections.abc import Iterable, Mapping

from prunelint.config.settings import Allowance

TRAILER = "Prunelint-Allow"
VARIABLE = "PRUNELINT_ALLOW"

# A squash merge may indent the line, or make a bullet of it.
_LINE = re.compile(rf"[ \t*+-]*{TRAILER}:[ \t]*([^\s:,]+)[:,]?(.*)", re.IGNORECASE)


def from_messages(messages: Iterable[str]) -> list[Allowance]:
    """The allowances in the `Prunelint-Allow:` lines of commit messages."""
    lines = (line for message in messages for line in message.split("\n"))
    matches = filter(None, map(_LINE.match, lines))
    return list(dict.fromkeys(Allowance(found[1], found[2].strip()) for found in matches))


def from_environment(environment: Mapping[str, str]) -> list[Allowance]:
    """An allowance for each rule that PRUNELINT_ALLOW lists."""
    rules = dict.fromkeys(environment.get(VARIABLE, "").replace(",", " ").split())
    return [Allowance(rule, f"{VARIABLE} is set") for rule in rules]
