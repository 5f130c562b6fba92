"""The allowances of a range's commits, and how far each reaches."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from functools import cache

from prunelint.analysis.project import Project
from prunelint.config import trailers
from prunelint.config.settings import Allowance
from prunelint.findings.allowances import Allowances, gather, to_allow
from prunelint.findings.rule import Rule
from prunelint.git.comparison import Comparison, between, from_merge_base
from prunelint.model.objects import Key
from prunelint.plan.records import Plan


def allowances_of(
    project: Project,
    comparison: Comparison,
    plans: Mapping[str, Plan],
    plans_for: Callable[[Comparison], Iterable[Plan]],
    rules: Sequence[Rule],
    also: Iterable[Allowance] = (),
) -> Allowances:
    """The allowances for a range's plans: the settings', the commits' and `also`.

    A commit's allowance that names no object covers what the range raises up to that commit.
    `plans_for` plans such a part, and is called only once a finding depends on it.
    """
    repository, base = project.repository, comparison.base.commit
    rule_of = {cause: rule.name for rule in rules for cause in rule.causes}

    @cache
    def raised_by(commit: str) -> set[tuple[str, str, Key]] | None:
        """What the range raises up to this commit. None if later commits change no file."""
        if commit == comparison.head.commit:
            return None
        if base and repository.merge_base(base, commit):
            part = from_merge_base(repository, base, commit)
        else:
            part = between(repository, base, commit)
        if part.head.snapshot.files == comparison.head.snapshot.files:
            return None
        return {
            (rule_of[case.reason.cause], plan.base.root.name, key)
            for plan in plans_for(part)
            for case in plan.cases
            for key in to_allow(case)
        }

    def was_raised(commit: str, rule: str, cluster: str, key: Key) -> bool:
        raised = raised_by(commit)
        return raised is None or (rule, plans[cluster].base.root.name, key) in raised

    once = [each for c in comparison.commits for each in trailers.from_message(c.text, c.id)]
    names = [rule.name for rule in rules]
    head = comparison.head.commit
    return gather(project.settings, [*once, *also], names, date.today(), was_raised, head)
