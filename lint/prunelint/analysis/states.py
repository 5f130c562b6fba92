"""Builds a cluster at both ends of a range, going back in history where the base does not build."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from prunelint import limits
from prunelint.analysis.changed_files import may_drop_objects
from prunelint.files import FileTooLarge, Snapshot
from prunelint.flux.desired_state import Cluster, desired_state
from prunelint.flux.upgrades import after_any_upgrade
from prunelint.git.comparison import Comparison, Side
from prunelint.git.repository import Repository
from prunelint.manifests.documents import MANIFEST_ENDINGS
from prunelint.model.elsewhere import Elsewhere
from prunelint.model.inventory import Inventory
from prunelint.model.objects import Key
from prunelint.model.state import LastGoodBuild, State
from prunelint.plan.records import Change
from prunelint.plan.unknowns import hides_a_removal

_INTERIM_COMMITS = 100


def both_ends(
    repository: Repository, base: Side, before: Cluster, head: Snapshot, after: Cluster
) -> tuple[State, State]:
    """The desired states at the base and the head.

    A Kustomization that fails at the base gets its last good build, where that may matter.
    """
    old = desired_state(base.snapshot, before)
    new = following(old, head, after)
    # History is slow to walk, and what fails alike at both ends mostly does not matter.
    if _failures(old, cluster=before) and (
        _failures(old) != _failures(new)
        or _failing_may_lose_objects(old, new)
        or may_drop_objects(base.snapshot, head)
    ):
        old = with_last_good_builds(repository, base, before, old)
        new = following(old, head, after)
    return old, new


def following(before: State, snapshot: Snapshot, cluster: Cluster) -> State:
    """The desired state of `snapshot`, for a cluster that was at `before`."""
    return after_any_upgrade(snapshot, cluster, last_good_builds(before), before)


def last_good_builds(state: State) -> dict[Key, LastGoodBuild]:
    """The inventory that each owner keeps if its next build fails."""
    return {
        key: LastGoodBuild(owner.inventory, owner.built_at) for key, owner in state.owners.items()
    }


def with_last_good_builds(
    repository: Repository, side: Side, cluster: Cluster, state: State
) -> State:
    """The state with each failing owner's last good build, looked up in history."""
    good_builds: dict[Key, LastGoodBuild] = {}
    tried: set[Key] = set()
    # A good build may bring back children that fail in their turn.
    while side.commit and (failing := _failures(state, cluster).keys() - tried):
        tried |= failing
        good_builds.update(_last_good(repository, side.commit, cluster, state, failing))
        state = desired_state(side.snapshot, cluster, good_builds)
    return state


def interim_states(repository: Repository, comparison: Comparison, cluster: Cluster) -> list[State]:
    """The desired states at the commits within a range that may have set a prune guard."""
    base, head = comparison.base.commit, comparison.head.commit
    tip = head or repository.find("HEAD")
    if base is None or tip is None or len(comparison.messages) <= bool(head):
        return []
    return [
        desired_state(commit.after, cluster)
        for commit in repository.history(tip, base, _INTERIM_COMMITS)
        if any(_may_set_a_guard(commit.before, commit.after, path) for path in commit.changed)
    ]


def _may_set_a_guard(before: Snapshot, after: Snapshot, path: str) -> bool:
    def guards(snapshot: Snapshot) -> int:
        blob = snapshot.blob(path) if path.endswith(MANIFEST_ENDINGS) else None
        try:
            content = snapshot.read(blob).lower() if blob else b""
        except FileTooLarge:
            return 0
        return sum(map(content.count, (b"disabled", b"orphan", b"prune: false")))

    return guards(after) > guards(before)


def _failures(state: State, cluster: Cluster | None = None) -> Mapping[Key, str]:
    """Why each failing owner fails. With `cluster`, only those that this history may explain."""
    is_tenant = cluster and cluster.origin.fleet
    return {
        key: owner.failure.message
        for key, owner in state.owners.items()
        if owner.failure and (not is_tenant or any("" in o.pins for o in state.lineage(owner)))
    }


def _failing_may_lose_objects(old: State, new: State) -> bool:
    """Whether an owner that fails at both ends builds fewer objects, or may."""
    return any(
        hides_a_removal(owner, Change(old, new))
        or not owner.objects.keys() <= (new.owners[key].rejected or owner).objects.keys()
        for key, owner in old.owners.items()
        if owner.failure
    )


def _last_good(
    repository: Repository, start: str, cluster: Cluster, state: State, failing: set[Key]
) -> Iterator[tuple[Key, LastGoodBuild]]:
    """Walks back through history to the last good build of each failing owner."""
    failing = set(failing)
    for commit in repository.history(
        start, limit=limits.LAST_GOOD_BUILD_COMMITS, oldest_first=False
    ):
        has_root = cluster.origin.fleet or commit.before.is_directory(cluster.root.directory)
        is_before_the_root = not has_root or not commit.parent
        older = {} if is_before_the_root else desired_state(commit.before, cluster).owners
        for key in sorted(failing):
            lineage = [older.get(owner.key) for owner in state.lineage(state.owners[key])]
            if not any(each and each.failure for each in lineage[: 1 if lineage[0] else None]):
                # A Kustomization that did not exist yet has never applied anything.
                failing.remove(key)
                if not commit.parent:
                    continue  # the cluster may be older than its history
                pins = state.owners[key].pins
                if not lineage[0] and any(isinstance(pin, Elsewhere) for pin in pins):
                    continue  # it may have built an earlier commit of the other repository
                yield (
                    key,
                    LastGoodBuild(
                        lineage[0].inventory if lineage[0] else Inventory(),
                        commit.parent or commit.id,
                    ),
                )
        if not failing:
            return
