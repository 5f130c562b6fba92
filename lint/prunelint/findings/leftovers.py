"""Makes findings for objects that were already left behind, with steps to clean them up."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from prunelint.findings.advice.cleanup import InUse, clean_up
from prunelint.findings.advice.steps import Step
from prunelint.findings.explanations import because
from prunelint.findings.fingerprints import fingerprint
from prunelint.findings.judging import Judgement, object_records
from prunelint.findings.locating import Ends, Location
from prunelint.model.helm_release import ReleaseId
from prunelint.plan.adoption import Adopter
from prunelint.plan.leftovers import Leftover, left_by
from prunelint.plan.records import Fate, Plan
from prunelint.records.audit import CommitRecord, LeftoversRecord
from prunelint.records.check import FindingRecord, ObjectRecord, Severity
from prunelint.words import count


class JudgedLeftover(NamedTuple):
    """A `Leftover`, with the commit, rule and location to report it under.

    It refers to no `State`, so that a long history can be walked in little memory.
    """

    left: Leftover
    commit: CommitRecord | None
    rule: str
    severity: Severity
    allowed: str | None
    at: Location
    record: ObjectRecord | None

    def unsure(self) -> JudgedLeftover:
        """The leftover as one that may not exist, and so is at most a warning."""
        return self._replace(
            left=self.left._replace(reason=self.left.reason._replace(certain=False)),
            severity="warning" if self.severity == "error" else self.severity,
            record=self.record and self.record._replace(certain=False),
        )


class Site(NamedTuple):
    """The cluster as it is today: its name, kubeconfig context and what Git declares for it."""

    name: str
    context: str | None = None
    release_ids: Collection[ReleaseId] = ()
    adopters: Collection[Adopter] = ()


def leftovers_of(
    judgements: Iterable[Judgement], plan: Plan, commit: CommitRecord, ends: Ends
) -> Iterator[JudgedLeftover]:
    """The leftovers that one commit's judgements report."""
    for each in judgements:
        named = set(each.keys)
        found = [left for left in left_by(each.case, plan) if left.key in named or left.part]
        outcomes = {left.key: plan.outcomes[left.key] for left in found if not left.part}
        located = object_records(plan._replace(outcomes=outcomes), each.cluster, ends)
        records = dict(zip(sorted(outcomes), located, strict=True))
        for left in found:
            at, record = ends.locate(left.reason.at), None if left.part else records[left.key]
            yield JudgedLeftover(left, commit, each.rule, each.severity, each.allowed, at, record)


def leftovers_record(found: Sequence[tuple[Site, JudgedLeftover]]) -> LeftoversRecord:
    """The record of one commit's leftovers, with a finding for each cause."""
    groups: dict[object, tuple[Site, list[JudgedLeftover]]] = {}
    for site, each in found:
        cause = (site.name, each.rule, each.severity, each.allowed, each.left.reason.identity)
        groups.setdefault(cause, (site, []))[1].append(each)
    return LeftoversRecord(
        found[0][1].commit,
        tuple(each.record._replace(cluster=site.name) for site, each in found if each.record),
        tuple(_finding(site, group) for site, group in groups.values()),
    )


def _finding(site: Site, group: Sequence[JudgedLeftover]) -> FindingRecord:
    first, lefts = group[0], sorted((each.left for each in group), key=lambda left: left.key)
    reason, certain = first.left.reason, all(left.reason.certain for left in lefts)
    identity = repr((first.commit, first.rule, site.name, reason.identity, first.allowed))
    fix = [step.text(site.context) for step in _fix_steps(lefts, site, first.rule)]
    return FindingRecord(
        rule=first.rule,
        severity=first.severity,
        cluster=site.name,
        target=first.left.key.target or None,
        cause=reason.cause.value,
        certain=certain,
        evidence="cluster" if reason.observed else "git",
        fingerprint=fingerprint(identity),
        objects=tuple(str(left.key.id) for left in lefts),
        message=f"{_what_happens(lefts, certain)}, {because(reason)}",
        fix=first.at.with_its_repository(fix),
        path=first.at.path,
        line=first.at.line,
        revision=first.at.revision,
        excerpt=first.at.excerpt,
        allowed=first.allowed,
        repository=first.at.repository,
    )


def _what_happens(lefts: Sequence[Leftover], certain: bool) -> str:
    left, is_single = lefts[0], len(lefts) == 1 and lefts[0].part != "unnamed"
    if len(lefts) > 1:
        subject = count(len(lefts), "object")
    elif left.part == "unnamed":
        subject = f"The objects of {left.key.id.label}"
    else:
        is_release = left.part and left.release
        subject = f"Helm release {left.release.name}" if left.release and is_release else ""
    verb = ("is" if is_single else "are") if certain else "may be"
    state = "waiting to be deleted" if left.fate is Fate.BLOCKED else "left behind"
    return f"{subject or left.key.id.label} {verb} {state}"


def _fix_steps(lefts: Sequence[Leftover], site: Site, rule: str) -> Iterator[Step]:
    them = "it" if len(lefts) == 1 and lefts[0].part != "unnamed" else "them"
    if lefts[0].fate is Fate.BLOCKED:
        yield Step(f"Flux prunes {them} once that is mended.")
        return
    keep = Step(
        f"To keep {them}: restore {them} in Git, or allow `{rule}` for {them} in .prunelint."
    )
    # A live audit has seen for itself that nothing adopted them.
    lefts = [e._replace(earlier_adopters=None) if e.reason.observed else e for e in lefts]
    steps = clean_up(
        lefts, InUse(site.release_ids, site.adopters), f"To delete {them}", "To delete the others"
    )
    in_order = [*steps.look, *steps.delete]
    yield from [*in_order, keep] if steps.is_complete else [keep, *in_order]


def by_commit(found: Sequence[tuple[Site, JudgedLeftover]]) -> tuple[LeftoversRecord, ...]:
    """A record for each commit's leftovers, which must be adjacent in `found`."""
    groups = groupby(found, lambda entry: entry[1].commit)
    return tuple(leftovers_record(list(group)) for _, group in groups)
