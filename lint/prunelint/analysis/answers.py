"""The answer of `why` for one object in one plan."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import date

from prunelint.analysis.project import Project
from prunelint.analysis.query import Query
from prunelint.errors import InputError
from prunelint.findings import allowances
from prunelint.findings.advice import how_to_allow
from prunelint.findings.describing import owner_record, tracking
from prunelint.findings.explanations import explanation
from prunelint.findings.judging import finding_records, judge, object_records
from prunelint.findings.locating import Ends
from prunelint.findings.rule import Rule
from prunelint.manifests.identity import ObjectId
from prunelint.model.objects import Key
from prunelint.plan.records import Plan
from prunelint.records.why import AnswerRecord
from prunelint.words import listing


def single_match(
    query: Query, ids: Iterable[ObjectId], is_matched: bool = False
) -> ObjectId | None:
    """The one id that the query matches, or None. Several are an error."""
    found = sorted(set(ids if is_matched else filter(query.matches, ids)))
    if len(found) > 1:
        raise InputError(
            f"{query} may mean {listing(list(map(str, found)), 20)}.",
            "Give one of these ids, or the namespace with `-n`.",
        )
    return found[0] if found else None


def if_removed(
    project: Project, cluster: str, key: Key, plan: Plan, ends: Ends, rules: Sequence[Rule]
) -> AnswerRecord:
    """The answer for a removal that is only supposed, with the findings that it would raise."""
    settings, names = project.settings, [rule.name for rule in rules]
    allowed = allowances.gather(settings, (), names, date.today())
    judgements = list(judge(plan, cluster, rules, settings.levels(cluster), allowed))
    contexts = {cluster: project.context(cluster)}
    advice = how_to_allow.advice()
    return answer_for(cluster, key, plan, ends)._replace(
        objects=tuple(object_records(plan, cluster, ends)),
        findings=tuple(finding_records(judgements, ends, contexts, advice)),
    )


def answer_for(cluster: str, key: Key, plan: Plan, ends: Ends) -> AnswerRecord:
    """An object's owners and fate in a plan."""
    outcome = plan.outcomes[key]
    owner, location = plan.base.owners[outcome.owner], ends.locate(outcome.object.place)
    return AnswerRecord(
        cluster=cluster,
        id=str(key.id),
        target=key.target or None,
        in_git=True,
        path=location.path,
        line=location.line,
        repository=location.repository,
        owners=tuple(owner_record(each, ends) for each in plan.base.lineage(owner)),
        tracking=tracking(owner, plan.base),
        removed_by=None,
        fate=outcome.fate.value,
        cause=outcome.cause.value,
        certain=outcome.reason.certain,
        explanation=explanation(outcome),
    )
