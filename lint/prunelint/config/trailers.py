"""Allowances for one change: in a commit message, or in the environment of a commit hook."""

import re
from collections.abc import Iterable, Mapping

from prunelint.config.settings import Allowance

TRAILER = "Prunelint-Allow"
VARIABLE = "PRUNELINT_ALLOW"

# A squash merge may indent the line, or make a bullet of it.
_LINE = re.compile(
    rf"[ \t*+-]*{TRAILER}:[ \t]*([^\s:,\[]+(?:\[\S*\]|\[\S*)?)[:,]?(.*)", re.IGNORECASE
)
# With a space before them, the objects would pass for the reason, and all would be allowed.
_STRAY_SPACE = re.compile(
    rf"({TRAILER}:[ \t]*[\w-]+)[ \t]+(?=\[(?-i:[A-Z][a-z])[\w.]*/)", re.IGNORECASE
)
_ENTRY = re.compile(r"[^\s,\[]+(?:\[\S*?\](?![^\s,])|\[\S*)?")


def from_message(message: str, commit: str | None = None) -> list[Allowance]:
    """The allowances in the `Prunelint-Allow:` lines of a commit's message."""
    lines = filter(None, map(_LINE.match, _STRAY_SPACE.sub(r"\1", message).split("\n")))
    found = (each for line in lines for each in _allowances(line[1], line[2].strip()))
    return [each if each.object else each._replace(commit=commit) for each in dict.fromkeys(found)]


def from_environment(environment: Mapping[str, str]) -> list[Allowance]:
    """The allowances that PRUNELINT_ALLOW lists."""
    entries = dict.fromkeys(_ENTRY.findall(environment.get(VARIABLE, "")))
    return [each for entry in entries for each in _allowances(entry, f"{VARIABLE} is set")]


def spell(rule: str, objects: Iterable[str]) -> str:
    """`RULE[OBJECT,OBJECT]`, or `RULE` for no objects."""
    listed = ",".join(objects)
    return f"{rule}[{listed}]" if listed else rule


def as_pattern(object_id: str) -> str:
    """An id without its API group, and with `?` for each character that is unsafe in a line."""
    kind, slash, rest = object_id.partition("/")
    return re.sub(r"[^A-Za-z0-9_./:@${}-]", "?", kind.partition(".")[0] + slash + rest)


def _allowances(entry: str, reason: str) -> list[Allowance]:
    rule, _, rest = entry.partition("[")
    objects = rest[:-1].split(",")
    if rest.endswith("]") and all(objects):
        return [Allowance(rule, reason, each) for each in objects]
    # With empty or open brackets it names no rule, and so does not allow everything.
    return [Allowance(entry, reason)]
