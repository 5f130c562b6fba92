"""A YAML file as values that know their line, and keep their text: `1.30` is not 1.3."""

from __future__ import annotations

import difflib
import itertools
import warnings
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple, TypeVar

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode

from prunelint.errors import InputError
from prunelint.manifests.encoding import decode

Name = TypeVar("Name", bound=str)

MOST_VALUES = 100_000  # with every alias expanded
MOST_NESTING = 32
MOST_CHARACTERS = 4096  # in one value
_STANDARD_TAG = "tag:yaml.org,2002:"
_PLAIN_TAGS = {"map", "seq", "str", "int", "float", "bool", "null", "timestamp", "merge", "value"}


class Value(NamedTuple):
    """A YAML node of the configuration file. Reading it as the wrong type raises InputError."""

    file: str
    name: str
    """What to call it in an error."""
    node: Any
    visits: Iterator[int]
    """Counts the values read from the whole file, to limit alias expansion."""

    @property
    def line(self) -> int:
        return int(self.node.start_mark.line) + 1

    @property
    def is_empty(self) -> bool:
        return isinstance(self.node, ScalarNode) and self.node.tag == f"{_STANDARD_TAG}null"

    def error(self, cause: str, next_step: str) -> InputError:
        return InputError(f"{self.file}:{self.line}: {cause}", next_step)

    def text(self) -> str:
        """A scalar as it is written."""
        self._expect(ScalarNode, "a single value", "Write one, in quotes if it holds brackets.")
        if len(self.node.value) > MOST_CHARACTERS:
            raise self.error(
                f"{self.name} is over the limit of {MOST_CHARACTERS} characters.", "Shorten it."
            )
        return "" if self.is_empty else str(self.node.value)

    def filled(self) -> str:
        """The scalar without surrounding space. An empty one is an error."""
        if text := self.text().strip():
            return text
        raise self.error(f"{self.name} is empty.", "Give it a value.")

    def one_of(self, names: Collection[Name], noun: str) -> Name:
        text = self.text()
        for name in names:
            if name == text:
                return name
        raise self.error(f"unknown {noun} {text!r}.", suggestion(text, names))

    def items(self) -> list[Value]:
        if self.is_empty:
            return []
        self._expect(SequenceNode, "a list", "Start each entry with `- `.")
        return [self._child(f"an entry of {self.name}", node) for node in self.node.value]

    def pairs(self, merges: int = 0) -> list[tuple[Value, Value]]:
        """A mapping's keys and values, with those that `<<` brings in."""
        if self.is_empty:
            return []
        self._expect(MappingNode, "a mapping", "Write it as `key: value` lines.")
        if merges > MOST_NESTING:
            raise self.error("`<<` merges a mapping into itself, or too deeply.", "Write it out.")
        own: dict[str, tuple[Value, Value]] = {}
        merged: dict[str, tuple[Value, Value]] = {}
        for key_node, node in self.node.value:
            key = self._child("a key", key_node)
            value = self._child(f"`{key.text()}`", node)
            if key_node.tag == f"{_STANDARD_TAG}merge":
                for source in value.items() if isinstance(node, SequenceNode) else [value]:
                    for pair in source.pairs(merges + 1):
                        merged.setdefault(pair[0].text(), pair)
            elif key.text() in own:
                first = own[key.text()][0].line
                raise key.error(f"{key.text()!r} is on line {first} too.", "Keep one of the two.")
            else:
                own[key.text()] = key, value
        return list((merged | own).values())

    def fields(self, known: Collection[str], required: Collection[str] = ()) -> dict[str, Value]:
        """A mapping's values by key. An unknown key, or a missing required one, is an error."""
        fields = {key.one_of(known, "key"): value for key, value in self.pairs()}
        for key in required:
            if key not in fields:
                raise self.error(f"{self.name} has no `{key}`.", f"Add `{key}: ...` to it.")
        return fields

    def _expect(self, kind: type, noun: str, next_step: str) -> None:
        if str(self.node.tag).removeprefix(_STANDARD_TAG) not in _PLAIN_TAGS:
            raise self.error(f"{self.name} has a YAML tag.", "Remove it, or quote the value.")
        if not isinstance(self.node, kind):
            raise self.error(f"{self.name} must be {noun}.", next_step)

    def _child(self, name: str, node: Any) -> Value:
        if next(self.visits) > MOST_VALUES:
            raise self.error(
                f"with aliases expanded, the file is over the limit of {MOST_VALUES} values.",
                "Shorten it.",
            )
        return Value(self.file, name, node, self.visits)


def suggestion(text: str, names: Collection[str]) -> str:
    """The nearest valid name, or all of them if none is near."""
    folded = {name.lower(): name for name in names}
    if nearest := difflib.get_close_matches(text.lower(), folded, n=1, cutoff=0.5):
        return f"Did you mean `{folded[nearest[0]]}`?"
    return f"Use one of: {', '.join(sorted(names))}."


def read_document(file: str, content: bytes) -> Value | None:
    """The file's one document, or None if it has none."""
    documents = [
        document
        for node in _compose(file, _decode(file, content))
        if not (document := Value(file, "the configuration", node, itertools.count())).is_empty
    ]
    if len(documents) > 1:
        raise documents[1].error("a second YAML document starts here.", "Remove the `---`.")
    return documents[0] if documents else None


def _decode(file: str, content: bytes) -> str:
    try:
        return decode(content, "strict")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{file}:{line}: this is not UTF-8 text.", "Save it as UTF-8.") from None


def _compose(file: str, text: str) -> list[Any]:
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = MOST_NESTING
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of an anchor's name used twice, which YAML allows
            return list(yaml.compose_all(text))
    except MaxDepthExceededError as error:
        raise InputError(
            f"{file}:{error.problem_mark.line + 1}: nesting is over the limit of {MOST_NESTING}.",
            "Look for brackets that are not closed.",
        ) from None
    # ruamel.yaml lets the last three out, for some directives and escapes.
    except (YAMLError, AssertionError, ValueError, OverflowError) as error:
        if mark := getattr(error, "problem_mark", None):
            line = mark.line + 1
        else:
            line = text.count("\n", 0, getattr(error, "position", yaml.reader.index)) + 1
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise InputError(
            f"{file}:{line}: this is not valid YAML: {problem}.",
            "Check the indentation, and quote any value that starts with `*` or holds `: `.",
        ) from None
