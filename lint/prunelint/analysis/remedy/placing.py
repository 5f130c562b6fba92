"""Chooses for each setting the edit that makes it and changes no other object, by building."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from prunelint.analysis.remedy.candidates import Candidate, candidates
from prunelint.analysis.remedy.trials import Draft, OverBudget, Trials
from prunelint.edits.records import Edit, Refused
from prunelint.edits.values import ABSENT, get, index_of, same
from prunelint.findings.advice.cures import Role
from prunelint.findings.advice.steps import Setting
from prunelint.model.kinds import OwnerKind
from prunelint.model.objects import Declared, Key, manifest_of
from prunelint.model.state import State

Where = tuple[str, Key]
"""An object in a cluster."""


class Want(NamedTuple):
    """A setting that one cluster needs."""

    cluster: str
    role: Role
    setting: Setting

    @property
    def where(self) -> Where:
        return self.cluster, self.setting.key

    @property
    def id(self) -> tuple[object, ...]:
        """What it edits. Two wants with one id and different values contradict each other."""
        field = self.setting.field
        item = repr((self.setting.value, self.setting.old)) if field[-1:] == ("-",) else ""
        return *self.where, field, item, self.role == "correct"


class Placed(NamedTuple):
    """An edit of a file, with the settings that it makes."""

    wants: tuple[Want, ...]
    edit: Edit
    is_patch: bool = False
    through: tuple[Key, ...] = ()
    others: frozenset[Where] = frozenset()
    """The objects that it changes too, since no narrower edit was found."""


class _Open(NamedTuple):
    """A `Want` with no edit yet, for one owner's copy of its object, and the edits left to try."""

    want: Want
    owner: Key
    left: list[Candidate]


def holds(setting: Setting, item: Declared | None) -> bool:
    """Whether an object, or its absence, is as the setting wants it."""
    if item is None or item.resource is None or not setting.field:
        return (item is None) == (not setting.field and setting.value is None)
    data, field, value = item.resource.data, setting.field, setting.value
    if field[-1] == "-":
        found = index_of(get(data, field[:-1]), setting.old if value is None else value)
        return (found is None) == (value is None)
    return get(data, field) is ABSENT if value is None else same(get(data, field), value)


