"""The functions of a template: Go's own, the common ones of slim-sprig, and the operator's."""

from __future__ import annotations

import base64
import hashlib
import math
import operator
import re
import zlib
from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple

from prunelint.flux.resourcesets import operations as ops
from prunelint.flux.resourcesets import printing
from prunelint.flux.resourcesets.printing import ordered, quoted, show
from prunelint.flux.resourcesets.values import (
    UNKNOWN,
    Budget,
    Int64,
    Invalid,
    NilList,
    TextMap,
    Unknown,
    Unordered,
    check_length,
    int64,
    is_partly_unknown,
    is_unknown,
)


class Function(NamedTuple):
    """A template function, with the types of its parameters."""

    parameters: str
    """A letter of `_TYPES` for each. A `*` repeats the last one any number of times."""
    run: Callable[..., Any]


_TYPES: dict[str, tuple[type, ...]] = {
    "s": (str,),
    "k": (str,),  # a key: if a part of it is unknown, so is the result
    "i": (int,),
    "b": (bool,),
    "d": (dict,),
    "l": (list, NilList, Unordered),
}
"""`a` takes any value, and `v` any that is not wholly unknown."""


def _ascii(run: Callable[..., str]) -> Callable[..., str]:
    """Limits a function to ASCII, as Go applies it to bytes or with its own Unicode tables."""
    return lambda *given: run(*given) if given[-1].isascii() else UNKNOWN


def _digest(name: str, text: str) -> str:
    return hashlib.new(name, text.encode(), usedforsecurity=False).hexdigest()


def _arithmetic(combine: Callable[[int, int], int], *values: Any) -> Int64:
    return int64(reduce(lambda a, b: int64(combine(a, b)), map(ops.to_int, values)))


def _each(write: Callable[[str], str], *values: Any) -> str:
    return " ".join(write(show(value)) for value in values if value is not None)


def _fail(_: str) -> None:
    raise Invalid("the template calls `fail`")


# These read no deeper than their arguments themselves, whose parts may be unknown.
_SHALLOW = {
    "not": Function("v", operator.not_),
    "empty": Function("v", operator.not_),
    "default": Function("av*", lambda fallback, value=None, *_: value or fallback),
    "coalesce": Function("v*", lambda *values: next(filter(None, values), None)),
    "all": Function("v*", lambda *values: all(values)),
    "any": Function("v*", lambda *values: any(values)),
    "ternary": Function("aab", lambda yes, no, test: yes if test else no),
    "len": Function("v", ops.length),
    "index": Function("vv*", ops.index),
    "list": Function("a*", lambda *items: list(items)),
    "get": Function("dk", lambda entries, key: entries.get(key, "")),
    "hasKey": Function("dk", operator.contains),
    "set": Function("dka", ops.set_key),
    "unset": Function("dk", ops.unset_key),
    "dig": Function("aaaa*", ops.dig),
    "kindOf": Function("v", ops.kind_of),
    "kindIs": Function("kv", lambda kind, value: kind == ops.kind_of(value)),
    "fail": Function("a", _fail),
}

# These carry the unknown parts of their arguments into the result.
_CARRYING = {
    "print": Function("a*", printing.sprint),
    "println": Function("a*", lambda *values: " ".join(map(show, values)) + "\n"),
    "printf": Function("sa*", printing.sprintf),
    "toString": Function("a", show),
    "toStrings": Function("v", ops.strings),
    "quote": Function("a*", partial(_each, quoted)),
    "squote": Function("a*", partial(_each, "'{}'".format)),
    "cat": Function("a*", partial(_each, str)),
    "indent": Function("is", ops.indent),
    "nindent": Function("is", lambda spaces, text: "\n" + ops.indent(spaces, text)),
    "join": Function("sa", ops.join),
    "toJson": Function("a", printing.to_json),
    "toRawJson": Function("a", partial(printing.to_json, escapes="")),
    "toPrettyJson": Function("a", partial(printing.to_json, indent=2)),
    "toYaml": Function("a", printing.to_yaml),
    "dict": Function("a*", ops.make_dict),
    "keys": Function("d*", lambda *maps: Unordered(key for each in maps for key in sorted(each))),
    "values": Function("d", lambda entries: Unordered(entries[key] for key in sorted(entries))),
    "pick": Function("dk*", lambda entries, *keys: {k: entries[k] for k in keys if k in entries}),
    "omit": Function("dk*", lambda entries, *keys: {k: entries[k] for k in entries.keys() - keys}),
    "append": Function("la", lambda items, item: ops.like(items, [*items, item])),
    "prepend": Function("la", lambda items, item: ops.like(items, [item, *items])),
    "concat": Function("l*", ops.concat),
    "first": Function("l", lambda items: ordered(items)[0] if items else None),
    "last": Function("l", lambda items: ordered(items)[-1] if items else None),
    "rest": Function("l", lambda items: ordered(items)[1:] if items else NilList()),
    "initial": Function("l", lambda items: ordered(items)[:-1] if items else NilList()),
    "reverse": Function("l", lambda items: ops.like(items, items[::-1])),
}

