"""Decides which kubeconfig context each cluster is read through."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from prunelint.analysis.live.overlay import ClusterOverlay
from prunelint.analysis.project import Project
from prunelint.cluster.cache import CachedReader
from prunelint.cluster.matching import LiveRoot, Mismatch, match
from prunelint.cluster.reader import Connect, Unreadable
from prunelint.errors import InputError
from prunelint.flux.roots.pairing import Pair
from prunelint.model.root import Root
from prunelint.words import listing

_CHOOSE = "Choose its context with `--context NAME`, or with `context` in .prunelint."
_CHOOSE_EACH = "Give each a `context` in .prunelint, or use `--cluster PATH --context NAME`."


class Overlays(NamedTuple):
    """The overlay of each cluster that a context leads to, and a notice of the others."""

    by_name: dict[str, ClusterOverlay]
    notices: list[str]


def overlay(project: Project, pairs: Sequence[Pair], connect: Connect) -> Overlays:
    """Connects to each root's context, and makes an overlay if it is that root's cluster.

    Of the roots that share a context, such as the current one, only those that match are read.
    """
    ends = {roots[-1].name: roots for pair in pairs if (roots := list(filter(None, pair)))}
    if project.overrides.context and len(ends) > 1:
        raise InputError(
            f"--context names one cluster, and there are {len(ends)}: {listing(list(ends), 20)}.",
            "Add `--cluster PATH`, or give each a `context` in .prunelint.",
        )
    sharing: dict[str | None, list[str]] = {}
    for name, roots in ends.items():
        sharing.setdefault(project.cluster(roots[-1]).settings.context, []).append(name)
    if len(sharing) > 1:
        sharing.pop(None, None)  # where contexts are spelt out, no other is contacted

    overlays = {}
    for context, names in sharing.items():
        cache = CachedReader(connect(context))
        found = {name: _match(project, ends[name], cache) for name in names}
        mismatches = [each for each in found.values() if isinstance(each, Mismatch)]
        if len(mismatches) == len(names):
            instead, advice = mismatches[0]
            raise InputError(
                f"The cluster of {cache.reader.label} is not {_any_of(names)}: {instead}.",
                f"{_CHOOSE if len(ends) == 1 else _CHOOSE_EACH} {advice}".rstrip(),
            )
        for name, each in found.items():
            if not isinstance(each, Mismatch):
                overlays[name] = ClusterOverlay(project, cache, each)
    unread = [name for name in ends if name not in overlays]
    notice = f"No context leads to {listing(unread, 20)}, so Git alone was read for "
    notice += f"{'it' if len(unread) == 1 else 'them'}. {_CHOOSE_EACH}"
    return Overlays(overlays, [notice] if unread else [])


def _match(
    project: Project, roots: list[Root], cache: CachedReader
) -> LiveRoot | Mismatch | Unreadable:
    try:
        return match(project.cluster(roots[-1]), roots, cache, project.repository)
    except Unreadable as problem:
        return problem


def _any_of(names: list[str]) -> str:
    return names[0] if len(names) == 1 else f"any of {listing(names, 20)}"
