"""Plans between edited versions of the base and the head, for the clusters that an edit reaches."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from prunelint.analysis.partial_builds import only_edits
from prunelint.analysis.planning import whole_plan
from prunelint.analysis.remedy.subject import Subject
from prunelint.edits.apply import apply
from prunelint.edits.records import Edit, Refused
from prunelint.files import FileTooLarge, Snapshot
from prunelint.findings.judging import Judgement
from prunelint.flux.roots.pairing import Pair, pair_roots
from prunelint.git.comparison import Comparison, Side
from prunelint.git.writing import trial
from prunelint.model.objects import Declared
from prunelint.model.root import Root
from prunelint.model.state import State
from prunelint.plan.records import Plan


class OverBudget(Exception):
    """The search has made as many plans or edits as it may."""


class Draft(NamedTuple):
    """The base or the head, with some files edited."""

    end: Literal["base", "head"]
    contents: frozenset[tuple[str, bytes]] = frozenset()


BASE, HEAD = Draft("base"), Draft("head")


class Trials:
    """The plans of one search. Each is made once, and counts against a budget."""

    def __init__(self, subject: Subject, plans_per_cluster: int, most_edits: int) -> None:
        self.scope, self._judge = subject.scope, subject.judge
        self.selected = [_name(pair) for pair in subject.scope.pairs if pair.before]
        self._pairs = {
            _name(e): e for e in (*_all_pairs(subject), *subject.scope.pairs) if e.before
        }
        comparison, reach = self.scope.comparison, self.scope.reach
        self._snapshots = {BASE: comparison.base.snapshot, HEAD: comparison.head.snapshot}
        # After mere edits, a plan that says nothing may be of only a part of its cluster.
        are_whole = not (reach and only_edits(reach, *self._snapshots.values()))
        self._plans: dict[tuple[Draft, Draft, str], Plan | None] = {
            (BASE, HEAD, name): plan
            for name, plan in subject.plans.items()
            if are_whole or plan.outcomes or plan.cases
        }
        self._plans_left = plans_per_cluster * (len(self._pairs) + 3)
        self.most_edits = self._edits_left = most_edits
        self._edited: dict[tuple[bytes, str], bytes] = {}
        self._judged: dict[int, list[Judgement]] = {}

    def snapshot(self, draft: Draft) -> Snapshot:
        if draft not in self._snapshots:
            repository, start = self.scope.project.repository, self._snapshots[Draft(draft.end)]
            self._snapshots[draft] = trial(repository, start, dict(draft.contents))
        return self._snapshots[draft]

    def read(self, draft: Draft, path: str) -> bytes | None:
        """A file's content, or None if there is no such file. Raises Refused."""
        snapshot = self.snapshot(draft)
        blob = snapshot.blob(path)
        try:
            return snapshot.read(blob) if blob else None
        except FileTooLarge:
            raise Refused("the file is too large") from None

    def edited(self, draft: Draft, edits: Iterable[Edit]) -> Draft:
        """The draft after these edits. Raises Refused."""
        contents = dict(draft.contents)
        for edit in edits:
            path = edit.place.path
            old = contents[path] if path in contents else self.read(Draft(draft.end), path)
            if old is None or edit.place.pin:
                raise Refused(f"Flux reads it from {edit.place.pin or 'elsewhere'}")
            if (key := (old, repr(edit))) not in self._edited:
                self._edits_left -= 1
                if self._edits_left < 0:
                    raise OverBudget
                self._edited[key] = apply(old, edit)
            contents[path] = self._edited[key]
        start = Draft(draft.end)
        changed = (each for each in contents.items() if each[1] != self.read(start, each[0]))
        return draft._replace(contents=frozenset(changed))

    def plans(self, before: Draft, after: Draft) -> dict[str, Plan]:
        """The plans of one merge. If both drafts are of one end, only for clusters it reaches."""
        names: Sequence[str] = self.selected
        if before.end == after.end:
            names = self.readers(before.contents ^ after.contents, names)
        found = {name: self._plan(before, after, name) for name in names}
        return {name: plan for name, plan in found.items() if plan}

    def state(self, before: Draft, after: Draft, name: str) -> State | None:
        """A cluster's desired state once `after` has followed `before`."""
        if after.end == "base" and not self.readers(after.contents, [name]):
            plan = self._plan(BASE, HEAD, name)
            return plan.base if plan else None
        plan = self._plan(BASE if before == after else before, after, name)
        return plan.head if plan else None

    def objects_from(
        self, draft: Draft, path: str, kind: tuple[str, str]
    ) -> Iterator[tuple[str, Declared]]:
        """Each cluster's objects of a kind whose build uses a file, before any edit of that end."""
        for name in self._pairs:
            plan = self._plan(BASE, HEAD, name) if path in self._used[name] else None
            for owner in (
                (plan.base if draft.end == "base" else plan.head).owners.values() if plan else ()
            ):
                if path in owner.used:
                    yield from ((name, e) for key, e in owner.objects.items() if key.kind == kind)

    def unselected_with_removals(self) -> list[str]:
        """The clusters that `--cluster` leaves out, and from which the change removes something."""
        names = self._pairs if self.scope.request.selection.paths else ()
        others = (name for name in names if name not in self.selected)
        return [name for name in others if (plan := self._plan(BASE, HEAD, name)) and plan.outcomes]

    def is_used_at_the_head(self, path: str, name: str) -> bool:
        plan = self._plan(BASE, HEAD, name)
        return bool(plan and any(path in owner.used for owner in plan.head.owners.values()))

    def judged(self, plan: Plan, name: str) -> list[Judgement]:
        """The findings of a plan that `plans` returned."""
        if id(plan) not in self._judged:
            self._judged[id(plan)] = list(self._judge(plan, name))
        return self._judged[id(plan)]

    def readers(
        self, contents: Iterable[tuple[str, bytes]], names: Sequence[str] = ()
    ) -> list[str]:
        """The clusters whose builds use any of these files. For an empty file, that may be any."""
        paths = {path if content else None for path, content in contents}
        return [
            name
            for name in names or self._pairs
            if None in paths or (paths and not paths.isdisjoint(self._used[name]))
        ]

    @cached_property
    def _used(self) -> Mapping[str, set[str]]:
        used: dict[str, set[str]] = {}
        for name in self._pairs:
            plan = self._plan(BASE, HEAD, name)
            owners = [*plan.base.owners.values(), *plan.head.owners.values()] if plan else []
            used[name] = {path for owner in owners for path in owner.used}
        return used

    def _plan(self, before: Draft, after: Draft, name: str) -> Plan | None:
        if before.end != after.end and not self.readers(before.contents | after.contents, [name]):
            before, after = BASE, HEAD
        if (key := (before, after, name)) not in self._plans:
            self._plans_left -= 1
            if self._plans_left < 0:
                raise OverBudget
            whole, pair = self.scope.comparison, self._pairs[name]
            comparison = Comparison(self._side(before), self._side(after), "")
            if key[:2] == (BASE, HEAD):
                comparison = whole._replace(committed=None, once_pushed=None)
            roots = Pair(self._root(pair, before), self._root(pair, after))
            self._plans[key] = (
                whole_plan(self.scope.project, comparison, roots) if roots.before else None
            )
        return self._plans[key]

    def _side(self, draft: Draft) -> Side:
        """The draft, with the commit whose history has its last good builds."""
        whole = self.scope.comparison
        commit = whole.head.commit if draft.end == "head" else None
        return Side(commit or whole.base.commit, self.snapshot(draft))

    def _root(self, pair: Pair, draft: Draft) -> Root | None:
        root = pair.before if draft.end == "base" else pair.after
        if root and root.daemon and draft.contents:  # its flags are read when it is found
            found = self.scope.project.roots(self.snapshot(draft))
            return next((each for each in found if each.name == root.name), root)
        return root


def _all_pairs(subject: Subject) -> list[Pair]:
    """The roots of every cluster: an edit must not reach those that are not checked either."""
    base, head = subject.scope.comparison.base.snapshot, subject.scope.comparison.head.snapshot
    return pair_roots(
        base, subject.scope.project.roots(base), head, subject.scope.project.roots(head)
    )


def _name(pair: Pair) -> str:
    root = pair.after or pair.before
    assert root
    return root.name
