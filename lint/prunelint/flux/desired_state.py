"""Builds a cluster's desired state, from its root down through nested Kustomizations."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from prunelint import limits
from prunelint.config.settings import ClusterSettings
from prunelint.errors import InputError
from prunelint.files import Snapshot, Tree
from prunelint.flux.builds import flux1, kustomization
from prunelint.flux.builds.builders import BUILDERS
from prunelint.flux.builds.inputs import BuildInputs, BuildSettings, OwnerBuild
from prunelint.flux.builds.left_out import with_left_out
from prunelint.flux.builds.removed_while_failing import withdrawn
from prunelint.flux.copied_variables import through_copies
from prunelint.flux.flux_instance import (
    built_instance,
    patched_sync,
    root_spec_of,
    written_instance,
)
from prunelint.flux.installation import read_installation
from prunelint.flux.postbuild import variables
from prunelint.flux.postbuild.substitute import Variables
from prunelint.flux.postbuild.unfilled import unfilled_path
from prunelint.flux.reuse import Basis, Inputs, RecentStates, updated
from prunelint.flux.sources.generator import with_discovered
from prunelint.flux.sources.resolve import Origin, Sources, UnbuiltSource
from prunelint.flux.stale_builds import stale_builds, with_old_inputs
from prunelint.kustomize.resource import Resource
from prunelint.manifests.fields import dig
from prunelint.manifests.identity import has_variable
from prunelint.manifests.reader import parse
from prunelint.model.installation import Installation, Instance
from prunelint.model.inventory import SUPPLIERS, Inventory, declare
from prunelint.model.kinds import OwnerKind, OwnerSpec, read_kustomization
from prunelint.model.objects import Declared, Key
from prunelint.model.root import Root
from prunelint.model.state import LastGoodBuild, Owner, StaleBuild, State
from prunelint.model.unbuilt import Unbuilt
from prunelint.model.versions import ANY_FLUX, ANY_KUBERNETES, FLUX1, parse_range
from prunelint.reads import Reads, Recorder

if TYPE_CHECKING:
    from prunelint.flux.resourcesets.catalogue import Catalogue

_MOST_PASSES = 6


class Cluster(NamedTuple):
    """The inputs to a cluster's desired state, other than the files."""

    root: Root
    settings: ClusterSettings
    origin: Origin
    live_objects: Mapping[Key, Declared] = {}
    """Sources and ConfigMaps that only the cluster has."""


def desired_state(
    snapshot: Snapshot,
    cluster: Cluster,
    held: Mapping[Key, LastGoodBuild] | None = None,
    before: State | None = None,
) -> State:
    """Build every owner that the cluster's root leads to, at one revision.

    `held` has the last good builds, which replace builds that fail. `before` is the state before
    the change.
    """
    recent = RecentStates(snapshot, cluster, cluster.root.directory)
    if basis := recent.basis_for(before):
        rebuild = partial(_rebuilt, basis, snapshot, cluster, held or {}, before)
        if basis := updated(basis, snapshot, rebuild):
            return recent.add(basis)
    state, inputs = _walked(snapshot, cluster, held, before)
    return recent.add(Basis(state, snapshot, inputs)) if inputs else state


def _rebuilt(
    basis: Basis,
    snapshot: Snapshot,
    cluster: Cluster,
    held: Mapping[Key, LastGoodBuild],
    before: State | None,
    owners: list[Owner],
) -> tuple[list[Owner], Inputs]:
    """Some owners of an earlier state, built at this revision."""
    state = basis.state
    known = {key: each for key, each in basis.inputs.answers.items() if each}
    cluster, settings = cluster._replace(root=state.root), BuildSettings.of(state.installation)
    walk = _Walk(snapshot, cluster, settings, held, known, before)
    walk.owners.update(state.owners)
    rebuilt, reads = snapshot.record(
        lambda: [walk.with_charts(walk.build(each.spec, each.parent)) for each in owners]
    )
    return rebuilt, walk.inputs(reads)


def _walked(
    snapshot: Snapshot,
    cluster: Cluster,
    held: Mapping[Key, LastGoodBuild] | None,
    before: State | None,
) -> tuple[State, Inputs | None]:
    """The state, built from its root, and its inputs if it can be the basis of another."""
    (state, walk), reads = snapshot.record(lambda: _settled(snapshot, cluster, held, before))
    return state, walk.inputs(reads) if walk and not before and walk.is_reusable() else None


