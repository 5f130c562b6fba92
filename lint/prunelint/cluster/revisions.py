"""Which commit a cluster has applied."""

from __future__ import annotations

import re

from prunelint.cluster.kustomizations import LiveKustomization
from prunelint.git.repository import Repository
from prunelint.manifests.fields import text

# main@sha1:ID and sha1:ID, or before Flux 2.0, main/ID and the id alone.
_COMMIT = re.compile(r"(?:^|[/:])([0-9a-f]{40}|[0-9a-f]{64})$")


def applied_commit(kustomization: LiveKustomization) -> str | None:
    """The commit that a Kustomization last applied, if its status names one.

    An artifact's own revision is a digest, but its origin revision may name a commit.
    """
    is_git = kustomization.spec.source.id.kind == "GitRepository"
    field = "lastAppliedRevision" if is_git else "lastAppliedOriginRevision"
    found = _COMMIT.search(text(kustomization.live_object.body, "status", field))
    return found[1] if found else None


def notice(
    kustomization: LiveKustomization,
    name: str,
    base: str | None,
    called: str,
    repository: Repository,
) -> str | None:
    """A notice if the cluster may not be at the commit `base`, which the report calls `called`."""
    commit = applied_commit(kustomization)
    if base is None or commit == base:
        return None
    if commit is None:
        revision = text(kustomization.live_object.body, "status", "lastAppliedRevision")
        if not revision:
            return f"The cluster of {name} has not applied any revision yet."
        return (
            f"The cluster of {name} has applied {revision}, which names no commit, so it may not "
            f"be at {called}."
        )
    if not repository.find(commit):
        relation = "This clone lacks that commit"
    elif repository.is_ancestor(commit, base):
        relation = "It is behind"
    elif repository.is_ancestor(base, commit):
        relation = "It is ahead"
    else:
        relation = "It is on another line of history"
    return (
        f"The cluster of {name} has applied {commit[:7]}, not {called} ({base[:7]}). {relation}, "
        "so it may hold other objects than Git shows."
    )
