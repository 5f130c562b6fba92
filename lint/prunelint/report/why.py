"""The report of `why`, for a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from prunelint.manifests.identity import ObjectId
from prunelint.records.check import ClusterRecord
from prunelint.records.why import AnswerRecord, WhyReport
from prunelint.report import fate_tree
from prunelint.report.clusters import ClusterNames
from prunelint.report.objects import label
from prunelint.report.plain import printable, where
from prunelint.report.style import bold, coloured, dim, notes, wrapped
from prunelint.report.text import finding_lines, heading
from prunelint.report.tree import switches

_FIELD_INDENT = 14


def render(report: WhyReport, width: int | None = None) -> str:
    known = {cluster.name: cluster for cluster in report.clusters}
    names = ClusterNames(known)
    alike: dict[tuple[str, ...], list[ClusterRecord]] = {}
    for answer in report.answers:
        cluster = known.get(answer.cluster, ClusterRecord(answer.cluster, None, None))
        alike.setdefault((_title(answer), *_lines(answer, width)), []).append(cluster)
    blocks = [
        [f"{title} in {heading(clusters, names)}", *rest]
        for (title, *rest), clusters in alike.items()
    ]
    blocks += notes(report.notices, width)
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def _title(answer: AnswerRecord) -> str:
    on = f" on {answer.target}" if answer.target else ""
    labels = (label(item) for item in answer.objects if item.id == answer.id)
    return bold(next(labels, ObjectId.parse(answer.id).label) + on)


def _lines(answer: AnswerRecord, width: int | None) -> Iterator[str]:
    room = width and width - _FIELD_INDENT
    commit = answer.removed_by
    if commit:
        yield from _field(
            "Removed", wrapped(f"{commit.id[:10]} {commit.date} {commit.subject}", room)
        )
    if answer.path:
        place = where(answer.path, answer.line, answer.repository)
        yield from _field("File" if answer.in_git else "Was in", [printable(place)])
    yield from _field("Owner", list(_owners(answer)))
    yield from _field("Tracking", wrapped(answer.tracking, room) if answer.tracking else [])
    yield from _field(
        "Cluster", wrapped(answer.cluster_shows, room) if answer.cluster_shows else []
    )
    if answer.fate and answer.explanation:
        doubt = "" if answer.certain else " (not certain)"
        verdict = wrapped(f"{answer.fate}{doubt}, {answer.explanation}", room)
        verdict[0] = coloured(answer.fate) + verdict[0].removeprefix(answer.fate)
        is_supposed = answer.in_git or (answer.in_inventory and not commit)
        yield from _field("If removed" if is_supposed else "Fate", verdict)
    if answer.unless_suspended:
        yield from _field("Unless", wrapped(_unless(answer), room))
    if len(answer.objects) > 1:
        yield from ["", *fate_tree.lines(answer.objects)]
    for finding in answer.findings:
        at = commit and (commit.parent if finding.revision == "base" else commit.id)
        yield from ["", *finding_lines(finding, at, "", width)]


def _unless(answer: AnswerRecord) -> str:
    owners = " or ".join(ObjectId.parse(each).label for each in answer.unless_suspended)
    left = "what it applied" if answer.id in answer.unless_suspended else "this object"
    return (
        f"{owners} was suspended in the cluster then. Git cannot show `flux suspend`, and it would "
        f"have left {left} running."
    ) + " `--live` looks for that." * (answer.cluster_shows is None)


def _owners(answer: AnswerRecord) -> Iterator[str]:
    """A line for each owner, and one after those whose files are in another repository."""
    lead = ""
    for repository, owners in groupby(answer.owners, lambda owner: owner.repository):
        for owner in owners:
            at = dim(printable(f"  {owner.path}:{owner.line}")) if owner.line else ""
            yield f"{lead}{printable(ObjectId.parse(owner.id).label)}{at}{switches(owner)}"
            lead = "under "
        if repository:
            yield dim(printable(f"in {repository}"))


def _field(name: str, lines: Sequence[str]) -> Iterator[str]:
    for number, line in enumerate(lines):
        yield f"  {dim((name * (number == 0)).ljust(10))}  {line}"
