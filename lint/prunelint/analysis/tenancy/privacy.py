"""Takes the rest of the fleet out of a team's report.

It works on the finished record, so that no rule, and no format, can name another tenant. A fate or
a finding that concerns one stays, without the name.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from functools import cache
from itertools import pairwise
from posixpath import basename
from typing import Any, TypeVar

from prunelint.analysis.tenancy.belongings import belongings
from prunelint.analysis.tenancy.clones import Clones
from prunelint.config.trailers import TRAILER
from prunelint.manifests.identity import ObjectId
from prunelint.model.elsewhere import Elsewhere
from prunelint.model.objects import Key
from prunelint.model.state import State
from prunelint.names import KUSTOMIZATION_FILES
from prunelint.quoting import HIDDEN
from prunelint.records.check import RepositoryRecord
from prunelint.records.tree import DeclaredRecord, OwnerRecord

T = TypeVar("T")

_NOTICE = f"What is {HIDDEN} belongs to the fleet, or to another tenant."
_WORD = re.compile(r"[\w.${}:@~+/-]*[\w}]")
_COMMAND = re.compile(r"\b(?:kubectl|flux|helm) [^`\n]*")
_NOT_PROSE = frozenset(
    {"builds", "cluster", "compared", "excerpt", "patch", "path", "subject", "unseen"}
)


class Privacy:
    """The names, files and messages of a fleet that are not one team's."""

    def __init__(
        self, states: Collection[State], is_ours: Callable[[str], bool], clones: Clones
    ) -> None:
        shown: set[ObjectId] = set()
        keys: set[Key] = set()
        self._paths: set[str] = set()
        self._phrases: set[str] = set()
        self._releases: set[str] = set()
        pins: set[str] = set()
        for state in states:
            own = belongings(state, is_ours)
            shown.update(key.id for key in own.objects)
            self._paths |= own.paths
            for owner in state.owners.values():
                inventory, spec = owner.inventory, owner.spec
                keys.update(inventory.objects, inventory.made, spec.depends_on, [spec.source])
                if owner.key in own.owners:
                    pins |= owner.pins
                    shown.update(key.id for key in owner.inventory.made)
                    continue
                self._phrases.update(part.message for part in owner.inventory.unbuilt)
                self._phrases.update([owner.failure.message] if owner.failure else ())
            releases = (each for key, each in state.helm_releases.items() if key not in own.objects)
            self._releases.update(each.release.name for each in releases)
        self._ids = {key.id for key in keys} - shown
        self._names = {each.qualified_name for each in self._ids if each.namespace}
        self._names -= {each.qualified_name for each in shown}
        self._unscoped = {
            (each.kind.lower(), each.name) for each in self._ids if not each.namespace
        }
        used = {pin.repository for pin in pins if isinstance(pin, Elsewhere)}
        self._clones = {each.name for each in clones.given if each.role == "clone"} - used
        self._files = {path for files in clones.read.values() for path in files.files}
        self._files.difference_update(self._paths, *(state.files for state in states))
        self._own_pins = {pin for pin in pins if isinstance(pin, Elsewhere) and pin.role != "fleet"}
        # The roots were found on the first. Any other branch may be named after a tenant.
        pins.update([each.id for each in clones.read if each.role == "fleet"][:1])
        pins.update(pin for state in states for pin in state.root_owner.pins)
        self._revisions = {each for each in clones.read if each.id not in pins}
        self._phrases.update(f"{each.name} at {each.ref} " for each in self._revisions)
        self._numbers: dict[str, int] = {}
        self._text = cache(self._without_names)

    def hides(self, object_id: ObjectId) -> bool:
        return object_id in self._ids

    def without_others(self, state: State) -> State:
        """The state with only the objects that the team may ask about."""
        return state.with_owners(
            owner._replace(inventory=owner.inventory._replace(objects=objects))
            for owner in state.owners.values()
            for objects in [{k: v for k, v in owner.objects.items() if not self.hides(k.id)}]
        )

    def applied_to(self, report: T) -> T:
        """The report of any command, without what is not the team's."""
        result: Any = self._value(report, "")
        if self._numbers and hasattr(result, "notices") and _NOTICE not in result.notices:
            result = result._replace(notices=(*result.notices, _NOTICE))
        private: T = result
        return private

    def _value(self, value: Any, field: str) -> Any:
        if isinstance(value, str):
            return value if field in _NOT_PROSE else self._text(value)
        if not isinstance(value, tuple):
            return value
        if hasattr(value, "_asdict"):
            return self._record(value)
        return tuple(self._value(each, field) for each in value if not self._omits(each, field))

    def _record(self, record: Any) -> Any:
        if isinstance(record, RepositoryRecord):
            is_anothers = record in self._revisions
            return record._replace(id=HIDDEN, name=HIDDEN, ref=HIDDEN) if is_anothers else record
        fields = record._asdict()
        elsewhere = fields.get("repository")
        is_anothers = ObjectId.parse(fields.get("id") or "") in self._ids
        if is_anothers or (
            elsewhere and elsewhere not in self._own_pins and fields["path"] not in self._paths
        ):
            fields.update(path=None, line=None, repository=None)
        if is_anothers and "probable_id" in fields:
            fields.update(probable_id=None, target=None)
        return type(record)(**{name: self._value(each, name) for name, each in fields.items()})

    def _omits(self, item: Any, field: str) -> bool:
        """Whether an entry of a list only describes the fleet, and so can go altogether."""
        if isinstance(item, OwnerRecord | DeclaredRecord):
            return self.hides(ObjectId.parse(item.id))
        return field in ("depends_on", "assumed_sources") and self.hides(ObjectId.parse(item))

    def _without_names(self, text: str) -> str:
        for phrase in sorted((each for each in self._phrases if each in text), key=len)[::-1]:
            text = text.replace(phrase, HIDDEN + " " * phrase.endswith(" "))
        for name in self._clones:
            at_a_ref = r"(?: at (?:[^,]*, which its clone lacks|\S+))?"
            text = re.sub(rf"(?i){re.escape(name)}(?![\w-]){at_a_ref}", HIDDEN, text)
        text = _COMMAND.sub(self._command, text)
        # A pattern in place of the name keeps an allowance working.
        stand_in = (lambda _: "*") if f"{TRAILER}:" in text else self._numbered
        previous = ""

        def word(match: re.Match[str]) -> str:
            nonlocal previous
            found, previous = self._word(match[0], previous, stand_in), match[0]
            return found

        return _WORD.sub(word, text)

    def _word(self, word: str, previous: str, stand_in: Callable[[str], str]) -> str:
        kind, _, name = word.partition("/")
        if word in self._files and not (
            (basename(word) == word and word in KUSTOMIZATION_FILES) or word[0] == "."
        ):
            return HIDDEN
        if name in self._names or (kind.partition(".")[0].lower(), name) in self._unscoped:
            return f"{kind}/{stand_in(name)}" if kind[:1].isupper() else word
        is_release = previous == "release" and basename(word) in self._releases
        if is_release or word in self._names or (previous.lower(), word) in self._unscoped:
            return stand_in(word)
        return word

    def _numbered(self, name: str) -> str:
        return f"{HIDDEN[:-1]} {self._numbers.setdefault(name, len(self._numbers) + 1)}]"

    def _command(self, match: re.Match[str]) -> str:
        """A command, unless it names an object that is not the team's."""
        words = [each.strip("'") for each in match[0].split()]
        scopes = [name for flag, name in pairwise(words) if flag == "-n"]
        for kind, _, name in (each.rpartition("/") for each in words[1:]):
            is_named = any(f"{scope}/{name}" in self._names for scope in scopes)
            is_named |= (kind.partition(".")[0], name) in self._unscoped
            is_named |= name in scopes and ("namespace", name) in self._unscoped
            if is_named or (words[0] == "helm" and name in self._releases):
                return HIDDEN
        return match[0]
