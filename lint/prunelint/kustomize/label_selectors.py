"""Kubernetes' label selectors, which kustomize uses on annotations too."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any, NamedTuple

from prunelint.manifests.scalars import spell

_WORD = r"[^\s!=<>(),]"
_REQUIREMENT = (
    rf"\s*(?:!\s*(?P<absent>{_WORD}+)|(?P<key>{_WORD}+)(?:"
    rf"\s*(?P<operator>==|=|!=|<|>)(?:\s*(?P<value>{_WORD}+))?"
    r"|\s+(?P<set_operator>in|notin)\s*\((?P<values>[^()]*)\)"
    r")?)\s*(?:,(?!\Z)|\Z)"
)


class Requirement(NamedTuple):
    """One comma-separated term of a label selector, such as `tier in (web, api)`."""

    key: str
    operator: str
    """`in`, `notin`, `exists`, `!`, `<` or `>`."""
    values: tuple[str, ...] = ()

    def is_met_by(self, labels: dict[str, Any]) -> bool:
        if self.key not in labels:
            return self.operator in ("notin", "!")
        value = spell(labels[self.key])
        if self.operator in ("in", "notin"):
            return (value in self.values) == (self.operator == "in")
        if self.operator in ("<", ">"):
            low, high = (value, self.values[0])[:: 1 if self.operator == "<" else -1]
            return _is_integer(low) and _is_integer(high) and int(low) < int(high)
        return self.operator == "exists"


@lru_cache(maxsize=1024)
def parse(selector: str) -> tuple[Requirement, ...] | None:
    """The requirements of a selector, or None if it is malformed."""
    selector = selector.strip()
    requirements = []
    position = 0
    while position < len(selector):
        match = re.compile(_REQUIREMENT).match(selector, position)
        if not match:
            return None
        requirements.append(_requirement(match))
        position = match.end()
    return tuple(requirements)


def _requirement(match: re.Match[str]) -> Requirement:
    if match["absent"]:
        return Requirement(match["absent"], "!")
    if match["set_operator"]:
        values = tuple(value.strip() for value in match["values"].split(","))
        return Requirement(match["key"], match["set_operator"], values)
    if operator := match["operator"]:
        operator = {"=": "in", "==": "in", "!=": "notin"}.get(operator, operator)
        return Requirement(match["key"], operator, (match["value"] or "",))
    return Requirement(match["key"], "exists")


def _is_integer(text: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[0-9]{1,19}", text))
