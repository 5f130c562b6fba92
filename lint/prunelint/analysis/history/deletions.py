"""The owners that history deleted. Each cleaned up only if `flux suspend` had not stopped it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from prunelint.analysis.history.replay import CommitPlans, commit_record
from prunelint.findings.locating import Ends, Location
from prunelint.model.objects import Key
from prunelint.plan.leftovers import Leftover, left_behind
from prunelint.plan.records import Fate, Plan
from prunelint.plan.tracking import probably_suspended
from prunelint.records.audit import CommitRecord


class Deletion(NamedTuple):
    """The commit that deleted an owner, where its manifest was, and what it should have taken."""

    commit: CommitRecord
    at: Location
    objects: frozenset[Key]
    release: Leftover | None
    """For a HelmRelease, the Helm release that a suspension would have left installed."""


class Deletions:
    """By cluster, the last deletion of each Kustomization, HelmRelease and ResourceSet."""

    def __init__(self) -> None:
        self.clusters: dict[str, dict[Key, Deletion]] = {}

    def enter(self, step: CommitPlans) -> None:
        ends = Ends(step.commit.before, step.commit.after)
        for plan in step.plans.values():
            known = self.clusters.pop(plan.base.root.name, {})
            self.clusters[plan.head.root.name] = known
            for key in plan.assumed_not_suspended:
                owner = plan.base.owners.get(key)
                held = plan.outcomes.keys() & owner.objects.keys() if owner else ()
                taken = frozenset(k for k in held if plan.outcomes[k].fate is Fate.DELETED)
                at = ends.locate(plan.outcomes[key].object.place)._replace(excerpt=None)
                known[key] = Deletion(commit_record(step.commit), at, taken, _release(key, plan))


def _release(key: Key, plan: Plan) -> Leftover | None:
    left = left_behind(plan.outcomes[key].object, Fate.ORPHANED, probably_suspended(key), plan)
    return left._replace(part="release") if left.release else None


def takers(key: Key, plan: Plan) -> Iterator[Key]:
    """The deleted owners that take an object, nearest first. A suspended one would leave it."""
    outcome, passed = plan.outcomes[key], {key}
    while outcome.fate is Fate.DELETED and (via := outcome.via) and via not in passed:
        if via in plan.assumed_not_suspended:
            yield via
        if via not in plan.outcomes:
            return
        outcome = plan.outcomes[via]
        passed.add(via)
