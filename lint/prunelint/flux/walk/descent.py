"""One pass over a cluster's owners, breadth first from the root."""

from __future__ import annotations

from collections import deque

from prunelint import limits
from prunelint.errors import InputError
from prunelint.flux.walk.builder import Builder
from prunelint.manifests.identity import has_variable
from prunelint.model.inventory import Inventory
from prunelint.model.kinds import OwnerKind, OwnerSpec
from prunelint.model.objects import manifest_of
from prunelint.model.root import Root
from prunelint.model.state import Owner

MOST_PASSES = 6


def descend(builder: Builder, root_spec: OwnerSpec) -> OwnerSpec:
    """Visits every owner, and returns the root's spec as the root itself builds it."""
    top = _settle_root(builder, root_spec)
    builder.add(top)
    pending = deque([(top, 1)])
    # ResourceSets come last, so that most of their input providers have been found.
    deferred: deque[tuple[OwnerSpec, Owner, int]] = deque()

    def visit(spec: OwnerSpec, parent: Owner, depth: int) -> None:
        if spec.key not in builder.owners:
            builder.add(owner := builder.build(spec, parent.key))
            _check_limits(builder, spec, depth)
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
    for key, owner in builder.owners.items():
        builder.owners[key] = builder.with_charts(owner)
    return top.spec


def _settle_root(builder: Builder, spec: OwnerSpec) -> Owner:
    """Builds the root until its spec is stable, since it usually applies its own manifest."""
    for _ in range(MOST_PASSES):
        owner = builder.build(spec, None)
        own = _own_manifest(builder.cluster.root, owner.inventory)
        if own is None or (
            own.declared and manifest_of(own.declared) == manifest_of(spec.declared)
        ):
            return owner._replace(spec=own or spec)
        spec = own
        builder.lookups.start_again(owner.objects)
        builder.change_root(own)
    return owner


def _own_manifest(root: Root, inventory: Inventory) -> OwnerSpec | None:
    for spec in inventory.children:
        if spec.key == root.key:
            follows_path = root.is_declared and not has_variable(spec.path)
            return spec if follows_path else spec._replace(path=root.path)
    if root.is_declared or not root.path:
        return None
    return next((spec for spec in inventory.children if spec.path == root.path), None)


def _check_limits(builder: Builder, spec: OwnerSpec, depth: int) -> None:
    if depth > limits.OWNER_DEPTH:
        problem = f"is nested deeper than the limit of {limits.OWNER_DEPTH} Kustomizations"
    elif len(builder.lookups.found) > limits.OBJECTS_PER_CLUSTER:
        problem = f"takes its cluster over the limit of {limits.OBJECTS_PER_CLUSTER} objects"
    else:
        return
    place, cluster = spec.at(), builder.cluster
    which = f"{spec.key.id.label} in {place.path if place else cluster.root.name}"
    if cluster.origin.fleet and (place is None or place.pin):  # it may be another tenant's
        which = f"A Kustomization of the fleet's {cluster.root.name}"
    raise InputError(
        f"{which} {problem}.",
        "Check that it does not generate Kustomizations without end, or split the cluster.",
    )
