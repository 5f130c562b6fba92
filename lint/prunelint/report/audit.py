"""The report of `audit`, for a terminal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from prunelint.manifests.identity import ObjectId
from prunelint.records.audit import AuditReport, LeftoversRecord
from prunelint.report.clusters import ClusterNames
from prunelint.report.grouping import across_clusters
from prunelint.report.objects import label
from prunelint.report.style import bold, dim, notes, wrapped
from prunelint.report.text import finding_lines, headline
from prunelint.words import count, listing

_NAMED = 20  # objects or clusters, in one finding


def render(report: AuditReport, width: int | None = None) -> str:
    names = ClusterNames([c.name for c in report.clusters] + [f.cluster for f in report.findings])
    blocks = [
        list(map(dim, wrapped(report.compared, width))),
        *(list(_commit(group, names, width)) for group in report.leftovers),
        *notes(report.notices, width),
        [bold(_total(report)), *wrapped(_unjudged(report), width)],
    ]
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def _commit(group: LeftoversRecord, names: ClusterNames, width: int | None) -> Iterator[str]:
    commit = group.commit
    title = f"{commit.id[:10]} {commit.date} {commit.subject}" if commit else "In the cluster"
    yield from map(bold, wrapped(title, width))
    labels = {item.id: label(item) for item in group.objects}
    inner = width and width - 2
    for finding, clusters in across_clusters(group.findings):
        at = commit and (commit.parent if finding.revision == "base" else commit.id)
        named = names.phrase(clusters, most=_NAMED) if len(names) > 1 else ""
        lines = finding_lines(finding, at, named, inner)
        plain = [ObjectId.parse(each).label for each in finding.objects]
        shown = [labels.get(*pair) for pair in zip(finding.objects, plain, strict=True)]
        if len(shown) > 1 or shown != plain:
            below = len(headline(finding, inner))
            lines[below:below] = wrapped(listing(shown, _NAMED), inner, "  ")
        yield from (f"  {line}" for line in lines)


def _total(report: AuditReport) -> str:
    allowed = sum(len(each.objects) for each in report.findings if each.allowed is not None)
    total = sum(len(each.objects) for each in report.findings)
    if report.partial:
        return f"Interrupted, so this is partial: {count(total, 'leftover')} so far."
    if not total:
        is_whole = not (report.unjudged or report.unseen or report.shallow)
        return "Nothing was left behind." if is_whole else "No leftover in what was seen."
    commits = sum(group.commit is not None for group in report.leftovers)
    origin = f" from {count(commits, 'commit')}" if commits else ""
    return f"{count(total, 'leftover')}{origin}" + (f", {allowed} allowed." if allowed else ".")


def _unjudged(report: AuditReport) -> str:
    causes = Counter(each.cause for each in report.unjudged)
    tally = ", ".join(f"{number} {cause}" for cause, number in causes.most_common())
    which = f" ({tally}); --format json lists them" if causes else ""
    return f"{count(causes.total(), 'commit')} could not be judged in full{which}."
