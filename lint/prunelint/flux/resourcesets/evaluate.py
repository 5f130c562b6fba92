"""Runs a parsed template on one set of inputs."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from prunelint.flux.resourcesets import functions
from prunelint.flux.resourcesets.printing import show
from prunelint.flux.resourcesets.syntax import Block, Node, Pipeline, Term
from prunelint.flux.resourcesets.values import (
    UNKNOWN,
    Budget,
    Invalid,
    Unknown,
    is_integer,
    is_partly_unknown,
    is_unknown,
)


def execute(nodes: list[Node], inputs: dict[str, Any], budget: Budget) -> str:
    """The text that a template makes. Raises Invalid and Unknown; `set` may change `inputs`."""
    run = _Run(inputs, budget)
    run.walk(nodes, None)
    return "".join(run.output)


class _Run:
    def __init__(self, inputs: dict[str, Any], budget: Budget) -> None:
        self.output: list[str] = []
        self._inputs = inputs
        self._budget = budget
        self._scopes: list[dict[str, Any]] = [{"$": None}]

    def walk(self, nodes: list[Node], dot: Any) -> str:
        """Writes the nodes out. Returns `break` or `continue` if one of them ended that early."""
        for node in nodes:
            if isinstance(node, str):
                self._write(node)
            elif isinstance(node, Pipeline):
                value = self._pipeline(node, dot)
                if not node.variables:
                    self._budget.weigh(value)
                    self._write("<no value>" if value is None else show(value))
            elif not node.branches:
                return node.keyword
            else:
                self._scopes.append({})
                jump = self._range(node, dot) if node.keyword == "range" else self._if(node, dot)
                self._scopes.pop()
                if jump:
                    return jump
        return ""

    def _write(self, text: str) -> None:
        self._budget.spend(1, len(text))
        self.output.append(text)

    def _if(self, block: Block, dot: Any) -> str:
        for condition, body in block.branches:
            value = self._pipeline(condition, dot)
            if self._is_unknown(value):
                raise Unknown("a value that prunelint cannot work out from Git decides a branch")
            if value:
                return self.walk(body, value if block.keyword == "with" else dot)
        return self.walk(block.otherwise, dot)

    def _range(self, block: Block, dot: Any) -> str:
        pipeline, body = block.branches[0]
        value = self._pipeline(pipeline, dot)
        entries: Iterable[tuple[Any, Any]]
        if isinstance(value, dict):
            self._budget.spend(len(value))
            entries = [(key, value[key]) for key in sorted(value)]
        elif isinstance(value, list | None):
            entries = enumerate(value or ())
        elif is_integer(value) and len(pipeline.variables) < 2:
            entries = enumerate(map(type(value), range(value)))
        elif is_partly_unknown(value):
            raise Unknown("a value that prunelint cannot work out from Git decides a list")
        else:
            raise Invalid("`range` is given a value that is no list, map or count")
        is_empty = True
        for entry in entries:
            is_empty = False
            self._budget.spend(2)
            for name, part in zip(pipeline.variables[::-1], entry[::-1], strict=False):
                self._scope_of(name)[name] = part
            self._scopes.append({})
            jump = self.walk(body, entry[1])
            self._scopes.pop()
            if jump == "break":
                break
        jump = self.walk(block.otherwise, dot) if is_empty else ""
        # In Go, a `break` in the `else` ends only this range, but a `continue` goes further out.
        return "" if jump == "break" else jump

    def _is_unknown(self, value: Any) -> bool:
        self._budget.spend(1, len(value) if isinstance(value, str) else 0)
        return is_unknown(value)

    def _scope_of(self, name: str) -> dict[str, Any]:
        for scope in self._scopes[::-1]:
            if name in scope:
                return scope
        raise Invalid("a variable is used that is not defined")

    def _pipeline(self, pipeline: Pipeline, dot: Any) -> Any:
        piped: list[Any] = []
        for first, *arguments in pipeline.commands:
            if first.kind == "function" and not first.fields:
                piped = [self._call(first.value, arguments, piped, dot)]
            elif arguments or piped:
                raise Invalid("arguments are given to what is no function")
            elif first.kind == "constant" and first.value is None:
                raise Invalid("`nil` is used as a command")
            else:
                piped = [self._term(first, dot)]
        for name in pipeline.variables:
            (self._scope_of(name) if pipeline.assigns else self._scopes[-1])[name] = piped[0]
        return piped[0]

    def _call(self, name: str, arguments: list[Term], piped: list[Any], dot: Any) -> Any:
        self._budget.spend()
        if name not in ("inputs", "and", "or"):
            given = [self._term(term, dot) for term in arguments] + piped
            return functions.call(name, given, self._budget)
        if bool(arguments or piped) == (name == "inputs"):
            raise Invalid(f"`{name}` is given the wrong number of arguments")
        if name == "inputs":
            return self._inputs
        for term in arguments:
            value = self._term(term, dot)
            if self._is_unknown(value):
                return UNKNOWN
            if bool(value) == (name == "or"):
                return value
        return piped[0] if piped else value

    def _term(self, term: Term, dot: Any) -> Any:
        self._budget.spend(1 + len(term.fields))
        if term.kind == "function":
            value = self._call(term.value, [], [], dot)
        elif term.kind == "pipeline":
            value = self._pipeline(term.value, dot)
        elif term.kind == "variable":
            value = self._scope_of(term.value)[term.value]
        else:
            value = dot if term.kind == "dot" else term.value
        for field in term.fields:
            if isinstance(value, dict) and field in value:
                value = value[field]
            elif self._is_unknown(value):
                return UNKNOWN
            else:
                raise Invalid(f"the key `{field[:63]}` is missing")
        return value
