"""Regular expressions from a repository, matched as Go matches them and in linear time."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache

from prunelint.kustomize.failures import fails
from prunelint.manifests.place import Place

Matcher = Callable[[str], object]

_LITERAL = re.compile(r"[\w/:@ -]*", re.ASCII)
# One choice of words, or a word with one `.*` in it, leaves `re` no room to backtrack far.
_SIMPLE = re.compile(r"\^?(?:\([\w/:@.|-]*\)|[\w/:@.|-]*|[\w/:@.-]*\.[*+][\w/:@.-]*)\$?", re.ASCII)
# So does a text with some punctuation quoted, such as `[$][{]APP[}]`.
_QUOTED = re.compile(r"(?:[\w/:@-]|\[[$.{}]\]|\\[$.{}])*", re.ASCII)
_LONGEST_SIMPLE = 500


def is_literal(pattern: str) -> bool:
    return bool(_LITERAL.fullmatch(pattern))


def literal_start(pattern: str) -> str:
    """Text that every whole match starts with."""
    start = match[0] if "|" not in pattern and (match := _LITERAL.match(pattern)) else ""
    return start[:-1] if pattern[len(start) :].startswith(("*", "?", "{")) else start


def whole(pattern: str, place: Place) -> Matcher:
    """A test of whether the pattern matches all of a text. An invalid pattern fails the build."""
    if matcher := _compile(pattern):
        return matcher
    raise fails("invalid-selector", "a selector is no regular expression", place)


def anywhere(pattern: str, place: Place) -> Matcher:
    """A test of whether the pattern matches any part of a text."""
    if is_literal(pattern):
        return lambda text: pattern in text
    return whole(f"(?s:.*)(?:{pattern})(?s:.*)", place)


@lru_cache(maxsize=1024)
def _compile(pattern: str) -> Matcher | None:
    if is_literal(pattern):
        return pattern.__eq__
    if len(pattern) <= _LONGEST_SIMPLE and (
        _SIMPLE.fullmatch(pattern) or _QUOTED.fullmatch(pattern)
    ):
        return re.compile(pattern).fullmatch
    from pydantic_core import SchemaError, SchemaValidator, core_schema

    from prunelint.kustomize.go_syntax import in_rust_syntax

    try:
        anchored = in_rust_syntax(f"^(?:{pattern})$")
        schema = core_schema.str_schema(pattern=anchored, regex_engine="rust-regex")
        return SchemaValidator(schema).isinstance_python
    except (ValueError, SchemaError):
        return None
