"""`--charts`: renders releases, and makes each an owner in a desired state."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from prunelint.analysis.releases.changes import InputReader, ReleaseChange, ReleaseChanges
from prunelint.analysis.releases.planning import End, Planner
from prunelint.analysis.releases.unrendered import not_analysed, with_unrendered
from prunelint.charts import inventory
from prunelint.charts.capabilities import capabilities
from prunelint.charts.renderer import Capabilities, Renderer, Rendering
from prunelint.flux.helm.inputs import ReleaseInputs, origins_named
from prunelint.flux.helm.local_chart import LocalChart
from prunelint.flux.helm.unknown import Unknown
from prunelint.model.helm_release import HelmRelease
from prunelint.model.inventory import Inventory
from prunelint.model.objects import Declared, Key
from prunelint.model.release_objects import Role, as_owner
from prunelint.model.state import Owner, State
from prunelint.model.unbuilt import Unbuilt, UnbuiltKind
from prunelint.plan.records import Case, Plan
from prunelint.words import listing

_KINDS: Mapping[str, UnbuiltKind] = {
    "hidden-values": "chart-values",
    "unknown-chart": "chart-source",
    "not-cached": "chart-download",
    "host-refused": "chart-download",
    "download-failed": "chart-download",
}


class BuiltRelease(NamedTuple):
    """A release's inputs, and its inventory."""

    inputs: ReleaseInputs
    inventory: Inventory


class Releases:
    """Renders the releases of desired states. Only the hosts that a base names are contacted."""

    def __init__(self, renderer: Renderer, trusted: Callable[[], Sequence[End] | None]) -> None:
        """`trusted` gives the bases that name the hosts, or None for that of each plan."""
        self._renderer, self._trusted = renderer, trusted

    def plan(self, planner: Planner, changes: ReleaseChanges) -> Plan:
        """The plan again, with each release that matters as an owner at both ends."""
        base, head = changes.base.state, changes.head.state
        batch = self._batch(changes.base, changes.plan.base, head)
        batch.render([e for change in changes.found for e in (change.before, change.after) if e])
        batch.render_again(
            [change.before for change in changes.found if batch.may_seem_to_drop(change)]
        )
        old: list[BuiltRelease] = []
        new: list[BuiltRelease] = []
        failed, cases = [], []
        for change in changes.found:
            ends = batch.ends(change)
            if part := next((part for each in ends for part in each.inventory.unbuilt), None):
                # One end alone would show every object as dropped, or none.
                ends = [each._replace(inventory=Inventory(unbuilt=(part,))) for each in ends]
                if change.may_delete:
                    failed.append(change)
                    cases.append(not_analysed(change.key, part.kind, part.message, part.place))
            elif change.is_dormant:
                cases += _waiting_for_a_version(change, ends, base)
                ends = [each._replace(inventory=ends[0].inventory) for each in ends]
            elif change.may_delete:
                cases += _named_at_random(change, batch.random(change.before), base)
            old += ends[:1]
            new += ends[1:]
        base, head = with_owners(base, old), with_owners(head, new)
        plan = planner(base, head) if old else changes.plan
        added = head.helm_releases.keys() - base.helm_releases.keys() - head.owners.keys()
        if added and any(not key.id.group.endswith(".toolkit.fluxcd.io") for key in plan.outcomes):
            arrivals = [changes.new.read(head.helm_releases[key]) for key in sorted(added)]
            batch.render(arrivals)
            plan = planner(base, with_owners(head, map(batch.built, arrivals)))
        return with_unrendered(plan, changes, failed, cases)

    def with_all(
        self, end: End, is_wanted: Callable[[HelmRelease], bool] = lambda release: True
    ) -> State:
        """The state with every wanted release as an owner."""
        reader, batch = InputReader(end), self._batch(end, end.state)
        releases = [reader.read(e) for e in end.state.helm_releases.values() if is_wanted(e)]
        batch.render(releases)
        return with_owners(end.state, map(batch.built, releases))

    def _batch(self, base: End, *states: State) -> _Batch:
        trusted = self._trusted()
        origins = {
            host for each in ([base] if trusted is None else trusted) for host in _hosts(each)
        }
        return _Batch(self._renderer, capabilities(*states), origins)


def _hosts(end: End) -> frozenset[str]:
    local = (e for e in end.state.helm_releases.values() if not e.has_remote_chart)
    return origins_named(end.state.objects.values(), map(InputReader(end).read, local))


