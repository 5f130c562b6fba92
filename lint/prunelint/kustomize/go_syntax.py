"""Rewrites a Go regular expression for Rust's engine, which also matches in linear time.

The two differ in what is literal, in whether `\\w` is ASCII, and in what they refuse.
"""

from __future__ import annotations

import re

_ESCAPE = r"\\(?:[pPx]\{[^{}]*\}|[pP].|x..|0[0-7]{0,2}|[1-7][0-7]{1,2}|.)"
_NUMBER = r"(?:0|[1-9][0-9]*)"
_TOKEN = re.compile(
    r"\\Q(?P<quoted>.*?)(?:\\E|\Z)"
    rf"|(?P<repeat>(?:[*+?]|\{{{_NUMBER}(?:,{_NUMBER}?)?\}})\??)"
    r"|(?P<named>\(\?P?<\w+>)"
    r"|(?P<flags>\(\?[imsU]*(?:-[imsU]+)?[:)])"
    rf"|\[\^?|\(\?|{_ESCAPE}|.",
    re.ASCII | re.DOTALL,
)
_MEMBER = re.compile(rf"(?P<posix>\[:\^?[a-z]+:\])|{_ESCAPE}|.", re.DOTALL)
_RANGE_END = re.compile(rf"-({_ESCAPE}|[^\]])", re.DOTALL)
_SETS = {"d": "0-9", "s": r"\t\n\f\r ", "w": "0-9A-Za-z_"}
_ASSERTIONS = {r"\A": r"\A", r"\z": r"\z", r"\b": r"(?-u:\b)", r"\B": r"(?-u:\B)"}
_MOST_REPEATS = 1000


def in_rust_syntax(pattern: str) -> str:
    """The same pattern for Rust. Raises ValueError for what Go refuses and Rust would take."""
    parts, position, follows_repeat = [], 0, False
    while token := _TOKEN.match(pattern, position):
        text, position = token[0], token.end()
        if token["repeat"]:
            if follows_repeat or any(int(n) > _MOST_REPEATS for n in re.findall("[0-9]+", text)):
                raise ValueError(text)
        elif token["quoted"] is not None:
            text = "".join(map(_literal, token["quoted"]))
        elif token["named"]:
            text = "(?:"
        elif text == "(?":
            raise ValueError(text)
        elif text.startswith("["):
            members, position = _members(pattern, position)
            text += f"{members}]"
        elif not token["flags"] and text not in "^$.|()":
            text = _ASSERTIONS.get(text) or _character(text)
        follows_repeat = bool(token["repeat"])
        parts.append(text)
    return "".join(parts)


def _members(pattern: str, position: int) -> tuple[str, int]:
    """What stands in the brackets that open before `position`, and where they end."""
    members: list[str] = []
    while member := _MEMBER.match(pattern, position):
        text, position = member[0], member.end()
        if text == "]" and members:
            return "".join(members), position
        members.append(member["posix"] or _character(text))
        is_set = member["posix"] or re.match(r"\\[dDsSwWpP]", text)
        if not is_set and (end := _RANGE_END.match(pattern, position)):
            members.append(f"-{_character(end[1])}")
            position = end.end()
    raise ValueError("[")


def _character(text: str) -> str:
    """A literal or an escape, in a form that means the same inside and outside brackets."""
    if len(text) == 1 or (text[1].isascii() and not text[1].isalnum()):
        return _literal(text[-1])
    letter = text[1]
    if letter.lower() in _SETS:
        return f"[{'^' * letter.isupper()}{_SETS[letter.lower()]}]"
    if letter in "pP" and text[2:4] == "{^":
        return f"\\{letter.swapcase()}{{{text[4:]}"
    if letter in "afnrtvxpP":
        return text
    if letter == "0" or len(text) > 2:
        return _literal(chr(int(text[1:], 8)))
    raise ValueError(text)


def _literal(character: str) -> str:
    return f"\\x{{{ord(character):x}}}"
