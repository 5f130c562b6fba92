"""Short names for a set of clusters: `all 16`, or `clusters/prod/*`. Production comes first."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable

from prunelint.words import listing

_TOP = "the top folder"
_ALL_FROM = 4
_PATTERNS_SHOWN = 5
_DEEPEST = 8
_SEPARATOR = re.compile(r"[/_-]")
_PRODUCTION = re.compile(
    r"(?<![a-z])(?<!non[_-])(?<!pre[_-])(?:production|prod|prd|live)(?![a-z])", re.IGNORECASE
)


def is_production(name: str) -> bool:
    """Whether a cluster's name says that it is production. Only the order of a report uses it."""
    return bool(_PRODUCTION.search(name))


class ClusterNames:
    """Names subsets of the clusters of one report. A pattern matches no other cluster of it."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = set(names)
        self._sizes = Counter(prefix for name in self._names for prefix in _prefixes(name))

    def __len__(self) -> int:
        return len(self._names)

    def phrase(
        self, names: Iterable[str], quote: Callable[[str], str] = str, most: int = _PATTERNS_SHOWN
    ) -> str:
        """The clusters in English. A list of over `most` patterns ends in a count."""
        chosen = set(names)
        patterns = self._patterns(chosen)
        production = [name for name in chosen if is_production(name)]
        including = ""
        if 0 < len(production) < len(chosen):
            including = f", including {self.phrase(production, quote, 2)}"
        if len(chosen) >= _ALL_FROM and chosen == self._names:
            return f"all {len(chosen)} clusters{including}"
        if len(patterns) > _PATTERNS_SHOWN and len(self) / 2 < len(chosen) < len(self):
            others = self._patterns(self._names - chosen)
            if len(others) <= 2:
                excluding = " or ".join(map(quote, others))
                share = f"{len(chosen)} of {len(self)} clusters"
                return f"{share}{including or ','} but not {excluding}"
        shown = list(patterns)[: most + (len(patterns) == most + 1)]
        rest = len(chosen) - sum(patterns[pattern] for pattern in shown)
        names = (_TOP if each == "." else quote(each) for each in shown)
        return listing([*names, *([f"{rest} more"] if rest else [])], most + 1)

    def _patterns(self, chosen: set[str]) -> Counter[str]:
        """The widest patterns that cover the clusters, each with the number that it matches."""
        sizes = Counter(prefix for name in chosen for prefix in _prefixes(name))
        # No pattern stands for both production and something else, which would hide it.
        production = Counter(p for name in chosen if is_production(name) for p in _prefixes(name))
        members: dict[str, list[str]] = {}
        for name in sorted(chosen, key=lambda name: (not is_production(name), name)):
            whole = (
                prefix
                for prefix in _prefixes(name)
                if sizes[prefix] == self._sizes[prefix] > 1
                and (not production[prefix] or is_production(prefix))
            )
            members.setdefault(next(whole, name), []).append(name)
        return Counter({_pattern(names): len(names) for names in members.values()})


def _pattern(names: list[str]) -> str:
    """The longest pattern that matches these sorted names, or the name if there is one."""
    if len(names) == 1:
        return names[0]
    return next(p for p in reversed(_prefixes(names[0])) if names[-1].startswith(p)) + "*"


def _prefixes(name: str) -> list[str]:
    ends = [match.end() for match in _SEPARATOR.finditer(name)]
    return [name[:end] for end in ends[:_DEEPEST]]
