"""Applies the rules to a cluster's plan, and makes the finding and object records."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from prunelint.config.settings import RuleLevel
from prunelint.findings.allowances import Allowances
from prunelint.findings.fingerprints import fingerprint
from prunelint.findings.joining import joined
from prunelint.findings.locating import Ends
from prunelint.findings.rule import Finding, Rule
from prunelint.model.objects import Declared, Key
from prunelint.plan.records import Case, Cause, Fate, Plan, Reason
from prunelint.records.check import FindingRecord, ObjectRecord, Revision, Severity

# Causes that concern the head, and are located there if the file is the same in both revisions.
_ABOUT_THE_HEAD = frozenset(
    {
        *(Cause.BUILD_FAILED, Cause.APPLY_FAILED, Cause.API_STOPS_APPLY, Cause.DEPENDENCY_CYCLE),
        *(Cause.DEPENDENCY_REMOVED, Cause.SOURCE_REMOVED, Cause.VARIABLES_REMOVED),
        Cause.DEPENDENCY_MISSING,
        Cause.COPY_SOURCE_REMOVED,
        Cause.IMMUTABLE_FIELD_CHANGED,
        Cause.NEEDED_BY_RELEASE,
        Cause.CLAIM_IN_USE,
        Cause.STORAGE_CLASS_IN_USE,
        Cause.STILL_REFERENCED,
        Cause.RECREATED_BY_FORCE,
        Cause.FORCE_TURNED_ON,
        Cause.NAMESPACE_RENAMED,
    }
)


class Judgement(NamedTuple):
    """A rule's finding on one case, with its final severity and any allowance's reason."""

    cluster: str
    rule: str
    severity: Severity
    case: Case
    finding: Finding
    allowed: str | None

    @property
    def keys(self) -> list[Key]:
        """The objects that the finding is about, or its culprits if it lists no objects."""
        objects = self.case.objects if self.finding.objects is None else self.finding.objects
        return [item.key for item in objects] or [each.culprit for each in self.case.reasons]


def judge(
    plan: Plan,
    cluster: str,
    rules: Sequence[Rule],
    levels: Mapping[str, RuleLevel],
    allowances: Allowances,
) -> Iterator[Judgement]:
    """Runs each case of the plan through its rule, applying rule levels and allowances."""
    by_cause = {cause: rule for rule in rules for cause in rule.causes}
    parts = (
        part
        for case in plan.cases
        for part in allowances.split(by_cause[case.reason.cause].name, cluster, case)
    )
    for case, allowed in joined(parts):
        rule = by_cause[case.reason.cause]
        level = levels.get(rule.name)
        if level == "off":
            continue
        for finding in rule.check(case, plan):
            own = finding.severity or rule.severity
            # A configured level overrides a rule's warnings and errors, but not its notes.
            severity = own if own == "note" else level or own
            yield Judgement(cluster, rule.name, severity, case, finding, allowed)


def finding_records(
    judgements: Sequence[Judgement],
    ends: Ends,
    contexts: Mapping[str, str | None],
    how_to_allow: Callable[[Judgement, str], str],
) -> Iterator[FindingRecord]:
    """The report record of each judgement, with its location, fingerprint and fix.

    `how_to_allow` takes a judgement and a purpose, and returns the step that allows the finding.
    """
    seen: Counter[str] = Counter()
    # What still fails keeps the plain fingerprint when a part of it is allowed.
    for each in sorted(
        judgements, key=lambda j: (j.allowed is not None, j.severity == "note", j.keys)
    ):
        reason, finding = each.case.reason, each.finding
        prefer: Revision = "head" if reason.cause in _ABOUT_THE_HEAD else "base"
        location = ends.locate(reason.at, prefer)
        target = each.keys[0].target or None
        identity = repr(
            (each.rule, each.cluster, target, reason.cause.value, str(reason.culprit.id))
        )
        seen[identity] += 1
        is_named_live = any(item.resource is None for item in each.case.objects)
        is_observed = reason.observed or (is_named_live and reason.cause is not Cause.NOT_READABLE)
        fix = [
            how_to_allow(each, step.prose)
            if step.is_allowance
            else step.text(contexts[each.cluster])
            for step in finding.fix
            if not (step.is_allowance and each.severity == "note")
        ]
        yield FindingRecord(
            rule=each.rule,
            severity=each.severity,
            cluster=each.cluster,
            target=target,
            cause=reason.cause.value,
            certain=reason.certain,
            evidence="cluster" if is_observed else "git",
            fingerprint=fingerprint(f"{identity}{seen[identity]}"),
            objects=tuple(str(key.id) for key in each.keys),
            message=finding.message,
            fix=location.with_its_repository(fix),
            path=location.path,
            line=location.line,
            revision=location.revision,
            excerpt=location.excerpt,
            allowed=each.allowed,
            detail=finding.detail + _of_the_race(reason),
            repository=location.repository,
        )


def _of_the_race(reason: Reason) -> str:
    if reason.other_fate is None or reason.other_fate in (Fate.MOVED, Fate.KEPT):
        return ""
    other = reason.other_fate.value
    return f" This is a race: if Flux works in another order, the fate is `{other}` instead."


def object_records(plan: Plan, cluster: str, ends: Ends) -> Iterator[ObjectRecord]:
    """The report record of each outcome in the plan, sorted by key."""
    for key, outcome in sorted(plan.outcomes.items()):
        location = ends.locate(outcome.object.place)
        yield ObjectRecord(
            cluster=cluster,
            id=str(key.id),
            fate=outcome.fate.value,
            cause=outcome.cause.value,
            certain=outcome.reason.certain,
            target=key.target or None,
            via=_id(outcome.via),
            new_owner=_id(outcome.new_owner),
            owner=_id(outcome.owner),
            path=location.path,
            line=location.line,
            revision=location.revision,
            other_fate=other.value if (other := outcome.reason.other_fate) else None,
            holds_data=plan.holds_data(outcome.object),
            probable_id=_probable_id(outcome.object),
            repository=location.repository,
        )


def _probable_id(item: Declared) -> str | None:
    if not (item.resource and item.resource.defaults):
        return None
    namespace, name = item.resource.defaults
    # A cluster-scoped object has no namespace, whatever its manifest says.
    probable = item.id._replace(namespace=item.id.namespace and namespace, name=name)
    return str(probable) if probable != item.id else None


def _id(key: Key | None) -> str | None:
    return str(key.id) if key else None
