"""The values of a template, the two ways in which it stops, and the bound on its work.

Values are JSON data. A string with a `${NAME}` in it stands for a value that Git does not show.
"""

from __future__ import annotations

import re
from typing import Any

from prunelint.manifests.identity import has_variable

STEPS = 2_000_000  # for one ResourceSet, with all its inputs
CHARACTERS_PER_STEP = 16
LONGEST_VALUE = 4 * 2**20
DEPTH = 40  # of blocks and parentheses
VALUE_DEPTH = 100

UNKNOWN = "${UNKNOWN_TO_GIT}"
"""Stands for a value that only the cluster knows, or that is computed from one."""

_ONLY_VARIABLES = re.compile(r"(?:\$\{[^{}]*\})+")


class Invalid(Exception):
    """The operator certainly fails here. The message is a clause that quotes no value."""


class Unknown(Exception):
    """The result cannot be worked out. The message is a clause that quotes no value."""


class OverLimit(Unknown):
    """The work is beyond one of prunelint's limits."""


class Int64(int):
    """Go's `int64`, which a function that takes an `int` refuses."""


class TextMap(dict[str, Any]):
    """Go's `map[string]string`, which the functions for dictionaries refuse."""


class Unordered(list[Any]):
    """A list whose order Go picks at random, such as the keys of a map."""


class NilList(list[Any]):
    """Go's nil slice: an empty list whose JSON is `null`."""


class Budget:
    """The steps that one ResourceSet has left. Text and data cost steps by their size."""

    def __init__(self) -> None:
        self._left = STEPS

    def spend(self, steps: int = 1, characters: int = 0) -> None:
        self._left -= steps + characters // CHARACTERS_PER_STEP
        if self._left < 0:
            raise OverLimit(f"it takes more than the limit of {STEPS:,} steps")

    def weigh(self, value: Any) -> bool:
        """Pays for one pass over a value, and returns whether all of it is known."""
        is_known = True
        level = [value]
        for depth in range(VALUE_DEPTH):
            below: list[Any] = []
            for node in level:
                if isinstance(node, str):
                    # In YAML, each word may start a line that is indented this deep.
                    self.spend(0, len(node) + depth * (node.count(" ") + node.count("\n")))
                    is_known = is_known and not has_variable(node)
                elif isinstance(node, dict | list):
                    self.spend((1 + len(node)) * (2 + depth // 8))
                    below += node
                    if isinstance(node, dict):
                        below += node.values()
            if not below:
                return is_known
            level = below
        raise OverLimit(f"a value is nested deeper than the limit of {VALUE_DEPTH} levels")


def check_length(length: int) -> None:
    """Refuses a text that is too long, before it is made."""
    if length > LONGEST_VALUE:
        raise OverLimit(f"a text is longer than the limit of {LONGEST_VALUE >> 20} MiB")


def is_partly_unknown(value: Any) -> bool:
    return isinstance(value, str) and has_variable(value)


def is_unknown(value: Any) -> bool:
    """Whether nothing is known of a value: it may be of any type, or empty."""
    return isinstance(value, str) and bool(_ONLY_VARIABLES.fullmatch(value))


def is_integer(value: Any) -> bool:
    return isinstance(value, int) and not isinstance(value, bool)


def int64(number: int) -> Int64:
    """The number, wrapped around as Go's arithmetic does."""
    return Int64((number + 2**63) % 2**64 - 2**63)


def decoded(data: Any) -> Any:
    """A copy of an input as the operator decodes it from JSON: a whole number is an `int64`."""
    if isinstance(data, dict):
        return {key: decoded(value) for key, value in data.items()}
    if isinstance(data, list):
        return [decoded(item) for item in data]
    if is_integer(data) or isinstance(data, float):
        return Int64(data) if abs(data) < 2**63 and data == int(data) else float(data)
    return data