# The result of these is unknown if any part of an argument is.
_COMPUTING = {
    "eq": Function("aaa*", lambda one, *others: any(ops.equal(one, each) for each in others)),
    "ne": Function("aa", lambda one, other: not ops.equal(one, other)),
    "lt": Function("aa", ops.less),
    "le": Function("aa", lambda one, other: ops.less(one, other) or one == other),
    "gt": Function("aa", lambda one, other: ops.less(other, one)),
    "ge": Function("aa", lambda one, other: not ops.less(one, other)),
    "int": Function("a", ops.to_int),
    "int64": Function("a", lambda value: Int64(ops.to_int(value))),
    "atoi": Function("s", ops.to_int),
    "add": Function("a*", partial(_arithmetic, operator.add, 0)),
    "add1": Function("a", partial(_arithmetic, operator.add, 1)),
    "sub": Function("aa", partial(_arithmetic, operator.sub)),
    "mul": Function("aa*", partial(_arithmetic, operator.mul)),
    "div": Function("aa", partial(_arithmetic, ops.divide)),
    "mod": Function("aa", partial(_arithmetic, lambda a, b: a - b * ops.divide(a, b))),
    "max": Function("aa*", partial(_arithmetic, max)),
    "min": Function("aa*", partial(_arithmetic, min)),
    "until": Function("i", lambda end: ops.numbers(0, end, int(math.copysign(1, end)))),
    "untilStep": Function("iii", ops.numbers),
    "lower": Function("s", _ascii(str.lower)),
    "upper": Function("s", _ascii(str.upper)),
    "title": Function("s", _ascii(partial(re.compile(r"\b[a-z]").sub, lambda m: m[0].upper()))),
    "trim": Function("s", lambda text: text.strip(ops.SPACES)),
    "trimAll": Function("ss", lambda cut, text: text.strip(cut) if len(cut) < 256 else UNKNOWN),
    "trimPrefix": Function("ss", lambda prefix, text: text.removeprefix(prefix)),
    "trimSuffix": Function("ss", lambda suffix, text: text.removesuffix(suffix)),
    "trunc": Function("is", _ascii(lambda n, text: text[n:] if n < 0 else text[:n])),
    "substr": Function("iis", _ascii(ops.substring)),
    "contains": Function("ss", lambda part, text: part in text),
    "hasPrefix": Function("ss", lambda prefix, text: text.startswith(prefix)),
    "hasSuffix": Function("ss", lambda suffix, text: text.endswith(suffix)),
    "replace": Function("sss", ops.replace),
    "repeat": Function("is", ops.repeat),
    "splitList": Function("ss", ops.split),
    "split": Function(
        "ss", lambda *given: TextMap((f"_{n}", part) for n, part in enumerate(ops.split(*given)))
    ),
    "slugify": Function("s", _ascii(ops.slugify)),
    "b64enc": Function("s", lambda text: base64.b64encode(text.encode()).decode()),
    "b64dec": Function("s", ops.from_base64),
    "sha1sum": Function("s", partial(_digest, "sha1")),
    "sha256sum": Function("s", partial(_digest, "sha256")),
    "adler32sum": Function("s", lambda text: str(zlib.adler32(text.encode()))),
    "has": Function("aa", ops.has),
    "without": Function("la*", ops.without),
    "uniq": Function("l", lambda items: ops.like(items, {ops.typed(i): i for i in items}.values())),
    "compact": Function("l", lambda items: ops.like(items, filter(None, items))),
    "sortAlpha": Function("l", lambda items: sorted(show(i) for i in items if i is not None)),
}

# The operator has these too. They change nothing else, so only their own result is unknown.
_NOT_COMPUTED = (
    "b32dec b32enc base ceil chunk clean deepEqual dir duration durationRound ext float64 floor "
    "fromJson html js maxf minf pluck plural randInt regexFind regexFindAll regexMatch "
    "regexQuoteMeta regexReplaceAll regexReplaceAllLiteral regexSplit round seq slice splitn "
    "toDecimal typeIs typeOf urlJoin urlParse urlquery"
)

_ALL = {
    **dict.fromkeys(_NOT_COMPUTED.split(), Function("a*", lambda *_: UNKNOWN)),
    **_SHALLOW,
    **_CARRYING,
    **_COMPUTING,
}
_WITH_MUST = (
    "append compact first has initial last prepend rest reverse toJson toPrettyJson toRawJson "
    "toYaml uniq without"
)
_ALIASES = {
    "tuple": "list",
    "push": "append",
    **{f"must{name[0].upper()}{name[1:]}": name for name in _WITH_MUST.split()},
}
NAMES = frozenset({*_ALL, *_ALIASES, "and", "or", "inputs"})
"""The last three need the template's state, so the evaluator has them."""


def call(name: str, given: list[Any], budget: Budget) -> Any:
    """The result of a function. Raises Invalid and Unknown."""
    name = _ALIASES.get(name, name)
    parameters, run = _ALL[name]
    if parameters.endswith("*"):
        parameters = parameters[:-2].ljust(len(given), parameters[-2])
    if len(parameters) != len(given):
        raise Invalid(f"`{name}` is given the wrong number of arguments")
    budget.spend(4, sum(len(value) for value in given if isinstance(value, str)))
    is_known = name in _SHALLOW or budget.weigh(given) or name in _CARRYING
    for letter, value in zip(parameters, given, strict=True):
        if (letter not in "as" and is_unknown(value)) or (
            letter == "k" and is_partly_unknown(value)
        ):
            is_known = False
        elif (letter == "d" and value is None) or (
            letter == "i" and isinstance(value, float) and value.is_integer()
        ):
            # Go converts these or fails, by where they came from.
            raise Unknown(f"`{name}` is given a value of another type than it takes")
        elif letter in _TYPES and type(value) not in _TYPES[letter]:
            if name == "sortAlpha":
                return [show(value)]
            raise Invalid(f"`{name}` is given a value of the wrong type")
    if not is_known:
        if name in ("set", "unset"):
            raise Unknown("a value that Git does not show decides the keys of a map")
        return UNKNOWN
    result = run(*given)
    if isinstance(result, str):
        check_length(len(result))
        budget.spend(0, len(result))
    if name not in _SHALLOW and isinstance(result, list | dict):
        budget.spend(len(result))
    if name == "toYaml":
        budget.spend(result.count("\n") * 8, len(result) * 4)
    return result
