"""Objects as a tree of fates. A large one may be folded, but never what holds data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from prunelint.manifests.identity import ObjectId
from prunelint.records.check import ObjectRecord
from prunelint.report.clusters import ClusterNames
from prunelint.report.objects import holds_data, is_of_a_data_kind, label, parents, urgency
from prunelint.report.plain import printable
from prunelint.report.style import bold, branches, coloured, dim
from prunelint.words import listing

Extent = Literal["whole", "folded", "data"]
"""How much is drawn: all of it, all of a small tree only, or just what holds data."""

_WHOLE_UP_TO = 40
_SHOWN_BY_DEPTH = (10, 3, 0)


class _Node(NamedTuple):
    fate: str
    fates: str
    """The fate as it is shown, with the other outcome of a race."""
    text: str
    children: Sequence[_Node] = ()


def lines(
    objects: Sequence[ObjectRecord],
    extent: Extent = "folded",
    only_in: Mapping[ObjectRecord, Sequence[str]] | None = None,
    names: ClusterNames | None = None,
) -> Iterator[str]:
    """The lines of the tree. `only_in` has the clusters of objects that not all of them have."""
    forest = _Forest(objects, extent, only_in or {}, names or ClusterNames(()))
    drawn = list(branches(forest.nodes(), lambda node: node.children))
    width = max(len(node.fates) for _, node in drawn)
    for stem, node in drawn:
        yield f"  {coloured(node.fate, printable(node.fates).ljust(width))}  {dim(stem)}{node.text}"


class _Forest:
    def __init__(
        self,
        objects: Sequence[ObjectRecord],
        extent: Extent,
        only_in: Mapping[ObjectRecord, Sequence[str]],
        names: ClusterNames,
    ) -> None:
        self._is_large = len(objects) > _WHOLE_UP_TO
        self._extent = "whole" if extent == "folded" and not self._is_large else extent
        self._only_in, self._names = only_in, names
        self._below: dict[ObjectRecord | None, list[ObjectRecord]] = {}
        self._leads_to_data: set[ObjectRecord] = set()
        parent_of = parents(objects)
        for item, parent in parent_of.items():
            self._below.setdefault(parent, []).append(item)
            above = item if holds_data(item) else None
            while above and above not in self._leads_to_data:
                self._leads_to_data.add(above)
                above = parent_of[above]

    def nodes(self, parent: ObjectRecord | None = None, depth: int = 0) -> list[_Node]:
        items = sorted(self._below.get(parent, ()), key=self._rank)
        most = {"whole": len(items), "folded": _SHOWN_BY_DEPTH[min(depth, 2)]}.get(self._extent, 0)
        folded = [item for item in items[most:] if item not in self._leads_to_data]
        if len(folded) == 1 and folded[0] not in self._below:
            folded = []
        hidden = set(folded)
        shown = [
            _Node(item.fate, item.fates, self._text(item), self.nodes(item, depth + 1))
            for item in items
            if item not in hidden
        ]
        rest = [each for item in folded for each in self._with_descendants(item)]
        return [*shown, *_tallies(rest, "… {} more" if shown or parent else "{} in all")]

    def _with_descendants(self, item: ObjectRecord) -> Iterator[ObjectRecord]:
        yield item
        for child in self._below.get(item, ()):
            yield from self._with_descendants(child)

    def _rank(self, item: ObjectRecord) -> tuple[object, ...]:
        return (
            min(urgency(each.fate) for each in self._with_descendants(item)),
            not (self._is_large and item in self._leads_to_data),
            item not in self._below,
            item in self._only_in,
            item.id,
        )

    def _text(self, item: ObjectRecord) -> str:
        asides = [f"on {item.target}"] if item.target else []
        if holds_data(item) and not is_of_a_data_kind(item):
            asides.append("holds data")
        if item.new_owner and item.new_owner != item.owner:
            asides.append(f"to {ObjectId.parse(item.new_owner).qualified_name}")
        if not item.certain and item.fate != "unknown" and not item.other_fate:
            asides.append("not certain")
        if item in self._only_in:
            asides.append(f"in {self._names.phrase(self._only_in[item], most=2)}")
        aside = " " + dim(f"({', '.join(asides)})") if asides else ""
        return (bold if holds_data(item) else printable)(label(item)) + aside


def _tallies(objects: Sequence[ObjectRecord], lead: str) -> Iterator[_Node]:
    by_fate: dict[str, Counter[str]] = {}
    for item in objects:
        by_fate.setdefault(item.fate, Counter())[ObjectId.parse(item.id).kind] += 1
    for fate in sorted(by_fate, key=urgency):
        kinds = by_fate[fate]
        tally = listing([f"{number} {kind}" for kind, number in kinds.most_common()])
        yield _Node(fate, fate, dim(f"{lead.format(kinds.total())}: {tally}"))
