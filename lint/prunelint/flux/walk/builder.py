"""Builds one owner at a time, with the sources and variables that a pass has found."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from prunelint.files import Snapshot, Tree, clean
from prunelint.flux.builds import kustomization
from prunelint.flux.builds.builders import BUILDERS
from prunelint.flux.builds.inputs import BuildInputs, BuildSettings, OwnerBuild
from prunelint.flux.builds.left_out import with_left_out
from prunelint.flux.builds.removed_while_failing import withdrawn
from prunelint.flux.copied_variables import through_copies
from prunelint.flux.flux_instance import (
    built_instance,
)
from prunelint.flux.postbuild import variables
from prunelint.flux.postbuild.expand import Variables
from prunelint.flux.postbuild.unfilled import unfilled_path
from prunelint.flux.reuse import WalkInputs
from prunelint.flux.sources.generator import with_discovered
from prunelint.flux.sources.resolve import Sources, UnbuiltSource
from prunelint.flux.stale_builds import stale_builds, with_old_inputs
from prunelint.flux.walk.cluster import Cluster
from prunelint.flux.walk.lookups import Lookups
from prunelint.manifests.fields import sequence
from prunelint.model.installation import Instance
from prunelint.model.inventory import Inventory
from prunelint.model.kinds import OwnerKind, OwnerSpec, spec_of
from prunelint.model.objects import Declared, Key
from prunelint.model.state import LastGoodBuild, Owner, StaleBuild, State
from prunelint.model.unbuilt import Unbuilt
from prunelint.reads import Reads, Recorder

if TYPE_CHECKING:
    from prunelint.flux.resourcesets.catalogue import Catalogue


class Builder:
    """Builds a cluster's owners at one revision, and records what each one reads."""

    def __init__(
        self,
        snapshot: Snapshot,
        cluster: Cluster,
        build_settings: BuildSettings,
        held: Mapping[Key, LastGoodBuild],
        lookups: Lookups,
        before: State | None,
    ) -> None:
        self.cluster = cluster
        self.lookups = lookups
        self.owners: dict[Key, Owner] = {}
        self._snapshot = snapshot
        self._build_settings = build_settings
        self._held = held
        self._before = before
        self._catalogue: Catalogue | None = None
        self._sources = self._sources_of_root()
        self._own_reads: dict[Key, Reads] = {}
        self._shared_reads = Recorder()

    def build(self, spec: OwnerSpec, parent: Key | None) -> Owner:
        above = self.owners.get(parent) if parent else None
        # The root decides its own spec, and other kinds read through caches that owners share.
        is_alone = above is not None and spec.kind is OwnerKind.KUSTOMIZATION
        built, reads = self._snapshot.record(
            lambda: (
                unfilled_path(spec, above, self._snapshot)
                or (OwnerBuild(Inventory()) if is_alone and self._is_left_out(spec) else None)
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
        return with_left_out(owner, self._before, self._snapshot, self.lookups.look_up)

    def add(self, owner: Owner) -> None:
        """Takes a built owner into the state, so that later builds find its objects."""
        self.lookups.add(owner.inventory)
        if owner.inventory.path_generators:
            owner = owner._replace(inventory=with_discovered(owner.inventory, self._sources.local))
        self.owners[owner.key] = owner
        self.lookups.add_made(owner.inventory)

    def change_root(self, spec: OwnerSpec) -> None:
        """Goes on with the root's key and source as this spec has them."""
        root = self.cluster.root._replace(key=spec.key, source=spec.source)
        self.cluster = self.cluster._replace(root=root)
        self._sources = self._sources_of_root()

    def with_charts(self, owner: Owner) -> Owner:
        charts = self._charts(owner.inventory)
        return owner._replace(charts=charts) if charts else owner

    def instance(self) -> Instance | None:
        """The FluxInstance that the cluster builds, if it does."""
        installers = (each for owner in self.owners.values() for each in owner.inventory.installers)
        found = (built_instance(self._snapshot, each, self.lookups.declared) for each in installers)
        return next(filter(None, found), None)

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

    def inputs(self, other_reads: Reads) -> WalkInputs:
        """What this pass read and looked up, with the reads that were recorded around it."""
        self._shared_reads.include(other_reads)
        return WalkInputs(self._shared_reads.finish(), self._own_reads, self.lookups.answers())

    def is_reusable(self) -> bool:
        """Whether each key had one answer, and only owners that can be rebuilt alone fail."""
        for owner in self.owners.values():
            if owner.failure and owner.key not in self._own_reads:
                return False
            for source in owner.spec.variable_sources:
                # A change to one makes a stale build, even if it was not read.
                self.lookups.look_up(source.key)
        return self.lookups.has_one_answer_each()

    def _is_left_out(self, spec: OwnerSpec) -> bool:
        if not (leaves_out := self.cluster.leaves_out):
            return False
        tree = self._artifact(spec.source)
        if isinstance(tree, UnbuiltSource) or tree.caveats or tree.snapshots != (self._snapshot,):
            return False
        components = sequence(spec_of(spec.declared), "components")
        paths = [spec.path, *(clean(f"{spec.path}/{each}") for each in components)]
        return all(tree.is_directory(path) and leaves_out(tree.origin(path)) for path in paths)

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
            suppliers = self.lookups.suppliers()
            owners = (each for each in self.owners.values() if not each.kind.is_of_the_operator)
            is_whole = self.cluster.root.is_declared and not any(
                each.inventory.unbuilt for each in owners
            )
            local = self._sources.local
            self._catalogue = Catalogue(suppliers, local, is_whole, self._before)
        return self._catalogue.find(reader, kind, namespace, name)

    def _variables(self, spec: OwnerSpec) -> Variables | None:
        configured = self.cluster.settings.variables
        return variables.gather(
            spec, through_copies(self.lookups.look_up), configured, self.lookups.has_left
        )

    def _charts(self, inventory: Inventory) -> tuple[Unbuilt, ...]:
        return tuple(
            kustomization.local_chart(artifact, release)
            for release in inventory.helm_releases
            if release.chart and release.chart_source.id.kind == "GitRepository"
            if not isinstance(
                artifact := self._sources.artifact(release.chart_source), UnbuiltSource
            )
        )

    def _sources_of_root(self) -> Sources:
        root, settings, origin, *_ = self.cluster
        return Sources(
            self._snapshot,
            root,
            origin,
            settings.sources,
            self.lookups.look_up,
            self._build_settings.flux,
        )


def _owner_of_build(
    spec: OwnerSpec, parent: Key | None, built: OwnerBuild, held: Mapping[Key, LastGoodBuild]
) -> Owner:
    """The Owner for a build. One that fails keeps the inventory of its last good build."""
    if built.failure is None:
        return Owner(spec, parent, built.inventory or Inventory(), pins=built.pins)
    inventory, commit = held.get(spec.key) or (built.inventory or Inventory(), None)
    return Owner(spec, parent, inventory, built.failure, built.inventory, commit, pins=built.pins)
