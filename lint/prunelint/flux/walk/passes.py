"""Repeats the pass over a cluster until what its builds looked up is settled."""

from __future__ import annotations

from collections.abc import Mapping

from prunelint.files import Snapshot
from prunelint.flux.builds import flux1
from prunelint.flux.builds.inputs import BuildSettings
from prunelint.flux.flux_instance import (
    patched_sync,
    root_spec_of,
    written_instance,
)
from prunelint.flux.installation import read_installation
from prunelint.flux.walk.builder import Builder
from prunelint.flux.walk.cluster import Cluster
from prunelint.flux.walk.descent import MOST_PASSES, descend
from prunelint.flux.walk.lookups import Lookups, manifests_of
from prunelint.kustomize.resource import Resource
from prunelint.manifests.fields import dig
from prunelint.manifests.reader import parse
from prunelint.model.installation import Installation
from prunelint.model.inventory import declare
from prunelint.model.kinds import OwnerSpec, read_kustomization
from prunelint.model.objects import Declared, Key
from prunelint.model.root import Root
from prunelint.model.state import LastGoodBuild, State
from prunelint.model.versions import ANY_FLUX, ANY_KUBERNETES, FLUX1, parse_range


def walk_until_settled(
    snapshot: Snapshot,
    cluster: Cluster,
    held: Mapping[Key, LastGoodBuild] | None,
    before: State | None,
) -> tuple[State, Builder | None]:
    """The desired state, and the builder of the pass in which it settled, if one did."""
    root, settings = cluster.root, cluster.settings
    given = parse_range(settings.flux_version or "")
    kubernetes = parse_range(settings.kubernetes_version or "") or ANY_KUBERNETES
    if root.runs_flux1(given):
        root = flux1.with_daemon(root, settings.prune)
        installation = Installation(given or root.flux or FLUX1)
        builder = Builder(
            snapshot,
            cluster._replace(root=root),
            BuildSettings.of(installation),
            held or {},
            Lookups({}, before, cluster.live_objects),
            before,
        )
        owner = builder.build(flux1.spec_of_daemon(root), None)
        return State(
            root, {owner.key: owner}, installation, kubernetes, snapshot.files, settings=settings
        ), None

    # A build may need what a later one declares: variables, its source, the Flux version, or the
    # root's own manifest. So the walk is repeated, mostly from the cache, until those settle.
    installation = Installation(given or root.flux or ANY_FLUX)
    build_settings = (
        settings_for(cluster, before.installation) if before else BuildSettings.of(installation)
    )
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
    applied = None
    for _ in range(MOST_PASSES):
        made = patched_sync(instance, root)
        if root.kind == "flux-instance":
            spec = root_spec_of(root, made)
        lookups = Lookups(known, before, cluster.live_objects, made)
        builder = Builder(snapshot, cluster, build_settings, held or {}, lookups, before)
        spec = descend(builder, spec)
        # A root that applies a new instance and then fails does not get the old one back.
        if not builder.owners[spec.key].failure:
            applied = builder.instance() or written
        instance = applied or builder.instance() or written
        inventories = (owner.inventory for owner in builder.owners.values())
        installation = read_installation(inventories, lookups.declared, snapshot, given, root.flux)
        used, build_settings = (
            build_settings,
            build_settings if before else settings_for(cluster, installation),
        )
        cluster = builder.cluster
        is_same_root = manifests_of(made) == manifests_of(patched_sync(instance, root))
        if is_settled := used == build_settings and is_same_root and lookups.has_settled():
            break
        known = lookups.found
    stale, installation = builder.stale_builds(), installation._replace(instance=instance)
    return State(
        cluster.root,
        builder.owners,
        installation,
        kubernetes,
        snapshot.files,
        stale=stale,
        settings=settings,
    ), builder if is_settled else None


def settings_for(cluster: Cluster, installation: Installation) -> BuildSettings:
    """The settings for builds. What a cluster leaves out may narrow down Flux's version."""
    settings = BuildSettings.of(installation)
    is_in_doubt = cluster.leaves_out and not installation.flux.is_one_release
    return settings.strictest if is_in_doubt else settings


def _root_manifests(snapshot: Snapshot, root: Root) -> Mapping[Key, Declared]:
    found = []
    for place in root.manifests:
        document = dig(snapshot.derive(place.blob, parse).documents[place.document], *place.keys)
        found.append(declare(Resource.of(document, place), "", root.key.id.namespace))
    return {each.key: each for each in found}
