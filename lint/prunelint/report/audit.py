"""The report of `audit`, for a terminal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from prunelint.manifests.identity import ObjectId
from prunelint.records.audit import AuditReport, LeftoversRecord
from prunelint.report.grouping import across_clusters
from prunelint.report.plain import printable
from prunelint.report.style import bold, dim, step
from prunelint.report.text import finding_lines
from prunelint.words import count, listing

_OBJECTS_NAMED = 20


def render(report: AuditReport) -> str:
    names = {each.name for each in report.clusters} | {each.cluster for each in report.findings}
    blocks = [
        [dim(report.compared)],
        *(list(_commit(group, len(names) > 1)) for group in report.leftovers),
        *(list(step(f"Note: {notice}", indent="")) for notice in report.notices),
        [bold(_total(report)), _unjudged(report)],
    ]
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def _commit(group: LeftoversRecord, name_clusters: bool) -> Iterator[str]:
    commit = group.commit
    yield bold(f"{commit.id[:10]} {commit.date} {commit.subject}" if commit else "In the cluster")
    for finding, clusters in across_clusters(group.findings):
        at = commit and (commit.parent if finding.revision == "base" else commit.id)
        headline, *rest = finding_lines(finding, at, clusters if name_clusters else ())
        yield f"  {headline}"
        if len(finding.objects) > 1:
            labels = [ObjectId.parse(each).label for each in finding.objects]
            yield printable(f"    {listing(labels, _OBJECTS_NAMED)}")
        yield from (f"  {line}" for line in rest)


def _total(report: AuditReport) -> str:
    allowed = sum(len(each.objects) for each in report.findings if each.allowed is not None)
    total = sum(len(each.objects) for each in report.findings)
    if not total:
        return "Nothing was left behind."
    commits = sum(group.commit is not None for group in report.leftovers)
    origin = f" from {count(commits, 'commit')}" if commits else ""
    return f"{count(total, 'leftover')}{origin}" + (f", {allowed} allowed." if allowed else ".")


def _unjudged(report: AuditReport) -> str:
    causes = Counter(each.cause for each in report.unjudged)
    tally = ", ".join(f"{number} {cause}" for cause, number in causes.most_common())
    which = f" ({tally}); --format json lists them" if causes else ""
    return f"{count(causes.total(), 'commit')} could not be judged in full{which}."
