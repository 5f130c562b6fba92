"""The report of `why`, for a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from prunelint.manifests.identity import ObjectId
from prunelint.records.check import ClusterRecord
from prunelint.records.why import AnswerRecord, WhyReport
from prunelint.report import fate_tree
from prunelint.report.plain import printable
from prunelint.report.style import bold, coloured, dim, step
from prunelint.report.text import finding_lines, heading
from prunelint.report.tree import switches


def render(report: WhyReport) -> str:
    known = {cluster.name: cluster for cluster in report.clusters}
    alike: dict[tuple[str, ...], list[ClusterRecord]] = {}
    for answer in report.answers:
        cluster = known.get(answer.cluster, ClusterRecord(answer.cluster, None, None))
        alike.setdefault((_title(answer), *_lines(answer)), []).append(cluster)
    blocks = [
        [f"{title} in {heading(clusters)}", *rest] for (title, *rest), clusters in alike.items()
    ]
    blocks += [list(step(f"Note: {notice}", indent="")) for notice in report.notices]
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def _title(answer: AnswerRecord) -> str:
    on = f" on {answer.target}" if answer.target else ""
    return bold(ObjectId.parse(answer.id).label + on)


def _lines(answer: AnswerRecord) -> Iterator[str]:
    commit = answer.removed_by
    if commit:
        yield from _field(
            "Removed", [printable(f"{commit.id[:10]} {commit.date} {commit.subject}")]
        )
    if answer.path:
        place = f"{answer.path}:{answer.line}" if answer.line else answer.path
        yield from _field("File" if answer.in_git else "Was in", [printable(place)])
    owners = [
        f"{'under ' * bool(depth)}{printable(ObjectId.parse(owner.id).label)}"
        + (dim(f"  {owner.path}:{owner.line}") if owner.line else "")
        + switches(owner)
        for depth, owner in enumerate(answer.owners)
    ]
    yield from _field("Owner", owners)
    yield from _field("Tracking", [printable(answer.tracking)] if answer.tracking else [])
    yield from _field("Cluster", [printable(answer.cluster_shows)] if answer.cluster_shows else [])
    if answer.fate and answer.explanation:
        doubt = "" if answer.certain else " (not certain)"
        verdict = f"{coloured(answer.fate)}{doubt}, {printable(answer.explanation)}"
        is_supposed = answer.in_git or (answer.in_inventory and not commit)
        yield from _field("If removed" if is_supposed else "Fate", [verdict])
    if len(answer.objects) > 1:
        yield from ["", *fate_tree.lines(answer.objects)]
    for finding in answer.findings:
        at = commit and (commit.parent if finding.revision == "base" else commit.id)
        yield from ["", *finding_lines(finding, at, ())]


def _field(name: str, lines: Sequence[str]) -> Iterator[str]:
    for number, line in enumerate(lines):
        yield f"  {dim((name * (number == 0)).ljust(10))}  {line}"
