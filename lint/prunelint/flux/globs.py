"""Shell patterns as Go reads them. Matching never backtracks over a star, so it cannot stall."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache

_MEMBER = r"(?:\\.|[^\\\]-])"
_RANGE = re.compile(f"({_MEMBER})(?:-({_MEMBER}))?", re.DOTALL)
_TOKEN = re.compile(rf"\[(?:\^|(?!\^))(?:{_MEMBER}(?:-{_MEMBER})?)+\]|\\.|.", re.DOTALL)
_SPECIAL = re.compile(r"[*?\[\\]")


def is_literal(pattern: str) -> bool:
    return not _SPECIAL.search(pattern)


def escaped(text: str) -> str:
    """The pattern that matches only this text."""
    return _SPECIAL.sub(r"\\\g<0>", text)


def matches(pattern: str, text: str) -> bool:
    return bool(matcher(pattern)(text))


@lru_cache(maxsize=4096)
def matcher(pattern: str) -> Callable[[str], object]:
    """A function that tests whether a whole string matches the pattern."""
    if is_literal(pattern):
        return pattern.__eq__
    if pattern.count("*") == 1 and (steps := _steps(pattern, True)):
        return re.compile("".join(step.pattern for step in steps), re.DOTALL).fullmatch
    return lambda text: matched_length(pattern, text, longest=True) == len(text)


def matched_length(pattern: str, text: str, *, longest: bool) -> int | None:
    """The length of the shortest or longest prefix of `text` that matches, or None."""
    if is_literal(pattern):
        return len(pattern) if text.startswith(pattern) else None
    end = None
    for step in _steps(pattern, longest):
        if not (found := step.match(text, end or 0)):
            return None
        end = found.end()
    return end


@lru_cache(maxsize=4096)
def _steps(pattern: str, longest: bool) -> tuple[re.Pattern[str], ...]:
    """An expression for each run between stars; none at all for a malformed pattern.

    A run has a fixed width, so taking its first occurrence never rules out a later run.
    """
    runs: list[list[str]] = [[]]
    for token in _TOKEN.finditer(pattern):
        if token[0] in ("[", "\\"):
            return ()
        if token[0] == "*":
            runs.append([".*?"])
        else:
            runs[-1].append(_one_character(token[0]))
    if longest and len(runs) > 1:
        runs[-1][0] = ".*"
    return tuple(re.compile("".join(run), re.DOTALL) for run in runs)


def _one_character(token: str) -> str:
    if token == "?":
        return "."
    if token[0] != "[":
        return re.escape(token[-1])
    negated = token[1] == "^"
    bounds = [(low[-1], (high or low)[-1]) for low, high in _RANGE.findall(token, 1 + negated)]
    ranges = "".join(f"{re.escape(low)}-{re.escape(high)}" for low, high in bounds if low <= high)
    if not ranges:
        return "." if negated else "(?!)"
    return f"[^{ranges}]" if negated else f"[{ranges}]"
