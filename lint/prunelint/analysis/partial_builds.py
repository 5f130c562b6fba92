"""Builds only a part of a cluster, where the rest cannot matter to the verdict.

That is so for edits which the cluster does not read, and for those which only change images. The
part holds the Kustomizations that may read an edited file, and all that leads to them.
"""

from __future__ import annotations

from typing import Any

from prunelint.analysis.changed_files import may_drop_objects
from prunelint.analysis.reach import Reach
from prunelint.analysis.states import following
from prunelint.files import Snapshot
from prunelint.flux.desired_state import Cluster, desired_state
from prunelint.model.objects import HELM_RELEASE, Declared
from prunelint.model.state import Owner, State

# Where each kind has images that Kubernetes and Helm replace in place.
_IMAGES_UNDER = {
    HELM_RELEASE: "values",
    ("CronJob", "batch"): "jobTemplate",
    **{(kind, "apps"): "template" for kind in ("DaemonSet", "Deployment", "StatefulSet")},
}


def only_edits(reach: Reach, base: Snapshot, head: Snapshot) -> bool:
    """Whether a change only edits files, and so cannot matter to a build that does not read them.

    A removal may: a failing Kustomization still holds what it built from the files of the past.
    """
    return (
        not may_drop_objects(base, head)
        and reach.files is not None
        and all(base.blob(path) and head.blob(path) for path in reach.files)
    )


def narrowed(reach: Reach, cluster: Cluster, base: Snapshot, head: Snapshot) -> Cluster | None:
    """The cluster without the builds that the change cannot reach, or None if those may matter."""
    part = cluster._replace(leaves_out=reach.spares)
    old = desired_state(base, part)
    if not _stands_alone(old):
        return None
    new = following(old, head, part)
    is_routine = (
        old.installation == new.installation
        and old.owners.keys() == new.owners.keys()
        and all(_is_bumped_at_most(each, new.owners[key]) for key, each in old.owners.items())
    )
    return part if is_routine else None


def _stands_alone(state: State) -> bool:
    """Whether what was built is certain to be the same in the whole cluster."""
    for owner in state.owners.values():
        # Which other failures are real depends on Flux's version, which the rest may show.
        if owner.failure and owner.failure.code != "path-not-found":
            return False
        if owner.kind.is_of_the_operator:
            return False  # its inputs may be anywhere
        source = owner.spec.source
        needed = [source] if source.id.kind != "GitRepository" else []
        needed += [each.key for each in owner.spec.variable_sources if owner.used]
        if not all(key in state.providers for key in needed):
            return False
    return True


def _is_bumped_at_most(old: Owner, new: Owner) -> bool:
    return old == new or (
        (old.failure, old.unbuilt) == (new.failure, new.unbuilt)
        and old.objects.keys() == new.objects.keys()
        and all(
            _has_other_images_at_most(old.objects[key], new.objects[key]) for key in old.objects
        )
    )


def _has_other_images_at_most(old: Declared, new: Declared) -> bool:
    if not (old.resource and new.resource) or old.resource.past != new.resource.past:
        return False
    return _is_alike(old.resource.data, new.resource.data, (), _IMAGES_UNDER.get(old.key.kind))


def _is_alike(old: Any, new: Any, keys: tuple[Any, ...], under: str | None) -> bool:
    """Whether two values differ only in text at or below a key that is named for an image."""
    if old is new or type(old) is not type(new):
        return old is new
    if isinstance(old, dict):
        return old.keys() == new.keys() and all(
            _is_alike(old[key], new[key], (*keys, key), under) for key in old
        )
    if isinstance(old, list):
        return len(old) == len(new) and all(
            _is_alike(one, other, (*keys, ""), under) for one, other in zip(old, new, strict=True)
        )
    return bool(old == new) or (
        isinstance(old, str)
        and keys[:2] == ("spec", under)
        and any("image" in key.lower() for key in keys[-2:])
    )
