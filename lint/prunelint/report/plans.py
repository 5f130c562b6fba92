"""Groups the clusters whose plans have the same outline, so that each group is drawn once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from prunelint.records.check import ClusterRecord, ObjectRecord, Report
from prunelint.report.clusters import ClusterNames, is_production
from prunelint.report.objects import by_cluster, parents
from prunelint.report.removals import apps


class SharedPlan(NamedTuple):
    """The objects of clusters in which the same apps have the same fates."""

    clusters: Sequence[ClusterRecord]
    objects: Sequence[ObjectRecord]
    only_in: Mapping[ObjectRecord, Sequence[str]]
    """The clusters of each object that not all of them have."""


def cluster_names(report: Report) -> ClusterNames:
    return ClusterNames(
        [each.name for each in report.clusters]
        + [each.cluster for each in report.objects]
        + [each.cluster for each in report.findings]
    )


def shared_plans(report: Report) -> list[SharedPlan]:
    """The distinct plans: production's first, then those that do more than delete."""
    alike: dict[object, dict[str, list[ObjectRecord]]] = {}
    for cluster, items in by_cluster(report.objects).items():
        # With the same parents, every object has the same place in the shared tree.
        outline = frozenset(parents(items).values()), frozenset(app.outline for app in apps(items))
        alike.setdefault(outline, {})[cluster] = items
    known = {cluster.name: cluster for cluster in report.clusters}
    plans = []
    for group in alike.values():
        where: dict[ObjectRecord, list[str]] = {}
        for cluster, items in group.items():
            # Clusters may read one manifest from different branches.
            for item in dict.fromkeys(each._replace(repository=None) for each in items):
                where.setdefault(item, []).append(cluster)
        clusters = [known.get(name, ClusterRecord(name, None, None)) for name in group]
        only_in = {item: names for item, names in where.items() if len(names) < len(group)}
        plans.append(SharedPlan(clusters, list(where), only_in))
    return sorted(
        plans,
        key=lambda plan: (
            not any(is_production(cluster.name) for cluster in plan.clusters),
            all(item.fate == "deleted" for item in plan.objects),
        ),
    )
