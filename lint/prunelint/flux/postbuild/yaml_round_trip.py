"""The YAML round trip of post-build substitution, for one string.

Flux writes an object as YAML, substitutes in that text and parses it again. So a value can change
type, however it was quoted in Git.
"""

from __future__ import annotations

import json
import re
from functools import lru_cache
from typing import Any, Literal

from prunelint.flux.postbuild.envsubst import Invalid, OverLimit
from prunelint.manifests.reader import parse_old
from prunelint.manifests.scalars import OLD_WORDS, resolve, spell

Position = Literal["key", "value", "item"]

_NEEDS_ESCAPES = re.compile(r"[\0-\t\v-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe-\U0010ffff]| \n")
_NEEDS_QUOTES = re.compile(r"""\A(?:[ #,\[\]{}&*!|>'"%@`]|[-?] |---|\.\.\.)|: | #|[ :]\Z""")
_WORD = re.compile(r"[\w$./][\w$./@{}-]*", re.ASCII)
_FRAMES = {"key": "{}: v\n", "value": "k: {}\n", "item": "- {}\n"}


@lru_cache(maxsize=1024)
def is_block(text: str) -> bool:
    """Whether Flux writes the string as a literal block, where no character is special."""
    return "\n" in text and not text.endswith(" ") and not _NEEDS_ESCAPES.search(text)


@lru_cache(maxsize=1024)
def write(text: str) -> str:
    """The string as Flux writes it in YAML, quoted where needed."""
    if "\n" in text or _NEEDS_ESCAPES.search(text):
        return json.dumps(text, ensure_ascii=False)
    if _NEEDS_QUOTES.search(text):
        return "'" + text.replace("'", "''") + "'"
    return text


@lru_cache(maxsize=1024)
def read(written: str, position: Position) -> Any:
    """The value of substituted text, parsed as YAML 1.1, where `no` and `on` are booleans."""
    value = resolve(written, OLD_WORDS) if _WORD.fullmatch(written) else _parsed(written, position)
    return spell(value) if position == "key" else value


def _parsed(written: str, position: Position) -> Any:
    # The indent keeps `---` from being taken for a separator.
    parsed = parse_old(("top:\n " + _FRAMES[position].format(written)).encode("utf-8", "replace"))
    if parsed.error and parsed.error.is_limit:
        raise OverLimit("a variable that holds YAML beyond the limits for a file")
    if not parsed.documents:
        raise Invalid("text that is not valid YAML once its variables are filled in")
    frame = parsed.documents[0]["top"]
    if position == "key":
        return next(iter(frame)) if isinstance(frame, dict) and frame else written
    return frame["k" if position == "value" else 0]
