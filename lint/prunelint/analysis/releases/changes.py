"""Finds what a change does to each Helm release, and reads the release's inputs at both ends."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from prunelint.analysis.releases.planning import End
from prunelint.flux.helm.inputs import ReleaseInputs, read_inputs
from prunelint.flux.helm.local_chart import LocalChart
from prunelint.flux.sources.resolve import Sources
from prunelint.model.helm_release import HelmRelease
from prunelint.model.objects import Declared, Key
from prunelint.plan import helm_controller
from prunelint.plan.records import DESTROYED, Cause, Change, Fate, Plan


class ReleaseChange(NamedTuple):
    """A release that a change removes or upgrades."""

    before: ReleaseInputs
    after: ReleaseInputs | None
    """The HelmRelease that has the release at the head. It may have another name."""
    is_uninstalled: bool = False
    is_dormant: bool = False
    """Whether only the files of its chart change, which Flux takes with the next version."""

    @property
    def key(self) -> Key:
        return self.before.release.key

    @property
    def may_delete(self) -> bool:
        """False where the release is left as it is, with or without its HelmRelease."""
        return self.is_uninstalled or self.after is not None


class InputReader:
    """Reads the inputs of releases at one end of a change."""

    def __init__(
        self, end: End, earlier: End | None = None, deleted: Collection[Key] = frozenset()
    ) -> None:
        """What `earlier` declares is still in the cluster, unless it is `deleted`."""
        self._states = [each.state for each in (end, earlier) if each]
        self._deleted = deleted
        self._live = end.cluster.live_objects
        root, origin, folders = end.state.root, end.cluster.origin, end.cluster.settings.sources
        self._sources = Sources(end.snapshot, root, origin, folders, self._source, end.state.flux)

    def read(self, release: HelmRelease, previous: ReleaseInputs | None = None) -> ReleaseInputs:
        has_left: Callable[[Key], bool] = self._deleted.__contains__
        return read_inputs(release, self._look_up, self._sources.artifact, has_left, previous)

    def _look_up(self, key: Key) -> Declared | None:
        return next((each.objects[key] for each in self._states if key in each.objects), None)

    def _source(self, key: Key) -> Declared | None:
        """A source, or the ArtifactGenerator that makes it."""
        found = (each.providers[key] for each in self._states if key in each.providers)
        return next(found, None) or self._live.get(key)


class ReleaseChanges:
    """The releases that matter in a change, given its plan without them."""

    def __init__(self, base: End, head: End, plan: Plan, suspects: Collection[Key]) -> None:
        self.base, self.head, self.plan, self.suspects = base, head, plan, suspects
        deleted = {key for key, each in plan.outcomes.items() if each.fate is Fate.DELETED}
        self.old, self.new = InputReader(base), InputReader(head, base, deleted)
        self._change = Change(plan.base, plan.head, frozenset(deleted))
        known = base.state.helm_releases
        self.found = [
            change
            for key in sorted(suspects)
            # One that is an owner already has its objects from the cluster.
            if key in known and key in plan.base.helm_releases and key not in plan.base.owners
            for change in self._of(known[key])
        ]

    def _of(self, release: HelmRelease) -> Iterator[ReleaseChange]:
        key, outcome = release.key, self.plan.outcomes.get(release.key)
        fate, live = outcome.fate if outcome else Fate.KEPT, self.plan.base.helm_releases[key]
        before = self.old.read(release)
        later = self.head.state.helm_releases.get(key) or helm_controller.heir_of(
            release, self._change
        )
        stays = fate in (Fate.KEPT, Fate.MOVED, Fate.RECREATED)
        after = self.new.read(later, before) if later and stays else None
        if fate in DESTROYED:
            verdict = helm_controller.without_uninstall(live, self._change)
            may_uninstall = verdict is None or verdict.reason.other_fate is Fate.DELETED
            yield ReleaseChange(before, after, may_uninstall)
        elif after is None:
            if fate in (Fate.ORPHANED, Fate.BLOCKED):
                yield ReleaseChange(before, None)
        elif before != after or release.release != after.release.release:
            if not self._is_reported_as_blocked(after):
                yield ReleaseChange(before, after)
        elif _files(before) != _files(after):
            yield ReleaseChange(before, after, is_dormant=True)

    def _is_reported_as_blocked(self, inputs: ReleaseInputs) -> bool:
        """Whether it cannot upgrade for a loss that has a finding of its own."""
        return bool(inputs.obstacle and inputs.obstacle.code == "blocked") and any(
            case.reason.cause is Cause.NEEDED_BY_RELEASE
            and any(item.key == inputs.release.key for item in case.objects)
            for case in self.plan.cases
        )


def _files(inputs: ReleaseInputs) -> str:
    return inputs.chart.contents.digest if isinstance(inputs.chart, LocalChart) else ""