def _settled(
    snapshot: Snapshot,
    cluster: Cluster,
    held: Mapping[Key, LastGoodBuild] | None,
    before: State | None,
) -> tuple[State, _Walk | None]:
    """The state, and the pass in which it settled, if it did."""
    root, settings = cluster.root, cluster.settings
    given = parse_range(settings.flux_version or "")
    kubernetes = parse_range(settings.kubernetes_version or "") or ANY_KUBERNETES
    if root.runs_flux1(given):
        root = flux1.with_daemon(root, settings.prune)
        installation = Installation(given or root.flux or FLUX1)
        walk = _Walk(
            snapshot,
            cluster._replace(root=root),
            BuildSettings.of(installation),
            held or {},
            {},
            before,
        )
        owner = walk.build(flux1.spec_of_daemon(root), None)
        return State(
            root, {owner.key: owner}, installation, kubernetes, snapshot.files, settings=settings
        ), None

    # A build may need what a later one declares: variables, its source, the Flux version, or the
    # root's own manifest. So the walk is repeated, mostly from the cache, until those settle.
    installation = Installation(given or root.flux or ANY_FLUX)
    build_settings = BuildSettings.of(before.installation if before else installation)
    known = _root_manifests(snapshot, root)
    if before and before.root.directory == root.directory:
        spec = before.root_owner.spec
        cluster = cluster._replace(root=root._replace(key=spec.key, source=spec.source))
    elif root.key in known:
        spec = read_kustomization(known[root.key])
    else:
        prune = root.is_declared or settings.prune is not False
        spec = OwnerSpec(root.key, root.path, root.source, prune, declared_by=root.place)
    instance = written = written_instance(snapshot, root)
    for _ in range(_MOST_PASSES):
        made = patched_sync(instance, root)
        if root.kind == "flux-instance":
            spec = root_spec_of(root, made)
        walk = _Walk(snapshot, cluster, build_settings, held or {}, known, before, made)
        spec = walk.run(spec)
        instance = walk.instance() or written
        inventories = (owner.inventory for owner in walk.owners.values())
        installation = read_installation(inventories, walk.declared, snapshot, given, root.flux)
        used, build_settings = (
            build_settings,
            build_settings if before else BuildSettings.of(installation),
        )
        cluster = walk.cluster
        is_same_root = _contents(made) == _contents(patched_sync(instance, root))
        if is_settled := used == build_settings and is_same_root and walk.has_settled():
            break
        known = walk.found
    stale, installation = walk.stale_builds(), installation._replace(instance=instance)
    return State(
        cluster.root,
        walk.owners,
        installation,
        kubernetes,
        snapshot.files,
        stale=stale,
        settings=settings,
    ), walk if is_settled else None


