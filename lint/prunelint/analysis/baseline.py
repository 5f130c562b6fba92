"""`audit --write-baseline`: accepts today's leftovers, so that only new ones fail an audit."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from prunelint.config import writing
from prunelint.config.load import FILE_NAMES, MOST_BYTES
from prunelint.errors import InputError
from prunelint.records.audit import AuditReport, LeftoversRecord
from prunelint.words import count

_MOST_OBJECTS = 10
"""For more, one entry stands for all that a commit left under a rule, to keep the file small."""


def write_baseline(top: Path, report: AuditReport, by_cluster: bool) -> AuditReport:
    """Adds `allow` entries for the report's leftovers, and returns it with those allowed.

    `by_cluster` limits each entry to its cluster, for an audit that did not cover them all.
    """
    if report.partial:
        return _noting(report, "No baseline was written.")
    entries = [entry for group in report.leftovers for entry in _entries(group, by_cluster)]
    file = next((name for name in FILE_NAMES if (top / name).is_file()), FILE_NAMES[0])
    if entries:
        content = writing.extended(file, writing.read(top, file), {"allow": entries})
        if len(content) > MOST_BYTES:
            raise InputError(
                f"The baseline would take {file} over its limit of {MOST_BYTES // 2**10} KiB.",
                "Nothing changed. Audit less history, with `--since DATE`.",
            )
        writing.write(top, file, content)
        remark = f"Added {count(len(entries), 'allowance')} to {file}. Commit it."
    else:
        remark = f"There is nothing to add to {file}."
    report = report._replace(leftovers=tuple(map(_allowed, report.leftovers)))
    if rest := sum(len(each.objects) for each in report.findings if each.allowed is None):
        remark += (
            f" No commit explains {count(rest, 'leftover')}, and an entry without one would "
            "allow later removals too. Delete those, or allow them by hand."
        )
    return _noting(report, remark)


def _entries(group: LeftoversRecord, by_cluster: bool) -> Iterator[dict[str, str]]:
    if not group.commit:
        return
    objects: dict[tuple[str, str], set[str]] = {}
    for each in group.findings:
        if each.allowed is None:
            objects.setdefault((each.rule, each.cluster * by_cluster), set()).update(each.objects)
    for (rule, cluster), ids in objects.items():
        for name in sorted(ids) if len(ids) <= _MOST_OBJECTS else [""]:
            entry = {"rule": rule, "object": name, "cluster": cluster, "commit": group.commit.id}
            yield {key: value for key, value in entry.items() if value} | {"reason": _reason(group)}


def _reason(group: LeftoversRecord) -> str:
    assert group.commit
    return f"In the baseline, left on {group.commit.date}"


def _allowed(group: LeftoversRecord) -> LeftoversRecord:
    if not group.commit:
        return group
    findings = (each._replace(allowed=each.allowed or _reason(group)) for each in group.findings)
    return group._replace(findings=tuple(findings))


def _noting(report: AuditReport, remark: str) -> AuditReport:
    return report._replace(notices=(*report.notices, remark))
