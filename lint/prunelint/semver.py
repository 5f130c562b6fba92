"""Semantic versions and ranges, as Flux matches Git tags and chart versions against them.

The grammar is that of Masterminds/semver 3.4, which Flux and Helm use.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

_LONGEST = 512
_WORDS = r"[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*"
_SUFFIXES = rf"(?:-({_WORDS}))?(?:\+{_WORDS})?"
_NUMBER, _PART = r"(0|[1-9][0-9]*)", r"([0-9]+|[xX*])"
_VERSION = rf"v?{_NUMBER}\.{_NUMBER}\.{_NUMBER}{_SUFFIXES}"
_TERM = rf"(!=|>=|=>|<=|=<|~>|[=><~^]?)\s*v?{_PART}(?:\.{_PART})?(?:\.{_PART})?{_SUFFIXES}"


class Version(NamedTuple):
    """A semantic version, without its build metadata. Versions compare by precedence."""

    numbers: tuple[int, ...]
    is_release: bool
    prerelease: tuple[tuple[bool, int, str], ...]


class _Term(NamedTuple):
    """One comparison, such as `>=1.2`. `stated` counts the numbers before any wildcard."""

    operator: str
    version: Version
    stated: int

    def allows(self, version: Version) -> bool:
        own, stated = self.version, self.stated

        def shares(count: int) -> bool:
            return version.numbers[:count] == own.numbers[:count]

        is_within = version == own if stated == 3 else shares(stated or 1)
        match self.operator:
            case "<":
                return version < own
            case ">=" | "=>":
                return version >= own
            case "<=" | "=<":
                return version <= own or (is_within if stated else shares(2))
            case ">":
                return version > own and not (stated and is_within)
            case "!=":
                if stated == 2 and version.prerelease != own.prerelease:
                    return True
                return not is_within if stated else version != own
            case "^":
                zeros = next((at for at, number in enumerate(own.numbers) if number), 3)
                return version >= own and shares(min(zeros + 1, stated or 3))
            case "" | "=" if stated == 3:
                return is_within
        is_open = stated == 3 and not any(own.numbers)
        return version >= own and (is_open or shares(min(stated, 2)))


class Range(NamedTuple):
    """A range such as `>=1.2 <2 || 3.x`: alternatives, in each of which all terms must hold."""

    alternatives: tuple[tuple[_Term, ...], ...]

    def allows(self, version: Version) -> bool:
        """Whether the version is in the range. A prerelease needs a term that names one."""
        return any(
            all(term.allows(version) for term in terms)
            for terms in self.alternatives
            if version.is_release or not all(term.version.is_release for term in terms)
        )

    def highest(self, names: Iterable[str]) -> str | None:
        """The name that Flux would choose. Of equal versions, it is the last one given."""
        found = [
            (version, position, name)
            for position, name in enumerate(names)
            if (version := parse_version(name)) and self.allows(version)
        ]
        return max(found)[2] if found else None


def parse_version(text: str) -> Version | None:
    """The version in a name such as `v1.2.3-rc.1`. As in Flux, all three numbers are needed."""
    found = re.fullmatch(_VERSION, text) if len(text) <= _LONGEST else None
    return _version(found.groups()[:3], found[4]) if found else None


def parse_range(text: str) -> Range | None:
    """The range, or None if Flux would refuse it."""
    if len(text) > _LONGEST:
        return None
    alternatives = []
    for alternative in text.split("||"):
        rest = re.sub(r"([^\s,]+)\s+-\s+([^\s,]+)", r">=\1 <=\2", alternative).strip()
        terms = []
        while found := re.match(rf"{_TERM}(?:\s*,\s*(?=\S)|\s+|$)", rest):
            parts = found.groups("x")[1:4]
            stated = next((at for at, part in enumerate(parts) if not part.isdigit()), 3)
            numbers = [*parts[:stated], *"000"][:3]
            terms.append(_Term(found[1], _version(numbers, found[5]), stated))
            rest = rest[found.end() :]
        if rest or not terms:
            return None
        alternatives.append(tuple(terms))
    return Range(tuple(alternatives))


def _version(numbers: Iterable[str], prerelease: str | None) -> Version:
    words = prerelease.split(".") if prerelease else []
    order = tuple((False, int(word), "") if word.isdigit() else (True, 0, word) for word in words)
    return Version(tuple(map(int, numbers)), not words, order)
