"""The rows of the opening table: what is removed, where, how many objects, and what data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from prunelint.manifests.identity import ObjectId
from prunelint.records.check import FATES, ObjectRecord, Report
from prunelint.report.clusters import ClusterNames, is_production
from prunelint.report.objects import by_cluster, holds_data, label, parents, urgency
from prunelint.words import listing

HEADINGS = ("What", "Clusters", "Objects", "Data")

_ROWS_SHOWN = 8
_DATA_NAMED = 3
_NAMES_AN_APP = ("HelmRelease", "StatefulSet", "Deployment", "DaemonSet", "CronJob", "Job")
_OWNERS = ("Kustomization", "ResourceSet")
_LONG_PHRASE = 40
_LOST, _MAY_BE_LOST = "Deleted", "May be deleted"
_LOST_LATER, _STAYS = "Deleted once unblocked", "Stays"
_NOT_ANALYSED = "Unknown: a part was not analysed"
_NOT_RENDERED = "Unknown: a chart was not rendered"
_DATA_FATES = {
    "deleted": _LOST,
    "recreated": _LOST,
    "blocked": _LOST_LATER,
    "orphaned": _STAYS,
    "moved": _STAYS,
}


class App(NamedTuple):
    """Objects of one cluster that go together.

    They are an owner with all below it, or else what one owner drops from one namespace.
    """

    name: str
    is_loose: bool
    """Whether it has objects beside the named one and those below it."""
    objects: Sequence[ObjectRecord]

    @property
    def outline(self) -> tuple[str, frozenset[str]]:
        """What the same removal has in common in every cluster."""
        return self.name, frozenset(item.fate for item in self.objects)


class Row(NamedTuple):
    """A row of the table. The last cell has a line for each fate."""

    what: str
    clusters: str
    objects: str
    data: list[str]


def apps(objects: Sequence[ObjectRecord]) -> list[App]:
    """One cluster's objects, grouped by what a reader would say is removed."""
    parent_of = parents(objects)
    tops: dict[object, list[ObjectRecord]] = {}
    members: dict[object, list[ObjectRecord]] = {}
    owners = {item.owner for item in objects}
    for item in parent_of:
        top = item
        while parent := parent_of[top]:
            top = parent
        top_id = ObjectId.parse(top.id)
        namespace = top_id.name if top_id.kind == "Namespace" else top_id.namespace
        is_owner = top_id.kind in _OWNERS or top.id in owners
        key = top if is_owner else (top.target, top.owner, namespace)
        members.setdefault(key, []).append(item)
        if item is top:
            tops.setdefault(key, []).append(item)
    return [App(_name(tops[key]), len(tops[key]) > 1, items) for key, items in members.items()]


def rows(report: Report, names: ClusterNames, quote: Callable[[str], str]) -> list[Row]:
    """The table, with what loses data first and then production. The last row may sum up the rest.

    `quote` makes text from the repository safe.
    """
    alike: dict[object, list[tuple[str, App]]] = {}
    for cluster, items in by_cluster(report.objects).items():
        for app in apps(items):
            # Clusters share a row only if their data has the same fate.
            data = frozenset(_data_fate(item) for item in app.objects if holds_data(item))
            alike.setdefault((app.outline, data), []).append((cluster, app))
    groups = sorted(alike.values(), key=_rank)
    shown = groups if len(groups) <= _ROWS_SHOWN + 1 else groups[:_ROWS_SHOWN]
    titled = [(_title(group, quote), group) for group in shown]
    if rest := [each for group in groups[len(shown) :] for each in group]:
        titled.append((f"{len(groups) - len(shown)} more", rest))
    not_analysed = {
        (finding.cluster, object_id)
        for finding in report.findings
        if finding.rule == "not-analysed"
        for object_id in finding.objects
    }
    values = {(each.cluster, name) for each in report.unrendered for name in each.values_from}
    table, above = [], None
    for title, group in titled:
        row = _row(title, group, not_analysed, names, quote)
        if _NOT_ANALYSED not in row.data and any(_hides_a_chart(*e, values) for e in group):
            row.data.append(_NOT_RENDERED)
        clusters = {cluster for cluster, _ in group}
        repeats = clusters == above and len(row.clusters) > _LONG_PHRASE
        table.append(row._replace(clusters="as above") if repeats else row)
        above = clusters
    return table


