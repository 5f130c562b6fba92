"""The report of `check`, for a terminal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from prunelint.records.check import ClusterRecord, FindingRecord, RemedyRecord, Report
from prunelint.report import fate_tree, removals, table
from prunelint.report.clusters import ClusterNames
from prunelint.report.grouping import across_clusters
from prunelint.report.plain import FROM_THE_CLUSTER, commit_of, excerpt, place, printable
from prunelint.report.plans import cluster_names, shared_plans
from prunelint.report.style import bold, coloured, dim, notes, step, wrapped
from prunelint.words import count

_TABLE_FROM_LINES = 12
_TREE_LINES = 30
_CLUSTERS_NAMED = 20
_IN_FULL_PER_RULE = 4
_IN_BRIEF_PER_RULE = 10


def render(report: Report, width: int | None = None) -> str:
    """The report, with its prose wrapped to `width` if there is one."""
    opening = list(map(dim, wrapped(report.compared, width)))
    if not report.objects and not report.findings:
        second = wrapped(" ".join([report.summary, *report.notices]), width)
        return "\n".join([*opening, *second]) + "\n"
    names = cluster_names(report)
    drawn = list(trees(report))
    blocks = [opening]
    # Short trees are read at a glance, and a table would only repeat them.
    if sum(map(len, drawn)) >= _TABLE_FROM_LINES or len(report.objects) >= 2 * _TABLE_FROM_LINES:
        blocks.append(list(table.lines(removals.rows(report, names, printable), width)))
    blocks += [*drawn, *_findings(report, names, width)]
    if report.remedy:
        blocks.append(list(step(remedy_step(report.remedy, report.findings), width, indent="")))
    blocks += notes(report.notices, width)
    blocks.append(list(map(bold, wrapped(report.summary, width))))
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def remedy_step(remedy: RemedyRecord, findings: Sequence[FindingRecord]) -> str:
    """The step that names the `fix` command: a line of prose, then the command."""
    stages = count(len(remedy.stages), "merge")
    doubt = ", for what was analysed" * any(each.rule == "not-analysed" for each in findings)
    return f"There is a safe way through, in {stages}{doubt}. For its patches:\n{remedy.command}"


def heading(clusters: Sequence[ClusterRecord], names: ClusterNames | None = None) -> str:
    """The clusters, as patterns if `names` has the others, and their Flux versions."""
    versions = sorted({each.flux_version for each in clusters if each.flux_version})
    known = f" (Flux {', '.join(versions)})" if versions else ""
    phrase = (names or ClusterNames(())).phrase([c.name for c in clusters], most=_CLUSTERS_NAMED)
    return bold(phrase) + dim(known)


def finding_lines(
    finding: FindingRecord, commit: str | None, clusters: str, width: int | None
) -> list[str]:
    """A finding in full. `clusters` names those that have it, or is empty."""
    lines = headline(finding, width)
    if where := place(finding):
        commit = None if finding.repository else commit
        lines.append(f"  --> {printable(where)}" + dim(f" (at {commit[:7]})" if commit else ""))
    if (quoted := excerpt(finding)) is not None:
        lines.append(f"  {dim(f'{finding.line} |')} {printable(quoted)}")
    if finding.evidence == "cluster":
        lines.append(f"  {FROM_THE_CLUSTER}")
    if clusters:
        lines += wrapped(f"In {clusters}.", width, "  ")
    if finding.allowed is not None:
        return lines + wrapped(f"Allowed: {finding.allowed}", width, "  ")
    advice = filter(None, (finding.detail, *finding.fix))
    return lines + [line for text in advice for line in step(text, width)]


def headline(finding: FindingRecord, width: int | None) -> list[str]:
    """The lines of a finding's severity, rule and message."""
    level = finding.severity if finding.allowed is None else "allowed"
    tag = printable(f"{level}[{finding.rule}]")
    first, *rest = wrapped(finding.message, width, f"{tag}: ", "  ")
    return [f"{coloured(level, tag)}: {bold(first[len(tag) + 2 :])}", *map(bold, rest)]


def trees(report: Report) -> Iterator[list[str]]:
    """A tree for each distinct plan. After a screenful, only what holds data is named."""
    names = cluster_names(report)
    drawn = 0
    for plan in shared_plans(report):
        extent: fate_tree.Extent = "data" if drawn > _TREE_LINES else "folded"
        tree = list(fate_tree.lines(plan.objects, extent, plan.only_in, names))
        drawn += len(tree)
        yield [heading(plan.clusters, names), *tree]


def _findings(report: Report, names: ClusterNames, width: int | None) -> Iterator[list[str]]:
    seen: Counter[tuple[str, str]] = Counter()
    brief: dict[tuple[str, str], list[FindingRecord]] = {}
    for finding, clusters in across_clusters(report.findings):
        kind = (finding.severity, finding.rule)
        seen[kind] += 1
        if seen[kind] <= _IN_FULL_PER_RULE:
            named = names.phrase(clusters, most=_CLUSTERS_NAMED) if len(names) > 1 else ""
            yield finding_lines(finding, commit_of(finding, report), named, width)
        else:
            brief.setdefault(kind, []).append(finding)
    for (_, rule), findings in brief.items():
        rest = f"… {len(findings)} more of {rule}: see --format json for all, with their fixes."
        shown = [line for each in findings[:_IN_BRIEF_PER_RULE] for line in headline(each, width)]
        yield [*shown, *map(dim, wrapped(rest, width))]
