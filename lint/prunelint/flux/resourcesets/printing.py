"""Values as Go writes them: with `fmt`, as JSON, and as YAML."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import yaml

from prunelint.flux.resourcesets.values import (
    UNKNOWN,
    NilList,
    Unordered,
    check_length,
    is_integer,
    is_partly_unknown,
)
from prunelint.manifests.scalars import OLD_WORDS, resolve, spell

_VERB = re.compile(r"%([-+# 0]*)([0-9]*)(?:\.([0-9]*))?(.?)", re.DOTALL)
_ESCAPES = {c: f"\\{e}" for c, e in zip('\a\b\f\n\r\t\v\\"', 'abfnrtv\\"', strict=True)}
_MAY_NEED_ESCAPE = re.compile(r"[^ !#-\[\]-~]")
_LOOKS_TYPED = re.compile(
    r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)|[-+]?[0-9][0-9_]*(?::[0-5]?[0-9])+(?:\.[0-9_]*)?"
    r"|[0-9]{4}-(?:0?[1-9]|1[0-2])-(?:0?[1-9]|[12][0-9]|3[01])"
    r"(?:[Tt][0-9:.]{5,}(?:Z|[-+][0-9:]{5})| [0-9:.]{5,})?"
)
_JSON_EXPONENT = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|(-?[0-9][0-9.]*e[-+][0-9]+)')
_KEY_PARTS = re.compile(r"([0-9]{1,18})|(.)", re.DOTALL)


def show(value: Any) -> str:
    """A value as `%v` prints it."""
    if isinstance(value, float):
        return _float(value, exponents=range(-4, 6))
    if isinstance(value, list):
        return f"[{' '.join(map(show, ordered(value)))}]"
    if isinstance(value, dict):
        return f"map[{' '.join(f'{key}:{show(value[key])}' for key in sorted(value))}]"
    if is_integer(value):
        return str(int(value))
    return "<nil>" if value is None else spell(value)


def ordered(items: list[Any]) -> list[Any]:
    """The items of a list by position, which are unknown if Go shuffles them."""
    return [UNKNOWN] * len(items) if isinstance(items, Unordered) and len(items) > 1 else items


def _float(number: float, exponents: range) -> str:
    """The shortest digits, written out in full if the exponent is one of `exponents`."""
    digits = Decimal(repr(number)).normalize()
    if digits.adjusted() in exponents:
        return f"{digits:f}"
    return f"{f'{digits:e}'.partition('e')[0]}e{digits.adjusted():+03}"


def quoted(text: str) -> str:
    """A string as `%q` prints it."""
    return f'"{_MAY_NEED_ESCAPE.sub(lambda match: _escape(match[0]), text)}"'


def _escape(character: str) -> str:
    if character in _ESCAPES or character.isprintable():
        return _ESCAPES.get(character, character)
    code = ord(character)
    return (
        f"\\x{code:02x}" if code < 128 else f"\\u{code:04x}" if code < 2**16 else f"\\U{code:08x}"
    )


def sprint(*values: Any) -> str:
    """Go's `print`, which puts a space between two operands if neither is a string."""
    parts = []
    for before, value in zip(("", *values), values, strict=False):
        parts += ["" if isinstance(before, str) or isinstance(value, str) else " ", show(value)]
    return "".join(parts)


def sprintf(template: str, *values: Any) -> str:
    """Go's `printf`. A rare verb, or one that does not fit its operand, gives UNKNOWN."""
    left = list(reversed(values))
    padding = 0

    def fill(match: re.Match[str]) -> str:
        nonlocal padding
        flags, width, precision, verb = match.groups()
        if match[0] == "%%":
            return "%"
        if not left or len(match[0]) > 12:
            return UNKNOWN
        padding += int(width or 0) + int(precision or 0)
        check_length(padding)
        value = left.pop()
        if is_partly_unknown(value) and len(match[0]) > 2:
            return UNKNOWN
        if (
            verb in ("d", "x") and is_integer(value) and precision is None and "#" not in flags
        ) or (verb == "f" and isinstance(value, float)):
            return str(match[0] % value)
        if flags not in ("", "-") or (precision is not None and not isinstance(value, str)):
            return UNKNOWN
        if isinstance(value, str) and verb in ("s", "v", "q"):
            text = value if precision is None else value[: int(precision or 0)]
            text = quoted(text) if verb == "q" else text
        elif (verb == "t" and isinstance(value, bool)) or (verb == "v" and not width):
            text = show(value)
        else:
            return UNKNOWN
        return text.ljust(int(width or 0)) if flags else text.rjust(int(width or 0))

    result = _VERB.sub(fill, template)
    return result + UNKNOWN if left else result


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_json(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return None if isinstance(value, NilList) else [_as_json(item) for item in ordered(value)]
    if isinstance(value, float) and value == math.floor(value) and abs(value) < 2**53:
        return int(value)
    return value


def to_json(value: Any, indent: int | None = None, escapes: str = "<>&") -> str:
    separators = (",", ": " if indent else ":")
    text = json.dumps(_as_json(value), ensure_ascii=False, indent=indent, separators=separators)
    text = _JSON_EXPONENT.sub(_json_number, text)
    for character in f"{escapes}\u2028\u2029":
        text = text.replace(character, f"\\u{ord(character):04x}")
    return text


def _json_number(match: re.Match[str]) -> str:
    return _float(float(match[1]), range(-6, 21)).replace("e-0", "e-") if match[1] else match[0]


def to_yaml(value: Any) -> str:
    """YAML with sorted keys, folded lines and few quotes. Go's emitter is a port of libyaml."""
    events = [
        yaml.StreamStartEvent(),
        yaml.DocumentStartEvent(),
        *_events(_as_json(value)),
        yaml.DocumentEndEvent(),
        yaml.StreamEndEvent(),
    ]
    text: str = yaml.emit(events, Dumper=yaml.CSafeDumper, allow_unicode=True, width=80)
    return text[:-4] if text.endswith("\n...\n") else text


def _events(value: Any) -> Iterator[yaml.Event]:
    if isinstance(value, dict):
        yield yaml.MappingStartEvent(None, None, True)
        for key in sorted(value, key=_natural):
            yield from _events(key)
            yield from _events(value[key])
        yield yaml.MappingEndEvent()
    elif isinstance(value, list):
        yield yaml.SequenceStartEvent(None, None, True)
        for item in value:
            yield from _events(item)
        yield yaml.SequenceEndEvent()
    elif isinstance(value, str):
        is_typed = not isinstance(resolve(value, OLD_WORDS), str) or _LOOKS_TYPED.fullmatch(value)
        style = "|" if "\n" in value else '"' if is_typed else None
        yield yaml.ScalarEvent(None, None, (True, True), value, style=style)
    else:
        yield yaml.ScalarEvent(None, None, (True, True), "null" if value is None else show(value))


def _natural(key: str) -> list[tuple[int, int, int]]:
    """Go's order of YAML keys: punctuation, then numbers by value, then letters."""
    return [
        (1, int(digits), len(digits)) if digits else (2 * other.isalpha(), ord(other), 0)
        for digits, other in _KEY_PARTS.findall(key[:256])
    ]