class _Walk:
    """One pass over a cluster's owners, breadth first from the root."""

    def __init__(
        self,
        snapshot: Snapshot,
        cluster: Cluster,
        build_settings: BuildSettings,
        held: Mapping[Key, LastGoodBuild],
        known: Mapping[Key, Declared],
        before: State | None,
        made: Mapping[Key, Declared] = {},
    ) -> None:
        self.cluster = cluster
        self.owners: dict[Key, Owner] = {}
        self.found: dict[Key, Declared] = {}
        self._snapshot = snapshot
        self._build_settings = build_settings
        self._held = held
        self._known = known
        self._before = before
        self._answers: list[tuple[Key, Declared | None]] = []
        self._left: set[Key] = set()
        self._made = made
        self._suppliers: dict[Key, Declared] = {}
        self._catalogue: Catalogue | None = None
        self._catalogued: dict[Key, Declared] = {}
        self._sources = self._sources_of_root()
        self._asked: dict[tuple[Key, int], Declared | None] = {}
        self._own_reads: dict[Key, Reads] = {}
        self._shared_reads = Recorder()

    def run(self, root_spec: OwnerSpec) -> OwnerSpec:
        """Visits every owner, and returns the root's spec as the root itself builds it."""
        top = self._settle_root(root_spec)
        self._add(top)
        pending = deque([(top, 1)])
        # ResourceSets come last, so that most of their input providers have been found.
        deferred: deque[tuple[OwnerSpec, Owner, int]] = deque()

        def visit(spec: OwnerSpec, parent: Owner, depth: int) -> None:
            if spec.key not in self.owners:
                self._add(owner := self.build(spec, parent.key))
                self._check_limits(spec, depth)
                pending.append((owner, depth + 1))

        while pending or deferred:
            if not pending:
                visit(*deferred.popleft())
                continue
            parent, depth = pending.popleft()
            for spec in parent.inventory.children:
                if spec.kind is OwnerKind.RESOURCE_SET:
                    deferred.append((spec, parent, depth))
                else:
                    visit(spec, parent, depth)
        for key, owner in self.owners.items():
            self.owners[key] = self.with_charts(owner)
        return top.spec

    def with_charts(self, owner: Owner) -> Owner:
        charts = self._charts(owner.inventory)
        return owner._replace(charts=charts) if charts else owner

    def declared(self, key: Key) -> Declared | None:
        """An object that the finished walk found."""
        return self._noted(key, self.found.get(key))

    def inputs(self, other_reads: Reads) -> Inputs:
        """What this pass read and looked up, with the reads that were recorded around it."""
        self._shared_reads.include(other_reads)
        answers = {key: answer for (key, _), answer in self._asked.items()}
        return Inputs(self._shared_reads.finish(), self._own_reads, answers)

    def is_reusable(self) -> bool:
        """Whether each key had one answer, and only owners that can be rebuilt alone fail."""
        for owner in self.owners.values():
            if owner.failure and owner.key not in self._own_reads:
                return False
            for source in owner.spec.variable_sources:
                self._look_up(source.key)  # a change to one makes a stale build, even if not read
        return all(
            _content(answer) == _content(self.found.get(key) or self._elsewhere(key))
            for (key, _), answer in self._asked.items()
        )

    def has_settled(self) -> bool:
        """Whether every lookup made during this pass agrees with the finished state."""
        if self._catalogue and _contents(self._catalogued) != _contents(self._suppliers):
            return False
        return self._left.isdisjoint(self.found) and all(
            _content(answer) == _content(self.found.get(key) or self._elsewhere(key))
            for key, answer in self._answers
        )

    def instance(self) -> Instance | None:
        """The FluxInstance that the cluster builds, if it does."""
        installers = (each for owner in self.owners.values() for each in owner.inventory.installers)
        found = (built_instance(self._snapshot, each, self.declared) for each in installers)
        return next(filter(None, found), None)

    def _settle_root(self, spec: OwnerSpec) -> Owner:
        """Build the root until its spec is stable, since it usually applies its own manifest."""
        for _ in range(_MOST_PASSES):
            answers = len(self._answers)
            owner = self.build(spec, None)
            own = self._own_manifest(owner.inventory)
            if own is None or (own.declared and _content(own.declared) == _content(spec.declared)):
                return owner._replace(spec=own or spec)
            spec, self._known = own, {**self._known, **owner.objects}
            del self._answers[answers:]
            self._asked.clear()
            root = self.cluster.root._replace(key=own.key, source=own.source)
            self.cluster = self.cluster._replace(root=root)
            self._sources = self._sources_of_root()
        return owner

    def _own_manifest(self, inventory: Inventory) -> OwnerSpec | None:
        root = self.cluster.root
        for spec in inventory.children:
            if spec.key == root.key:
                follows_path = root.is_declared and not has_variable(spec.path)
                return spec if follows_path else spec._replace(path=root.path)
        if root.is_declared or not root.path:
            return None
        return next((spec for spec in inventory.children if spec.path == root.path), None)

    def build(self, spec: OwnerSpec, parent: Key | None) -> Owner:
        above = self.owners.get(parent) if parent else None
        # The root decides its own spec, and other kinds read through caches that owners share.
        is_alone = above is not None and spec.kind is OwnerKind.KUSTOMIZATION
        built, reads = self._snapshot.record(
            lambda: (
                unfilled_path(spec, above, self._snapshot)
                or BUILDERS[spec.kind](spec, self._inputs())
            ),
            apart=is_alone,
        )
        if is_alone:
            self._own_reads[spec.key] = reads
        owner = _owner_of_build(spec, parent, built, self._held)._replace(used=reads.used)
        if spec.kind.is_of_the_operator:
            return owner  # the rest compares files, and it reads none
        if self._before and built.inventory is None:
            former = self._before.owners.get(spec.key)
            # A file that moves in a build that already failed is not the cause of the failure.
            with_moved = not (former and former.failure)
            keys = withdrawn(owner.objects.values(), self._before.files, self._snapshot, with_moved)
            return owner._replace(withdrawn=keys)
        return with_left_out(owner, self._before, self._snapshot, self._look_up)

    def stale_builds(self) -> Mapping[Key, tuple[StaleBuild, ...]]:
        """What each owner may build from these files before its spec or variables are updated."""
        if (before := self._before) is None:
            return {}

        def look_up(key: Key) -> Declared | None:
            return before.providers.get(key) or self.cluster.live_objects.get(key)

        def old_variables(spec: OwnerSpec) -> Variables | None:
            return variables.gather(
                spec, through_copies(look_up), self.cluster.settings.variables, lambda _: False
            )

        inputs = self._inputs()
        return stale_builds(before, self.owners, inputs, old_variables) | with_old_inputs(
            before, self.owners, inputs, self._sources.local
        )

    def _inputs(self) -> BuildInputs:
        return BuildInputs(
            self._snapshot,
            self.cluster.root,
            self._build_settings,
            self._artifact,
            self._variables,
            self._find_suppliers,
        )

    def _artifact(self, key: Key) -> Tree | UnbuiltSource:
        """A source's files. It is resolved once for all owners, so they share what that reads."""
        found, reads = self._snapshot.record(lambda: self._sources.artifact(key))
        self._shared_reads.include(reads)
        return found

    def _find_suppliers(
        self, reader: Key, kind: tuple[str, str], namespace: str, name: str
    ) -> Sequence[Declared] | None:
        from prunelint.flux.resourcesets.catalogue import Catalogue

        if self._catalogue is None:
            earlier = {
                key: each
                for key, each in self._known.items()
                if key.kind in SUPPLIERS and each.key == key
            }
            self._catalogued = suppliers = earlier | self._suppliers
            owners = (each for each in self.owners.values() if not each.kind.is_of_the_operator)
            is_whole = self.cluster.root.is_declared and not any(
                each.inventory.unbuilt for each in owners
            )
            local = self._sources.local
            self._catalogue = Catalogue(suppliers.values(), local, is_whole, self._before)
        return self._catalogue.find(reader, kind, namespace, name)

    def _variables(self, spec: OwnerSpec) -> Variables | None:
        configured = self.cluster.settings.variables
        return variables.gather(spec, through_copies(self._look_up), configured, self._has_left)

    def _add(self, owner: Owner) -> None:
        self.found.update(owner.objects)
        for each in owner.inventory.suppliers:
            self._suppliers[each.key] = each
        if owner.inventory.path_generators:
            owner = owner._replace(inventory=with_discovered(owner.inventory, self._sources.local))
        self.owners[owner.key] = owner
        for key, maker in owner.inventory.made.items():
            self.found.setdefault(key, maker)

    def _charts(self, inventory: Inventory) -> tuple[Unbuilt, ...]:
        return tuple(
            kustomization.local_chart(artifact, release)
            for release in inventory.helm_releases
            if release.chart and release.chart_source.id.kind == "GitRepository"
            if not isinstance(
                artifact := self._sources.artifact(release.chart_source), UnbuiltSource
            )
        )

    def _look_up(self, key: Key) -> Declared | None:
        answer = self.found.get(key) or self._known.get(key) or self._elsewhere(key)
        if key not in self.found:
            self._answers.append((key, answer))
        return self._noted(key, answer)

    def _noted(self, key: Key, answer: Declared | None) -> Declared | None:
        self._asked[key, id(answer)] = answer
        return answer

    def _has_left(self, key: Key) -> bool:
        """Whether the change removes this object from Git."""
        has_left = key not in self.found and key not in self._known
        if has_left and self._before and key in self._before.providers:
            self._left.add(key)
        return has_left and key in self._left

    def _elsewhere(self, key: Key) -> Declared | None:
        """An object that Git lacks, from the FluxInstance, the previous state or the cluster.

        A removed ConfigMap or source is still used, so that its loss does not look like a rename.
        """
        earlier = self._before.providers.get(key) if self._before else None
        return self._made.get(key) or earlier or self.cluster.live_objects.get(key)

    def _sources_of_root(self) -> Sources:
        root, settings, origin, _ = self.cluster
        return Sources(
            self._snapshot, root, origin, settings.sources, self._look_up, self._build_settings.flux
        )

    def _check_limits(self, spec: OwnerSpec, depth: int) -> None:
        if depth > limits.OWNER_DEPTH:
            problem = f"is nested deeper than the limit of {limits.OWNER_DEPTH} Kustomizations"
        elif len(self.found) > limits.OBJECTS_PER_CLUSTER:
            problem = f"takes its cluster over the limit of {limits.OBJECTS_PER_CLUSTER} objects"
        else:
            return
        place = spec.at()
        raise InputError(
            f"{spec.key.id.label} in {place.path if place else self.cluster.root.name} {problem}.",
            "Check that it does not generate Kustomizations without end, or split the cluster.",
        )


def _root_manifests(snapshot: Snapshot, root: Root) -> Mapping[Key, Declared]:
    found = []
    for place in root.manifests:
        document = dig(snapshot.derive(place.blob, parse).documents[place.document], *place.keys)
        found.append(declare(Resource.of(document, place), "", root.key.id.namespace))
    return {each.key: each for each in found}


def _owner_of_build(
    spec: OwnerSpec, parent: Key | None, built: OwnerBuild, held: Mapping[Key, LastGoodBuild]
) -> Owner:
    """The Owner for a build. One that fails keeps the inventory of its last good build."""
    if built.failure is None:
        return Owner(spec, parent, built.inventory or Inventory())
    inventory, commit = held.get(spec.key) or (built.inventory or Inventory(), None)
    return Owner(spec, parent, inventory, built.failure, built.inventory, commit)


def _contents(objects: Mapping[Key, Declared]) -> dict[Key, object]:
    return {key: _content(each) for key, each in objects.items()}


def _content(declared: Declared | None) -> object:
    return declared and declared.resource and declared.resource.data