class Placing:
    """Makes settings in a draft. Edits are tried together, and halved only if that fails."""

    def __init__(self, trials: Trials, before: Draft, draft: Draft, wants: Sequence[Want]) -> None:
        self.placed: list[Placed] = []
        self.refused: list[tuple[Want, str]] = []
        self._trials, self._before, self._start = trials, before, draft
        self.draft = draft
        self._why: dict[object, str] = {}
        self._wide: dict[object, list[list[_Open]]] = {}
        self._sharers: dict[object, set[Where]] = {}
        self._wanted = {want.where for want in wants}
        self._clusters = {want.cluster for want in wants}
        pending, edits = [], set()
        for each in (each for want in wants for each in self._open(want)):
            pending.append(each)
            edits.add(repr(each.left[0].edit))
            # To find each of thousands of edits first would take quadratic time.
            if len(edits) > trials.most_edits:
                raise OverBudget
        while pending:
            groups: dict[str, list[_Open]] = {}
            for each in pending:
                groups.setdefault(repr(each.left[0].edit), []).append(each)
            failed = list(self._try(list(groups.values())))
            pending = [each._replace(left=each.left[1:]) for each in failed if each.left[1:]]
            for each in failed:
                if not each.left[1:]:
                    self._give_up(each)

    def _open(self, want: Want) -> Iterator[_Open]:
        state, key = self._state(self._start, want.cluster), want.setting.beside or want.setting.key
        if state is None or key not in state.objects:
            self.refused.append((want, "Flux does not apply its manifest from this repository"))
            return
        for owner in state.owners_of[key]:
            if holds(want.setting, owner.objects.get(want.setting.key)):
                continue
            found = list(candidates(want.setting, owner, state, self._trials.snapshot(self._start)))
            if owner.failure and not owner.rejected:
                self.refused.append((want, f"{owner.key.id.label} does not build"))
            elif found:
                # What is plainly shared comes last, which saves building all that shares it.
                found.sort(key=lambda each: self._is_shared(each, want))
                yield _Open(want, owner.key, found)
            else:
                self.refused.append((want, "it has no manifest to edit"))

    def _is_shared(self, candidate: Candidate, want: Want) -> bool:
        """Whether an object that wants no edit takes the same field from the same manifest."""
        place, (key, field) = candidate.edit.place, want.setting[:2]
        if want.setting.beside or (candidate.is_patch and not candidate.through):
            return False
        if candidate.is_patch:
            key, field = candidate.through[-1], place.keys[-2:]
        question = place.path, place.document, key.kind, field
        if question not in self._sharers:
            self._sharers[question] = {
                (name, each.key)
                for name, each in self._trials.objects_from(self._start, place.path, key.kind)
                if (at := each.at(*field))
                and (at.path, at.document) == (place.path, place.document)
            }
        if candidate.is_patch:  # what the patch selects decides, in each cluster that has it
            return any(
                each != key or name not in self._clusters for name, each in self._sharers[question]
            )
        return not self._sharers[question] <= self._wanted

    def _try(self, groups: list[list[_Open]]) -> Iterator[_Open]:
        """Accepts each group's edit that works, and yields the rest."""
        everyone = [each for group in groups for each in group]
        why = "no edit of its manifest or patch of its Kustomization has that effect"
        missed, is_narrow, is_wide = set(), False, False
        try:
            draft = self._trials.edited(self.draft, (group[0].left[0].edit for group in groups))
            missed = {id(each) for each in everyone if not self._holds(each, draft)}
            is_wide = not missed and any(True for _ in self._others(draft, everyone))
            is_narrow = not (missed or is_wide)
        except Refused as refusal:
            why = f"{everyone[0].left[0].edit.place.path} cannot be edited: {refusal}"
        if is_narrow:
            self.draft = draft
            self.placed += [_placed(group) for group in groups]
        elif len(groups) > 1:
            rest = [group for group in groups if missed.isdisjoint(map(id, group))]
            suspects = [group for group in groups if not missed.isdisjoint(map(id, group))]
            if not (rest and suspects):
                rest, suspects = groups[: len(groups) // 2], groups[len(groups) // 2 :]
            yield from self._try(rest)
            yield from self._try(suspects)
        else:
            for each in everyone:
                self._why.setdefault(each.want.id, why)
                if is_wide and each.want.setting.field:
                    self._wide.setdefault(each.want.id, []).append(everyone)
            yield from everyone

    def _give_up(self, last: _Open) -> None:
        """Takes the edit that reaches the fewest others, if any works."""
        options = []
        for group in self._wide.get(last.want.id, ()):
            placed = _placed(group)
            if any(each.edit == placed.edit for each in self.placed):
                return
            others = set(self._others(self._trials.edited(self.draft, [placed.edit]), group))
            if None not in others:
                options.append(placed._replace(others=frozenset(filter(None, others))))
        if not options:
            self.refused.append((last.want, self._why[last.want.id]))
            return
        self.placed.append(best := min(options, key=lambda each: len(each.others)))
        self.draft = self._trials.edited(self.draft, [best.edit])

    def _holds(self, each: _Open, draft: Draft) -> bool:
        state, setting = self._state(draft, each.want.cluster), each.want.setting
        owner = state.owners.get(each.owner) if state else None
        if owner is None:
            return holds(setting, None)
        if setting.field == ("apiVersion",):
            return any(holds(setting, item) for item in _in_any_group(setting.key, owner.objects))
        built = owner.rejected or owner.inventory
        return holds(setting, built.objects.get(setting.key))

    def _others(self, draft: Draft, wanted: Sequence[_Open]) -> Iterator[Where | None]:
        """The objects that a draft changes unasked. None is one that comes, goes or fails."""
        meant = {
            (each.want.cluster, _without_group(key))
            for each in wanted
            for key in (each.want.setting.key, *each.left[0].through)
        }
        relabelled = {e.want.where for e in wanted if "commonMetadata" in e.want.setting.field}
        readers = self._trials.readers(draft.contents ^ self.draft.contents)
        for name in sorted(readers, key=lambda name: name not in self._clusters):
            old, new = self._state(self.draft, name), self._state(draft, name)
            for owner in new.owners.values() if old and new else ():
                was = old.owners.get(owner.key) if old else None
                if was is None and owner.kind is OwnerKind.HELM_RELEASE:
                    continue  # a release is rendered only in the plans that it matters to
                if was is None or (owner.failure and not was.failure):
                    yield None
                    return
                if (owner.failure and not owner.rejected) or (name, owner.key) in relabelled:
                    continue
                before, after = (was.rejected or was).objects, (owner.rejected or owner).objects
                for key in () if before is after else {*before, *after}:
                    is_same = manifest_of(before.get(key)) == manifest_of(after.get(key))
                    if is_same or (name, _without_group(key)) in meant:
                        continue
                    yield (name, key) if key in before and key in after else None

    def _state(self, draft: Draft, name: str) -> State | None:
        return self._trials.state(self._before, draft, name)


def _placed(group: Sequence[_Open]) -> Placed:
    wants = {each.want.id: each.want for each in group}
    return Placed(tuple(wants.values()), *group[0].left[0])


def _without_group(key: Key) -> Key:
    """The key without the API group, which an edit of `apiVersion` may change."""
    return key._replace(id=key.id.without_group)


def _in_any_group(key: Key, objects: Mapping[Key, Declared]) -> list[Declared]:
    return [item for each, item in objects.items() if _without_group(each) == _without_group(key)]
