"""Keeps track of what each commit leaves in a cluster, and of what later commits clear away."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from datetime import date

from prunelint.analysis.allowed import allowances_of
from prunelint.analysis.history.replay import CommitPlans, commit_record, walk
from prunelint.analysis.project import Project
from prunelint.findings import allowances
from prunelint.findings.judging import judge
from prunelint.findings.leftovers import JudgedLeftover, leftovers_of
from prunelint.findings.locating import Ends
from prunelint.findings.rule import Rule
from prunelint.git.comparison import Comparison, Side
from prunelint.model.elsewhere import Elsewhere
from prunelint.model.objects import Key
from prunelint.plan.leftovers import cleared_by, left_by
from prunelint.plan.records import Fate, Plan
from prunelint.words import listing


class Ledger:
    """The leftovers of each cluster, updated commit by commit."""

    def __init__(self, project: Project, rules: Sequence[Rule]) -> None:
        self._project, self._rules = project, rules
        names = [rule.name for rule in rules]
        self._clusters: dict[str, dict[object, tuple[int, JudgedLeftover]]] = {}
        self._commits = 0
        self._doubted: dict[Key, str] = {}
        self.standing_allowances = allowances.gather(project.settings, (), names, date.today())

    def enter(self, step: CommitPlans) -> None:
        """Adds what a commit leaves behind, and drops the leftovers that it clears."""
        self._commits += 1
        for plan in step.plans.values():
            before, after = plan.base.root, plan.head.root
            known = self._clusters[after.name] = self._clusters.pop(before.name, {})
            if known and plan.base.owners != plan.head.owners:
                is_cleared = cleared_by(plan)
                for identity in [key for key, (_, each) in known.items() if is_cleared(each.left)]:
                    del known[identity]
            for each in self._left_by(step, after.name, plan):
                identity = (each.left.key, each.left.part)
                if each.left.fate is not Fate.BLOCKED or identity not in known:
                    known[identity] = self._commits, each
        for doubt in step.doubts:
            for plan in doubt.plans.values():
                name = plan.head.root.name
                for each in self._left_by(doubt, name, plan):
                    self._clusters[name][each.left.key, each.left.part] = (
                        self._commits,
                        each.unsure(),
                    )
                    self._doubted[each.left.key] = doubt.commit.id

    def notices(self) -> Iterator[str]:
        """A notice if some leftovers depend on how their commits were pushed."""
        found = ((self._doubted.get(e.left.key), e.commit) for _, e in self.entries())
        if ids := [doubted[:7] for doubted, commit in found if commit and commit.id == doubted]:
            yield (
                f"Git does not show whether {listing(list(dict.fromkeys(ids)))} came in one push "
                "with the commits just before. If so, it left behind what it would have deleted."
            )

    def entries(self) -> list[tuple[str, JudgedLeftover]]:
        """The remaining leftovers, each with its cluster's name, oldest first."""
        numbered = [
            (number, name, each)
            for name, known in self._clusters.items()
            for number, each in known.values()
        ]
        numbered.sort(key=lambda entry: (entry[0], entry[1], entry[2].left.key))
        return [entry[1:] for entry in numbered]

    def _left_by(self, step: CommitPlans, cluster: str, plan: Plan) -> Iterator[JudgedLeftover]:
        commit, project = step.commit, self._project
        if not (cases := tuple(case for case in plan.cases if left_by(case, plan))):
            return

        def plans_for(part: Comparison) -> Iterable[Plan]:
            until = commit._replace(
                parent=part.base.commit, before=part.base.snapshot, after=part.head.snapshot
            )
            names = (cluster, plan.base.root.name)
            return next(walk(project, iter([until]), lambda r: r.name in names)).plans.values()

        whole = Comparison(
            Side(commit.parent, commit.before),
            Side(commit.id, commit.after),
            commit.subject,
            commits=tuple(project.repository.messages(commit.parent, commit.id)),
        )
        allowed = allowances_of(project, whole, {cluster: plan}, plans_for, self._rules)
        plan = plan._replace(cases=cases)
        judgements = judge(plan, cluster, self._rules, project.settings.levels(cluster), allowed)
        ends = Ends(commit.before, commit.after)
        for each in leftovers_of(judgements, plan, commit_record(commit), ends):
            # Another repository is read as it is now, and its switch may be younger.
            pin = each.at.repository
            yield each.unsure() if isinstance(pin, Elsewhere) and pin.date > commit.date else each