def _hides_a_chart(cluster: str, app: App, values: Collection[tuple[str, str]]) -> bool:
    """Whether it has a HelmRelease without its objects, or the values of such a release.

    `values` has the cluster and id of each object from which an unrendered release took values.
    """
    owners = {item.owner for item in app.objects}
    for item in app.objects:
        kind = ObjectId.parse(item.id).kind
        if kind == "HelmRelease" and item.fate != "moved" and item.id not in owners:
            return True
        if (cluster, item.id) in values:
            return True
    return False


def _name(tops: Sequence[ObjectRecord]) -> str:
    def rank(item: ObjectRecord) -> tuple[int, bool, str]:
        kind = ObjectId.parse(item.id).kind
        place = _NAMES_AN_APP.index(kind) if kind in _NAMES_AN_APP else len(_NAMES_AN_APP)
        return place, not holds_data(item), item.id

    lead = min(tops, key=rank)
    return label(lead) + (f" on {lead.target}" if lead.target else "")


def _title(group: Sequence[tuple[str, App]], quote: Callable[[str], str]) -> str:
    return quote(group[0][1].name) + " and more" * any(app.is_loose for _, app in group)


def _rank(group: Sequence[tuple[str, App]]) -> tuple[object, ...]:
    app = group[0][1]
    return (
        not any(holds_data(item) and _data_fate(item) != _STAYS for item in app.objects),
        not any(is_production(cluster) for cluster, _ in group),
        min(urgency(item.fate) for item in app.objects),
        -sum(len(each.objects) for _, each in group),
        app.name,
    )


def _row(
    title: str,
    group: Sequence[tuple[str, App]],
    not_analysed: Collection[tuple[str, str]],
    names: ClusterNames,
    quote: Callable[[str], str],
) -> Row:
    tallies: dict[str, Counter[str]] = {}
    data: dict[str, dict[str, set[str]]] = {}
    for cluster, app in group:
        tally = tallies.setdefault(cluster, Counter())
        for item in app.objects:
            tally[item.fate if item.fate in FATES else "unknown"] += 1
            if holds_data(item):
                data.setdefault(_data_fate(item), {}).setdefault(label(item), set()).add(cluster)
    lines = [
        f"{fate}: {_holders(data[fate], len(tallies), names, quote)}"
        for fate in (_LOST, _MAY_BE_LOST, _LOST_LATER, _STAYS)
        if fate in data
    ]
    counts = ", ".join(_counts(list(tallies.values()))) + " in each" * (len(tallies) > 1)
    if any((cluster, item.id) in not_analysed for cluster, app in group for item in app.objects):
        lines.append(_NOT_ANALYSED)
    return Row(title, names.phrase(tallies, quote), counts, lines)


def _counts(tallies: Sequence[Counter[str]]) -> Iterator[str]:
    for fate in FATES:
        least, most = (pick(tally[fate] for tally in tallies) for pick in (min, max))
        if most:
            number = str(most) if least == most else f"{least} to {most}"
            yield f"{number} {fate}"


def _holders(
    holders: dict[str, set[str]], clusters: int, names: ClusterNames, quote: Callable[[str], str]
) -> str:
    """What holds data, with the clusters of any that is not in all of the row's."""
    ordered = sorted(holders, key=lambda name: (not any(map(is_production, holders[name])), name))
    return listing(
        [
            quote(name)
            if len(holders[name]) == clusters or index > _DATA_NAMED
            else f"{quote(name)} (in {names.phrase(holders[name], quote, 1)})"
            for index, name in enumerate(ordered)
        ],
        _DATA_NAMED,
    )


def _data_fate(item: ObjectRecord) -> str:
    fate = _DATA_FATES.get(item.fate, _MAY_BE_LOST)
    other = _DATA_FATES.get(item.other_fate or "")
    return _MAY_BE_LOST if fate == _LOST and not item.certain and other != _LOST else fate
