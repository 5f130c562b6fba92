"""Checks that a live cluster is the one that syncs a given root."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from prunelint.cluster import revisions
from prunelint.cluster.cache import CachedReader
from prunelint.cluster.kustomizations import NOWHERE, LiveKustomization, as_manifest
from prunelint.cluster.reader import LiveObject
from prunelint.flux.desired_state import Cluster
from prunelint.flux.roots import flux1
from prunelint.git.repository import Repository
from prunelint.manifests.fields import text
from prunelint.manifests.identity import has_variable
from prunelint.model.root import Root
from prunelint.model.versions import parse_range
from prunelint.urls import repository_of, without_credentials
from prunelint.words import listing

DEPLOYMENT = ("Deployment", "apps")


class Mismatch(NamedTuple):
    """Why a cluster is not the one that syncs a root."""

    instead: str
    """What the cluster syncs instead, as the end of a sentence."""
    advice: str = ""


LiveRoot = LiveKustomization | Root
"""A root as found in the cluster: its Kustomization, or Flux v1's daemon."""


def match(
    cluster: Cluster, roots: list[Root], cache: CachedReader, repository: Repository
) -> LiveRoot | Mismatch:
    """Finds the root in the cluster, or says why it is not there.

    `roots` holds the root at each end of the range. Raises Unreadable.
    """
    given = parse_range(cluster.settings.flux_version or "")
    if roots[0].runs_flux1(given):
        return _daemon(cluster, roots, cache)
    paths = {root.path for root in roots}
    found = [each for each in cache.kustomizations.values() if each.spec.path in paths]
    own = [each for each in found if each.spec.key == roots[0].key]
    candidates = own if own or roots[0].is_declared else found
    # Every cluster with a root at the top of its repository has this path.
    mismatch = None
    for kustomization in (each for each in candidates if not each.spec.target):
        mismatch = _other_repository(kustomization, cluster, roots, cache, repository)
        if mismatch is None:
            return kustomization
    return mismatch or Mismatch(_what_it_syncs(roots[0], cache))


def _what_it_syncs(root: Root, cache: CachedReader) -> str:
    if kustomization := cache.kustomizations.get(root.key):
        return f"its {root.key.id.label} syncs {kustomization.spec.path or '.'}"
    if cache.kustomizations:
        return f"it has no {root.key.id.label} that syncs {root.path or '.'}"
    return "it has no Flux Kustomization"


def _other_repository(
    kustomization: LiveKustomization,
    cluster: Cluster,
    roots: list[Root],
    cache: CachedReader,
    git: Repository,
) -> Mismatch | None:
    """A Mismatch if the Kustomization's source is known to be another repository."""
    source = kustomization.spec.source.id
    name = f"{source.kind}/{source.qualified_name}"
    commit = revisions.applied_commit(kustomization)
    if name in cluster.settings.sources or (commit and git.find(commit)):
        return None
    live_object = cache.get(source, whole=True)
    url = text(live_object.body, "spec", "url") if isinstance(live_object, LiveObject) else ""
    # An artifact's address says nothing of the repository that it is made from.
    known = [root.url for root in roots if root.url and root.source.kind == source.group_kind]
    known += cluster.origin.urls if source.kind == "GitRepository" else ()
    if _may_be_one_of(url, known):
        return None
    return Mismatch(
        f"it syncs that path from {without_credentials(url)}",
        f"If that is a mirror of this repository, say so: `--source {name}=.`",
    )


def _may_be_one_of(url: str, known: list[str]) -> bool:
    if not url or not known or any(has_variable(each) for each in known):
        return True
    return repository_of(url) in map(repository_of, known)


def _daemon(cluster: Cluster, roots: list[Root], cache: CachedReader) -> Root | Mismatch:
    wanted = [set(root.daemon.paths if root.daemon else [root.directory]) for root in roots]
    known = [*(root.url for root in roots if root.url), *cluster.origin.urls]
    others = []
    for found in _daemons(roots[0].key.id.namespace if roots[0].daemon else "flux", cache):
        paths = found.daemon.paths if found.daemon else ()
        has_paths = set(paths) in wanted or (
            not roots[0].daemon and found.directory == roots[0].directory
        )
        if has_paths and _may_be_one_of(found.url, known):
            return found
        others.append(f"{','.join(paths) or '.'} of {without_credentials(found.url)}")
    if others:
        return Mismatch(f"its Flux v1 syncs {listing(list(dict.fromkeys(others)))}")
    return Mismatch("it runs no Flux v1")


def _daemons(namespace: str, cache: CachedReader) -> Iterator[Root]:
    """The cluster's Flux v1 daemons. `namespace` is tried first, since the whole list is long."""
    for scope in dict.fromkeys([namespace, ""]):
        for live_object in cache.reader.list(DEPLOYMENT, whole=True, namespace=scope):
            resource = as_manifest(live_object).resource
            if resource and (root := flux1.declared_root(resource.data, NOWHERE)):
                yield root
