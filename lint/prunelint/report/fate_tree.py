"""A cluster's objects as a tree of fates, folded so that a large removal stays readable."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from prunelint.manifests.identity import ObjectId
from prunelint.model.objects import holds_data
from prunelint.records.check import ObjectRecord
from prunelint.report.plain import printable
from prunelint.report.style import branches, coloured, dim
from prunelint.words import listing

_WHOLE_UP_TO = 40
_TOP_SHOWN = 10
_CHILDREN_SHOWN = 3
_DEEPEST = 100
_URGENCY = ("orphaned", "blocked", "recreated", "unknown", "deleted", "moved")


class _Node(NamedTuple):
    fate: str
    fates: str
    """The fate as it is shown, with the other outcome of a race."""
    text: str
    children: Sequence[_Node] = ()


def lines(objects: Sequence[ObjectRecord], only_counts: bool = False) -> Iterator[str]:
    """The lines of the tree. `only_counts` gives one line of totals per fate instead."""
    nodes = list(_tallies(objects, "{} in all")) if only_counts else _Forest(objects).nodes()
    drawn = list(branches(nodes, lambda node: node.children))
    width = max(len(node.fates) for _, node in drawn)
    for stem, node in drawn:
        yield f"  {coloured(node.fate, printable(node.fates).ljust(width))}  {dim(stem)}{node.text}"


class _Forest:
    def __init__(self, objects: Sequence[ObjectRecord]) -> None:
        self._folds = len(objects) > _WHOLE_UP_TO
        self._below: dict[ObjectRecord | None, list[ObjectRecord]] = {}
        for item, parent in _parents(objects).items():
            self._below.setdefault(parent, []).append(item)

    def nodes(self, parent: ObjectRecord | None = None, depth: int = 0) -> list[_Node]:
        items = sorted(self._below.get(parent, ()), key=self._rank)
        most = (_TOP_SHOWN, _CHILDREN_SHOWN, 0)[min(depth, 2)] if self._folds else len(items)
        if len(items) == most + 1 and items[-1] not in self._below:
            most += 1
        shown = [
            _Node(item.fate, item.fates, _label(item), self.nodes(item, depth + 1))
            for item in items[:most]
        ]
        rest = [each for item in items[most:] for each in self._with_descendants(item)]
        return [*shown, *_tallies(rest, "… {} more")]

    def _with_descendants(self, item: ObjectRecord) -> Iterator[ObjectRecord]:
        yield item
        for child in self._below.get(item, ()):
            yield from self._with_descendants(child)

    def _rank(self, item: ObjectRecord) -> tuple[object, ...]:
        family = list(self._with_descendants(item))
        urgency = min(_urgency(each.fate) for each in family)
        is_weighty = any(holds_data(ObjectId.parse(each.id)) for each in family)
        return urgency, not (self._folds and is_weighty), item not in self._below, item.id


def _tallies(objects: Sequence[ObjectRecord], lead: str) -> Iterator[_Node]:
    for fate in sorted({each.fate for each in objects}, key=_urgency):
        kinds = Counter(ObjectId.parse(each.id).kind for each in objects if each.fate == fate)
        tally = listing([f"{number} {kind}" for kind, number in kinds.most_common()])
        yield _Node(fate, fate, dim(f"{lead.format(kinds.total())}: {tally}"))


def _parents(objects: Sequence[ObjectRecord]) -> dict[ObjectRecord, ObjectRecord | None]:
    """Each object's parent in the tree: the object that its `via` names.

    Cycles are cut, and so are chains so long that only a forged report has them.
    """
    by_id = {(item.target, item.id): item for item in objects}
    # A Kustomization's objects may be on another cluster than it is.
    parents = {
        item: by_id.get((item.target, item.via or "")) or by_id.get((None, item.via or ""))
        for item in objects
    }

    def ancestors(item: ObjectRecord) -> list[ObjectRecord]:
        found: list[ObjectRecord] = []
        while len(found) < _DEEPEST and (parent := parents[item]):
            found.append(item := parent)
        return found

    for item in reversed(objects):
        if item in ancestors(item):
            parents[item] = None
    return {item: parents[item] if len(ancestors(item)) < _DEEPEST else None for item in parents}


def _urgency(fate: str) -> tuple[int, str]:
    """A fate's sort key. An unrecognised fate, from a later version's report, comes first."""
    return _URGENCY.index(fate) if fate in _URGENCY else -1, fate


def _label(item: ObjectRecord) -> str:
    asides = [f"on {item.target}"] if item.target else []
    if item.new_owner and item.new_owner != item.owner:
        asides.append(f"to {ObjectId.parse(item.new_owner).qualified_name}")
    if not item.certain and item.fate != "unknown" and not item.other_fate:
        asides.append("not certain")
    aside = " " + dim(f"({', '.join(asides)})") if asides else ""
    return printable(ObjectId.parse(item.id).label) + aside
