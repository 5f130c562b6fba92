"""Parses and evaluates `${VAR}` expressions as Flux does, which differs from a shell."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from prunelint import limits
from prunelint.flux import globs

DEFAULTS = frozenset({"=", ":=", ":-", ":?", ":+"})

_MARK = re.compile(r"\$[${]")
_HEAD = re.compile(r"(#?)(\w*)(:[-=?+]?|=|[,^]{1,2}|/[/#%]?|##?|%%?|)")
_TO_BRACE = re.compile(r"(?:[^}$]|\$(?!\{))+")
_TO_COLON = re.compile(r"(?:[^:}$]|\$(?!\{))+")
_ESCAPE = r"\$\$|\\[/\\]"
_TO_SLASH_ESCAPED = re.compile(rf"(?:{_ESCAPE}|[^/$]|\$(?!\{{))+")
_TO_BRACE_ESCAPED = re.compile(rf"(?:{_ESCAPE}|[^}}$]|\$(?!\{{))+")
_COLONS = re.compile(":+")
_SLASHES = re.compile("/+")
_INTEGER = re.compile(r"[-+]?[0-9]{1,18}")
_LONGEST_ARGUMENT = 2**16


class Invalid(Exception):
    """Flux refuses the text. The message is a noun phrase, and quotes no value."""


class Unclosed(Exception):
    """A string ends inside an expression. Flux would read on into the YAML that follows."""


class OverLimit(Exception):
    """Substitution exceeds a limit. The message is a noun phrase that names it."""


class Expression(NamedTuple):
    """One `${...}` expression: a variable, with an optional operator and its arguments."""

    name: str
    operator: str = ""
    arguments: tuple[str | Expression, ...] = ()


Part = str | Expression


@lru_cache(maxsize=1024)
def parse(text: str) -> tuple[Part, ...]:
    """Split text into literals and expressions. Raises Invalid, Unclosed and OverLimit."""
    parts: list[Part] = []
    reader = _Reader(text)
    while mark := _MARK.search(text, reader.position):
        parts.append(text[reader.position : mark.start()])
        reader.position = mark.end()
        parts.append("$" if mark[0] == "$$" else reader.expression(1))
    parts.append(text[reader.position :])
    return tuple(filter(None, parts))


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0

    def expression(self, depth: int) -> Expression:
        """Parses from just after `${` to the closing brace."""
        if depth > limits.YAML_DEPTH:
            raise OverLimit(f"expressions nested more than {limits.YAML_DEPTH} deep")
        head = _HEAD.match(self.text, self.position)
        assert head
        length, name, operator = head.groups()
        if not name:
            raise Invalid("a `${` with no variable name")
        self.position = head.end(2 if length else 3)
        arguments = () if length else self._arguments(operator, depth)
        if not self._is_at("}"):
            raise self._error(may_go_on=bool(arguments) and isinstance(arguments[-1], str))
        self.position += 1
        return Expression(name, length or operator, arguments)

    def _arguments(self, operator: str, depth: int) -> tuple[Part, ...]:
        arguments = []
        if operator in DEFAULTS:
            while not self._is_at("}"):
                arguments.append(self._argument(_TO_BRACE, depth))
        elif operator.startswith(("#", "%")):
            arguments.append(self._argument(_TO_BRACE, depth))
        elif operator == ":":
            arguments.append(self._argument(_TO_COLON, depth))
            if self._take(_COLONS):
                arguments.append(self._argument(_TO_BRACE, depth))
        elif operator.startswith("/"):
            arguments.append(self._argument(_TO_SLASH_ESCAPED, depth))
            if not self._take(_SLASHES):
                raise self._error(may_go_on=isinstance(arguments[0], str))
            if not self._is_at("}"):
                arguments.append(self._argument(_TO_BRACE_ESCAPED, depth))
        return tuple(arguments)

    def _argument(self, extent: re.Pattern[str], depth: int) -> Part:
        """One expression or one run of text. Only a default may mix them."""
        if self._is_at("${"):
            self.position += 2
            return self.expression(depth + 1)
        if not (text := self._take(extent)):
            raise self._error(may_go_on=True)
        if extent in (_TO_SLASH_ESCAPED, _TO_BRACE_ESCAPED):
            return re.sub(_ESCAPE, lambda escape: escape[0][1], text)
        return text

    def _take(self, extent: re.Pattern[str]) -> str:
        found = extent.match(self.text, self.position, self.position + _LONGEST_ARGUMENT + 1)
        taken = found[0] if found else ""
        if len(taken) > _LONGEST_ARGUMENT:
            raise OverLimit(f"an expression of more than {_LONGEST_ARGUMENT} characters")
        self.position += len(taken)
        return taken

    def _is_at(self, text: str) -> bool:
        return self.text.startswith(text, self.position)

    def _error(self, may_go_on: bool) -> Exception:
        if may_go_on and self.position == len(self.text):
            return Unclosed()
        return Invalid("a malformed `${...}` expression")


def apply(operator: str, value: str, arguments: list[str], spend: Callable[[int], None]) -> str:
    """An expression's result. `spend` is called with the cost, in characters, before the work."""
    spend(len(value) + sum(map(len, arguments)))
    if operator in DEFAULTS:
        return value or "".join(arguments)
    if not arguments:
        return _PLAIN.get(operator, str)(value)
    if operator == ":":
        return _substring(value, arguments)
    if operator[0] == "/":
        if operator == "//" and len(arguments) == 2:
            spend(value.count(arguments[0]) * len(arguments[1]))
        return _replace(operator, value, *arguments)
    pattern = arguments[0]
    if not globs.is_literal(pattern):
        spend((len(value) + 1000) * len(pattern))  # compiling it costs like a long value
    if operator[0] == "#":
        return _trim(value, pattern, longest=operator == "##")
    # Flux reverses the pattern as plain text, which breaks `[a-z]`.
    return _trim(value[::-1], pattern[::-1], longest=operator == "%%")[::-1]


_PLAIN: dict[str, Callable[[str], str]] = {
    "#": lambda value: str(len(_bytes(value))),
    ",": lambda value: value[:1].lower() + value[1:],
    ",,": str.lower,
    "^": lambda value: value[:1].upper() + value[1:],
    "^^": str.upper,
}


def _substring(value: str, arguments: list[str]) -> str:
    if not all(map(_INTEGER.fullmatch, arguments)):
        return value
    content = _bytes(value)
    start, *length = map(int, arguments)
    if start < 0:
        start = max(len(content) + start, 0)
    end = start + length[0] if length else max(start, len(content))
    if end < start and end < len(content):
        raise Invalid("a substring of negative length")
    return content[start:end].decode("utf-8", "replace")


def _replace(operator: str, value: str, old: str, new: str | None = None) -> str:
    if operator in ("/", "//"):
        return value.replace(old, new or "", 1 if operator == "/" else -1)
    if new is not None and operator == "/#" and value.startswith(old):
        return new + value.removeprefix(old)
    if new is not None and operator == "/%" and value.endswith(old):
        return value.removesuffix(old) + new
    return value


def _trim(value: str, pattern: str, longest: bool) -> str:
    length = globs.matched_length(pattern, value, longest=longest)
    if length == 0 and pattern:
        return value[1:]  # the empty match of a lone star does not count
    return value[length:]


def _bytes(value: str) -> bytes:
    return value.encode("utf-8", "replace")