class _Batch:
    """The renderings for one cluster."""

    def __init__(self, renderer: Renderer, cluster: Capabilities, origins: Collection[str]) -> None:
        self._renderer, self._cluster, self._origins = renderer, cluster, origins
        # By identity, since equal inputs may differ in their files or their HelmRelease.
        self._results: dict[int, Rendering | Unknown] = {}
        self._random: dict[int, frozenset[Key]] = {}

    def render(self, releases: Sequence[ReleaseInputs]) -> None:
        results = self._renderer.render_all(releases, self._cluster, self._origins)
        self._results.update(zip(map(id, releases), results, strict=True))

    def render_again(self, releases: Sequence[ReleaseInputs]) -> None:
        """Finds the objects whose names are random, which would otherwise seem to be dropped."""
        again = self._renderer.render_all(releases, self._cluster, self._origins, attempt=2)
        for inputs, second in zip(releases, again, strict=True):
            first = self._results[id(inputs)]
            if isinstance(first, Rendering) and isinstance(second, Rendering):
                self._random[id(inputs)] = first.keys - second.keys

    def may_seem_to_drop(self, change: ReleaseChange) -> bool:
        """Whether an object of the first rendering is not in the second, perhaps by chance."""
        old = self._results[id(change.before)]
        new = self._results[id(change.after)] if change.after else Rendering((), "", ())
        if not (isinstance(old, Rendering) and isinstance(new, Rendering)):
            return False
        return old.may_be_random and not old.keys <= new.keys

    def random(self, inputs: ReleaseInputs) -> list[Declared]:
        """The objects of a release's manifest that have random names."""
        result, keys = self._results[id(inputs)], self._random.get(id(inputs), frozenset())
        objects = result.objects if isinstance(result, Rendering) else ()
        return [
            each.declared for each in objects if each.key in keys and each.role is Role.TEMPLATE
        ]

    def ends(self, change: ReleaseChange) -> list[BuiltRelease]:
        before = self.built(change.before, change.is_uninstalled)
        return [before, self.built(change.after)] if change.after else [before]

    def built(self, inputs: ReleaseInputs, is_uninstalled: bool = False) -> BuiltRelease:
        result, release = self._results[id(inputs)], inputs.release
        if isinstance(result, Unknown):
            kind, place = _KINDS.get(result.code, "chart-rendering"), release.declared.at("kind")
            part = Unbuilt(kind, str(release.key.id), result.message, place)
            return BuiltRelease(inputs, Inventory(unbuilt=(part,)))
        random = self._random.get(id(inputs), frozenset())
        return BuiltRelease(inputs, inventory.build(result, release, is_uninstalled, random))


def with_owners(state: State, releases: Iterable[BuiltRelease]) -> State:
    """The state with these releases as owners, in place of the parts that stood for them."""
    owners = dict(state.owners)
    for inputs, built in releases:
        key = inputs.release.key
        for holder in state.owners_of[key]:
            parts = (each for each in owners[holder.key].charts if each.subject != str(key.id))
            owners[holder.key] = owners[holder.key]._replace(charts=tuple(parts))
        used = frozenset() if built.unbuilt else _files_of(inputs, state)
        owners[key] = Owner(as_owner(inputs.release), state.owners_of[key][0].key, built, used=used)
    return state.with_owners(owners.values())


def _files_of(inputs: ReleaseInputs, state: State) -> frozenset[str]:
    if not isinstance(inputs.chart, LocalChart):
        return frozenset()
    contents = inputs.chart.contents
    blobs = {*dict(contents.files).values(), *contents.values_blobs}
    return frozenset(path for path, blob in state.files.items() if blob in blobs)


def _waiting_for_a_version(
    change: ReleaseChange, ends: list[BuiltRelease], base: State
) -> Iterator[Case]:
    """The case, if an edit that Flux ignores for now drops data. No later check would see it."""
    old, new = (each.inventory.objects for each in ends)
    if lost := [key.id.label for key in old if key not in new and base.holds_data(old[key])]:
        message = (
            f"its chart no longer has {listing(lost)}, but Flux takes that edit only with the "
            "next `version` in Chart.yaml"
        )
        place = change.before.release.at("chart", "spec", "chart")
        yield not_analysed(change.key, "chart-version", message, place)


def _named_at_random(change: ReleaseChange, items: list[Declared], base: State) -> Iterator[Case]:
    if kinds := sorted({item.id.kind for item in items if base.holds_data(item)}):
        message = f"its chart gives a {kinds[0]} a random name, which no upgrade or uninstall keeps"
        place = change.before.release.declared.at("kind")
        yield not_analysed(change.key, "chart-rendering", message, place)
