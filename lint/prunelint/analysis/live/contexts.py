"""Decides which context each cluster is read through."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from prunelint.analysis.live.matching import Match, Mismatch, match
from prunelint.analysis.live.observer import Observer
from prunelint.analysis.live.reader import Connect, Unreadable
from prunelint.analysis.live.watch import Watch
from prunelint.analysis.pairing import Pair
from prunelint.analysis.project import Project
from prunelint.errors import InputError
from prunelint.flux.root import Root
from prunelint.words import listing

_CHOOSE = "Choose its context with `--context NAME`, or with `context` in .prunelint."
_CHOOSE_EACH = "Give each a `context` in .prunelint, or use `--cluster PATH --context NAME`."


class Watches(NamedTuple):
    by_name: dict[str, Watch]
    notices: list[str]


def watch(project: Project, pairs: Sequence[Pair], connect: Connect) -> Watches:
    """Clusters that share a context, such as the current one, are read if it leads to them."""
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

    watches = {}
    for context, names in sharing.items():
        observer = Observer(connect(context))
        found = {name: _match(project, ends[name], observer) for name in names}
        mismatches = [each for each in found.values() if isinstance(each, Mismatch)]
        if len(mismatches) == len(names):
            instead, advice = mismatches[0]
            raise InputError(
                f"The cluster of {observer.reader.label} is not {_any_of(names)}: {instead}.",
                f"{_CHOOSE if len(ends) == 1 else _CHOOSE_EACH} {advice}".rstrip(),
            )
        for name, each in found.items():
            if not isinstance(each, Mismatch):
                watches[name] = Watch(project, observer, each)
    unread = [name for name in ends if name not in watches]
    notice = f"No context leads to {listing(unread, 20)}, so Git alone was read for "
    notice += f"{'it' if len(unread) == 1 else 'them'}. {_CHOOSE_EACH}"
    return Watches(watches, [notice] if unread else [])


def _match(
    project: Project, roots: list[Root], observer: Observer
) -> Match | Mismatch | Unreadable:
    try:
        return match(project.cluster(roots[-1]), roots, observer, project.repository)
    except Unreadable as problem:
        return problem


def _any_of(names: list[str]) -> str:
    return names[0] if len(names) == 1 else f"any of {listing(names, 20)}"
