"""Parses Go's text/template, with `<<` and `>>` as its delimiters."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from typing import Any, NamedTuple

from prunelint.flux.resourcesets.values import (
    DEPTH,
    Budget,
    Invalid,
    OverLimit,
    Unknown,
    check_length,
)
from prunelint.manifests.identity import has_variable


class Term(NamedTuple):
    """An operand, and the fields that are read from it."""

    kind: str
    """`constant`, `dot`, `variable`, `function` or `pipeline`."""
    value: Any
    fields: tuple[str, ...] = ()


class Pipeline(NamedTuple):
    """Commands joined by `|`, and the variables that take the result."""

    commands: list[list[Term]]
    variables: tuple[str, ...] = ()
    assigns: bool = False
    """Whether the variables exist already: `=` rather than `:=`."""


class Block(NamedTuple):
    """An `if`, `with` or `range`, or a `break` or `continue`, which has no branches."""

    keyword: str
    branches: list[tuple[Pipeline, list[Node]]]
    """Each condition with its body. `else if` and `else with` add one."""
    otherwise: list[Node]


Node = str | Pipeline | Block


class _Token(NamedTuple):
    kind: str
    text: str
    follows_space: bool


_SPACE = " \t\r\n"
_NAMES = ("word", "field", "variable")
_ENDS_A_NAME = f"{_SPACE}.,|:()"
_END = re.compile(r"[ \t\r\n]*?(?:([ \t\r\n]-)>>|>>)")
_COMMENT_END = re.compile(r"([ \t\r\n]-)?>>")
_TOKEN = re.compile(
    r"""([ \t\r\n]*)(?:(?P<string>"[^"\\\n]*(?:\\.[^"\\\n]*)*"|`[^`]*`)"""
    r"|(?P<rune>'[^'\\\n]*(?:\\.[^'\\\n]*)*')"
    r"|(?P<number>(?:[-+]?\.?[0-9])(?:[eEpP][-+]|[\w.]){0,99})|(?P<field>\.\w+)|(?P<variable>\$\w*)"
    r"|(?P<word>\w+)|(?P<sign>:=|[=|(),.]))"
)
_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]{1,15}|(0[0-7]{0,20})|[1-9][0-9]{0,17})")
_FLOAT = re.compile(r"[-+]?(?:[0-9]{1,30}\.[0-9]*|\.[0-9]+|[0-9]{1,30}(?=e))(?:e[-+]?[0-9]{1,2})?")
_ESCAPE = re.compile(r"\\(x[0-7][0-9a-fA-F]|u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|.)")
_ESCAPED = dict(zip('abfnrtv\\"', '\a\b\f\n\r\t\v\\"', strict=True))
_CONSTANTS = {"true": True, "false": False, "nil": None}
_KEYWORDS = ("if", "with", "range", "else", "end", "break", "continue")
_MALFORMED = "an action between `<<` and `>>` is malformed"


def parse(text: str, functions: Container[str], budget: Budget) -> list[Node]:
    """The nodes of a template. Raises Invalid and Unknown."""
    check_length(len(text))
    budget.spend(characters=len(text))
    parser = _Parser(_scan(text, budget), functions)
    nodes, closer = parser.body(0, in_range=False)
    if closer:
        raise Invalid(f"an `{closer}` has no block to close")
    return nodes


def _scan(text: str, budget: Budget) -> Iterator[str | list[_Token]]:
    """Each run of text, trimmed as the markers ask, and the tokens of each action."""
    position, trims = 0, False
    while True:
        start = text.find("<<", position)
        run = text[position:] if start < 0 else text[position:start]
        run = run.lstrip(_SPACE) if trims else run
        position = start + 2
        if start >= 0 and text[position : position + 2] in ("- ", "-\t", "-\r", "-\n"):
            run, position = run.rstrip(_SPACE), position + 2
        if run:
            yield run
        if start < 0:
            return
        budget.spend(4)
        if text.startswith("/*", position):
            close = text.find("*/", position + 2)
            if close < 0 or not (end := _COMMENT_END.match(text, close + 2)):
                raise Invalid("a comment is not closed")
        else:
            tokens: list[_Token] = []
            while not (end := _END.match(text, position)):
                budget.spend(4)
                token = _TOKEN.match(text, position)
                if text.startswith("${", token.end(1) if token else position):
                    raise Unknown("a post-build variable is part of an action")
                if not token:
                    raise Invalid(_MALFORMED)
                if tokens and tokens[-1].kind in _NAMES and token[0][0] not in _ENDS_A_NAME:
                    raise Invalid(_MALFORMED)
                kind = token.lastgroup or ""
                tokens.append(_Token(kind, token[kind], bool(token[1])))
                position = token.end()
            yield tokens[::-1]
        position, trims = end.end(), bool(end[1])


class _Parser:
    def __init__(self, pieces: Iterator[str | list[_Token]], functions: Container[str]) -> None:
        self._pieces = pieces
        self._functions = functions
        self._tokens: list[_Token] = []  # the rest of the action, with the next token last
        self._scopes: list[set[str]] = [{"$"}]

    def body(self, depth: int, in_range: bool) -> tuple[list[Node], str]:
        """The nodes up to an `else` or an `end`, and which of the two it was, if any."""
        nodes: list[Node] = []
        for piece in self._pieces:
            if isinstance(piece, str):
                nodes.append(piece)
                continue
            self._tokens = piece
            keyword = self._take(*_KEYWORDS)
            if keyword in ("end", "break", "continue") and self._tokens:
                raise Invalid(_MALFORMED)
            if keyword in ("else", "end"):
                return nodes, keyword
            if keyword in ("break", "continue"):
                if not in_range:
                    raise Invalid(f"a `{keyword}` is outside a `range`")
                nodes.append(Block(keyword, [], []))
            else:
                nodes.append(
                    self._block(keyword, depth + 1, in_range) if keyword else self._pipeline(depth)
                )
        return nodes, ""

    def _block(self, keyword: str, depth: int, in_range: bool) -> Block:
        self._scopes.append(set())
        branches = []
        otherwise: list[Node] = []
        while True:
            pipeline = self._pipeline(depth, is_range=keyword == "range")
            nodes, closer = self.body(depth, in_range or keyword == "range")
            branches.append((pipeline, nodes))
            if closer != "else" or keyword == "range" or not self._take(keyword):
                break
        if closer == "else":
            if self._tokens:
                raise Invalid(_MALFORMED)
            otherwise, closer = self.body(depth, in_range)
        if closer != "end":
            raise Invalid(f"a block that starts with `{keyword}` has no `end`")
        self._scopes.pop()
        return Block(keyword, branches, otherwise)

    def _take(self, *texts: str) -> str:
        return self._tokens.pop().text if self._is_next(*texts) else ""

    def _is_next(self, *texts: str) -> bool:
        return bool(self._tokens) and self._tokens[-1].text in texts

    def _pipeline(self, depth: int, is_range: bool = False, is_inner: bool = False) -> Pipeline:
        if depth > DEPTH:
            raise OverLimit(f"it is nested deeper than the limit of {DEPTH} levels")
        variables, sign = self._declaration(is_range)
        self._scopes[-1].update(variables)
        commands: list[list[Term]] = []
        while self._tokens and not self._is_next(")"):
            command = [self._term(depth)]
            while self._tokens and not self._is_next("|", ")"):
                if not self._tokens[-1].follows_space:
                    raise Invalid(_MALFORMED)
                command.append(self._term(depth))
            if commands and command[0].kind in ("constant", "dot") and not command[0].fields:
                raise Invalid("a value is piped into what is no function")
            commands.append(command)
            self._take("|")
        if not commands or bool(self._take(")")) != is_inner:
            raise Invalid(_MALFORMED)
        return Pipeline(commands, variables, sign == "=")

    def _declaration(self, is_range: bool) -> tuple[tuple[str, ...], str]:
        ahead = self._tokens[:-5:-1]
        shape = ["$" if token.kind == "variable" else token.text for token in ahead]
        for start in (["$"], ["$", ",", "$"])[: 1 + is_range]:
            if shape[: len(start) + 1] in ([*start, ":="], [*start, "="]):
                del self._tokens[-len(start) - 1 :]
                return tuple(token.text for token in ahead[: len(start) : 2]), shape[len(start)]
        return (), ""

    def _term(self, depth: int) -> Term:
        kind, text, _ = self._tokens.pop()
        fields = []
        if kind == "field":
            term, fields = Term("dot", None), [text[1:]]
        elif text == "(":
            term = Term("pipeline", self._pipeline(depth + 1, is_inner=True))
        elif kind == "variable":
            if not any(text in scope for scope in self._scopes):
                raise Invalid("a variable is used that is not defined")
            term = Term(kind, text)
        elif kind == "word" and text not in _CONSTANTS and text not in _KEYWORDS:
            if text not in self._functions:
                # Not a failure: a later operator may have it.
                name = f"`{text}`" if re.fullmatch("[a-z][A-Za-z0-9]{1,23}", text) else "a function"
                raise Unknown(f"it uses {name}, which prunelint does not have")
            term = Term("function", text)
        else:
            return Term("dot", None) if text == "." else Term("constant", _constant(kind, text))
        while self._tokens and (ahead := self._tokens[-1]).kind == "field":
            if ahead.follows_space:
                break
            fields.append(self._tokens.pop().text[1:])
        if any(field[0].isdigit() for field in fields):
            raise Invalid(_MALFORMED)
        return term._replace(fields=tuple(fields))


def _constant(kind: str, text: str) -> Any:
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if kind == "string":
        return text[1:-1].replace("\r", "") if text[0] == "`" else _ESCAPE.sub(_escaped, text[1:-1])
    if kind == "rune" and len(text) == 3:
        return ord(text[1])
    if kind == "rune" and "\\" not in text and not has_variable(text):
        raise Invalid("a string in an action has single quotes")
    if integer := _INTEGER.fullmatch(text):
        return int(text, 8 if integer[1] else 0)
    if _FLOAT.fullmatch(text):
        return float(text)
    if kind in ("number", "rune"):
        raise Unknown("it has a constant in a form that prunelint does not read")
    raise Invalid(_MALFORMED)


def _escaped(match: re.Match[str]) -> str:
    code = match[1]
    if len(code) > 1:
        return chr(int(code[1:], 16))
    if code in "xuU0123":
        raise Unknown("it has an escape that prunelint does not read")
    if code not in _ESCAPED:
        raise Invalid("a string in an action has an invalid escape")
    return _ESCAPED[code]
