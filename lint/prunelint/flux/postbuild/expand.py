"""Substitutes variables in one string. A variable whose value is unknown stays as `${NAME}`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from prunelint import limits
from prunelint.flux.postbuild import envsubst, yaml_round_trip
from prunelint.flux.postbuild.envsubst import DEFAULTS, Expression, Invalid, OverLimit, Part
from prunelint.manifests.identity import PLACEHOLDER


class Variables(NamedTuple):
    """A Kustomization's post-build variables, as far as they are known."""

    values: Mapping[str, str]
    complete: bool
    """False when some source of variables is only in the cluster, or encrypted."""
    secret: frozenset[str] = frozenset()
    """Names that a Secret defines. Their values are never used."""


class Expander:
    """Substitutes the variables of one build, with a limit on the total work."""

    def __init__(
        self,
        variables: Variables,
        *,
        strict: bool = False,
        strict_operators: bool = False,
        unknown: frozenset[str] = frozenset(),
    ) -> None:
        """`unknown` has names that may be defined although the variables are complete."""
        self._variables = variables
        self._strict = strict
        self._strict_operators = strict and strict_operators
        self._unknown = unknown
        self._allowance = limits.FILE_BYTES
        self._results: dict[tuple[str, str, bool], tuple[Any, int]] = {}

    def scalar(
        self, text: str, position: yaml_round_trip.Position, is_identity: bool = False
    ) -> Any:
        """A string's value after substitution, of any YAML type. Raises as `expand` does."""
        key = (text, position, is_identity)
        if key in self._results:
            self._spend(self._results[key][1])
        else:
            before = self._allowance
            value = self._scalar(text, position, is_identity)
            self._results[key] = value, before - self._allowance
        return self._results[key][0]

    def expand(self, text: str, is_identity: bool = False) -> str:
        """The text with its variables substituted. Raises Invalid, Unclosed and OverLimit.

        `is_identity` is for a name or namespace, where a default never replaces an unknown value.
        """
        return "".join([self._evaluate(part, is_identity) for part in envsubst.parse(text)])

    def _scalar(self, text: str, position: yaml_round_trip.Position, is_identity: bool) -> Any:
        if yaml_round_trip.is_block(text):
            return self.expand(text, is_identity)
        expanded = self.expand(yaml_round_trip.write(text), is_identity)
        try:
            return yaml_round_trip.read(expanded, position)
        except Invalid:
            if not PLACEHOLDER.search(expanded):
                raise
            # The real value may be what makes it valid.
            return self.expand(text, is_identity)

    def _evaluate(self, part: Part, is_identity: bool) -> str:
        if isinstance(part, str):
            return part
        arguments = [self._evaluate(argument, is_identity) for argument in part.arguments]
        value = self._value(part, is_identity)
        if value is None or (
            part.operator
            and part.operator not in DEFAULTS
            # Cutting up a placeholder would give a name that looks real.
            and any(map(PLACEHOLDER.search, (value, *arguments)))
        ):
            self._spend(len(value or "") + sum(map(len, arguments)))
            return f"${{{part.name}}}"
        return envsubst.apply(part.operator, value, arguments, self._spend)

    def _value(self, expression: Expression, is_identity: bool) -> str | None:
        name, has_default = expression.name, expression.operator in DEFAULTS
        values, complete, secret = self._variables
        if name in secret:
            return None
        if name in values:
            return values[name].replace("\n", "")
        if not complete or name in self._unknown:
            return "" if has_default and not is_identity else None
        if not has_default and (self._strict_operators if expression.operator else self._strict):
            raise Invalid(f"the variable {name}, which is not set and has no default")
        return ""

    def _spend(self, characters: int) -> None:
        self._allowance -= characters
        if self._allowance < 0:
            raise OverLimit(f"variables that come to more than {limits.FILE_BYTES >> 20} MiB")
