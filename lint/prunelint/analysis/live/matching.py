"""Makes sure that a cluster is the one that a root's files are for."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from prunelint.analysis.live import revisions
from prunelint.analysis.live.appliers import NOWHERE, Applier, as_manifest
from prunelint.analysis.live.observer import Observer
from prunelint.analysis.live.reader import Seen
from prunelint.flux import flux1_daemon
from prunelint.flux.releases import FLUX1, named
from prunelint.flux.root import Root
from prunelint.flux.urls import repository_of, without_credentials
from prunelint.flux.walk import Cluster
from prunelint.git.repository import Repository
from prunelint.manifests.fields import text
from prunelint.words import listing

DEPLOYMENT = ("Deployment", "apps")


class Mismatch(NamedTuple):
    instead: str
    """What the cluster does, as the end of a sentence."""
    advice: str = ""


Match = Applier | Root
"""The root's Kustomization, or Flux v1's daemon."""


def match(
    cluster: Cluster, roots: list[Root], observer: Observer, repository: Repository
) -> Match | Mismatch:
    """`roots` holds the root at each end of the range. Raises Unreadable."""
    given = named(cluster.settings.flux_version or "")
    if roots[0].daemon or (given and given.has(FLUX1) and not roots[0].is_declared):
        return _daemon(cluster, roots, observer)
    paths = {root.path for root in roots}
    found = [each for each in observer.appliers.values() if each.spec.path in paths]
    own = [each for each in found if each.spec.key == roots[0].key]
    candidates = own if own or roots[0].is_declared else found
    # Every cluster with a root at the top of its repository has this path.
    mismatch = None
    for applier in (each for each in candidates if not each.spec.target):
        mismatch = _other_repository(applier, cluster, roots, observer, repository)
        if mismatch is None:
            return applier
    return mismatch or Mismatch(_what_it_syncs(roots[0], observer))


def _what_it_syncs(root: Root, observer: Observer) -> str:
    if applier := observer.appliers.get(root.key):
        return f"its {root.key.id.label} syncs {applier.spec.path or '.'}"
    if observer.appliers:
        return f"it has no {root.key.id.label} that syncs {root.path or '.'}"
    return "it has no Flux Kustomization"


def _other_repository(
    applier: Applier, cluster: Cluster, roots: list[Root], observer: Observer, git: Repository
) -> Mismatch | None:
    source = applier.spec.source.id
    name = f"{source.kind}/{source.qualified_name}"
    commit = revisions.applied_commit(applier)
    if name in cluster.settings.sources or (commit and git.find(commit)):
        return None
    seen = observer.get(source, whole=True)
    url = text(seen.body, "spec", "url") if isinstance(seen, Seen) else ""
    # An artifact's address says nothing of the repository that it is made from.
    known = [root.url for root in roots if root.url and root.source.kind == source[:2]]
    known += cluster.origin.urls if source.kind == "GitRepository" else ()
    if _may_be_one_of(url, known):
        return None
    return Mismatch(
        f"it syncs that path from {without_credentials(url)}",
        f"If that is a mirror of this repository, say so: `--source {name}=.`",
    )


def _may_be_one_of(url: str, known: list[str]) -> bool:
    if not url or not known or any("${" in each for each in known):
        return True
    return repository_of(url) in map(repository_of, known)


def _daemon(cluster: Cluster, roots: list[Root], observer: Observer) -> Root | Mismatch:
    wanted = [set(root.daemon.paths if root.daemon else [root.directory]) for root in roots]
    known = [*(root.url for root in roots if root.url), *cluster.origin.urls]
    others = []
    for found in _daemons(roots[0].key.id.namespace if roots[0].daemon else "flux", observer):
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


def _daemons(namespace: str, observer: Observer) -> Iterator[Root]:
    """Where Git expects it first, since the whole list is long."""
    for scope in dict.fromkeys([namespace, ""]):
        for seen in observer.reader.list(DEPLOYMENT, whole=True, namespace=scope):
            resource = as_manifest(seen).resource
            if resource and (root := flux1_daemon.declared_root(resource.data, NOWHERE)):
                yield root
