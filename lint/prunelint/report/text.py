"""The report of `check`, for a terminal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from prunelint.records.check import ClusterRecord, FindingRecord, ObjectRecord, Report
from prunelint.report import fate_tree
from prunelint.report.grouping import across_clusters
from prunelint.report.plain import FROM_THE_CLUSTER, commit_of, place, printable
from prunelint.report.style import bold, coloured, dim, step
from prunelint.words import listing

_TREE_LINES = 30
_IN_FULL_PER_RULE = 4
_IN_BRIEF_PER_RULE = 10


def render(report: Report) -> str:
    if not report.objects and not report.findings:
        second = " ".join([report.summary, *report.notices])
        return f"{dim(report.compared)}\n{printable(second)}\n"
    blocks = [
        [dim(report.compared)],
        *_plans(report),
        *_findings(report),
        *(list(step(f"Note: {notice}", indent="")) for notice in report.notices),
        [bold(report.summary)],
    ]
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def heading(clusters: Sequence[ClusterRecord]) -> str:
    """The clusters' names and their Flux versions, as one line."""
    versions = sorted({each.flux_version for each in clusters if each.flux_version})
    known = f" (Flux {', '.join(versions)})" if versions else ""
    return bold(", ".join(each.name for each in clusters)) + dim(known)


def finding_lines(finding: FindingRecord, commit: str | None, clusters: Sequence[str]) -> list[str]:
    lines = [_headline(finding)]
    if where := place(finding):
        lines.append(f"  --> {printable(where)}" + dim(f" (at {commit[:7]})" if commit else ""))
    if finding.excerpt is not None:
        lines.append(f"  {dim(f'{finding.line} |')} {printable(finding.excerpt)}")
    if finding.evidence == "cluster":
        lines.append(f"  {FROM_THE_CLUSTER}")
    if clusters:
        lines.append(printable(f"  In {listing(clusters, 20)}."))
    if finding.allowed is not None:
        return [*lines, printable(f"  Allowed: {finding.allowed}")]
    return lines + [line for text in (finding.detail, *finding.fix) if text for line in step(text)]


def _plans(report: Report) -> Iterator[list[str]]:
    """A tree of fates for each distinct plan. After a screenful, the rest are only counted."""
    objects: dict[str, list[ObjectRecord]] = {}
    for item in report.objects:
        shown = item._replace(cluster="", path=None, line=None)
        objects.setdefault(item.cluster, []).append(shown)
    alike: dict[tuple[ObjectRecord, ...], list[ClusterRecord]] = {}
    known = {cluster.name: cluster for cluster in report.clusters}
    for name, items in objects.items():
        alike.setdefault(tuple(items), []).append(known.get(name, ClusterRecord(name, None, None)))
    drawn = 0
    for plan in sorted(alike, key=lambda plan: all(item.fate == "deleted" for item in plan)):
        tree = list(fate_tree.lines(plan, only_counts=drawn > _TREE_LINES))
        drawn += len(tree)
        yield [heading(alike[plan]), *tree]


def _findings(report: Report) -> Iterator[list[str]]:
    seen: Counter[tuple[str, str]] = Counter()
    brief: dict[tuple[str, str], list[str]] = {}
    for finding, clusters in across_clusters(report.findings):
        kind = (finding.severity, finding.rule)
        seen[kind] += 1
        if seen[kind] <= _IN_FULL_PER_RULE:
            named = clusters if len(report.clusters) > 1 else []
            yield finding_lines(finding, commit_of(finding, report), named)
        else:
            brief.setdefault(kind, []).append(_headline(finding))
    for (_, rule), headlines in brief.items():
        rest = f"… {len(headlines)} more of {rule}: see --format json for all, with their fixes."
        yield [*headlines[:_IN_BRIEF_PER_RULE], dim(rest)]


def _headline(finding: FindingRecord) -> str:
    level = finding.severity if finding.allowed is None else "allowed"
    return f"{coloured(level, printable(f'{level}[{finding.rule}]'))}: {bold(finding.message)}"
