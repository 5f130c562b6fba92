"""What an audit could not see or had to assume, gathered commit by commit."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence

from prunelint.analysis import notices
from prunelint.analysis.history.deletions import Deletions
from prunelint.analysis.history.replay import CommitPlans
from prunelint.analysis.project import Project
from prunelint.analysis.releases.remarks import uninstalled_unseen
from prunelint.findings.rule import Rule
from prunelint.model.objects import Key
from prunelint.model.state import State
from prunelint.plan.records import Cause
from prunelint.records.audit import UnjudgedRecord
from prunelint.words import count, listing

_FILES_NAMED = 5


class Doubts:
    """The commits that were not judged in full, and the assumptions behind the others."""

    def __init__(self, project: Project, rules: Sequence[Rule]) -> None:
        self._project = project
        unknowns = (cause for rule in rules if rule.name == "not-analysed" for cause in rule.causes)
        self._not_judged = {Cause.BUILD_FAILED, Cause.ROOT_MOVED, *unknowns}
        self._guesses: dict[str, None] = {}
        self._assumed_roots: dict[str, None] = {}
        self.unjudged: list[UnjudgedRecord] = []
        self.unseen: dict[str, None] = {}
        """The files that lost objects while no cluster built them."""
        self.deletions = Deletions()
        self._uninstalls = 0

    def enter(self, step: CommitPlans) -> None:
        plans = {plan.head.root.name: plan for plan in step.plans.values()}
        causes = (case.reason.cause for plan in plans.values() for case in plan.cases)
        if cause := step.problem or next((c.value for c in causes if c in self._not_judged), None):
            self.unjudged.append(UnjudgedRecord(step.commit.id, cause))
        self.unseen.update(dict.fromkeys(step.unseen))
        self.deletions.enter(step)
        for name, plan in plans.items():
            if plan.outcomes:
                self._uninstalls += len(list(uninstalled_unseen(plan)))
                sources = self._project.cluster(plan.base.root, step.commit.before).settings.sources
                self._guesses.update(dict.fromkeys(notices.assumed_sources([(plan, sources)])))
                if notices.assumes_prune(plan.base):
                    self._assumed_roots[name] = None

    def notices(self, states: Mapping[str, State], read: Collection[str]) -> Iterator[str]:
        """The notices, given the clusters as they are now. `read` names those read live."""
        if self.unseen:
            yield (
                f"Objects were dropped from {listing(list(self.unseen), _FILES_NAMED)}, which no "
                "audited cluster built then, so those were not seen."
            )
        if self._uninstalls and not self._project.charts:
            releases = count(self._uninstalls, "removed HelmRelease")
            yield f"What Helm left of {releases} was not looked into: `--charts` does that."
        yield from notices.wrong_roots(states)
        yield from notices.assumed_roots([name for name in self._assumed_roots if name not in read])
        if states.keys() - read:
            yield from self._guesses
        deleted = self.deletions.clusters
        if owners := {key for name in deleted if name not in read for key in deleted[name]}:
            yield (
                f"This assumes that `flux suspend` had not stopped {_named(owners)} when Git "
                "removed it. `prunelint audit --live` finds what that left."
            )


def _named(owners: set[Key]) -> str:
    if len(owners) == 1:
        return min(owners).id.label
    kinds = sorted({key.id.kind for key in owners})
    return f"any {' or '.join(kinds)} ({count(len(owners), 'such removal')})"
