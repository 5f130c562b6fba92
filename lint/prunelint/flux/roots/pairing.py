"""Matches the roots before a change with those after it, as they may be added, removed or moved."""

from __future__ import annotations

from posixpath import basename
from typing import NamedTuple

from prunelint.files import Snapshot, files_under
from prunelint.manifests.documents import documents_of
from prunelint.model.kinds import OwnerKind
from prunelint.model.root import Root

_LIKE_A_MOVE = 0.75


class Pair(NamedTuple):
    """One cluster's root before and after a change. None on the side where it does not exist."""

    before: Root | None
    after: Root | None


def pair_roots(base: Snapshot, old: list[Root], head: Snapshot, new: list[Root]) -> list[Pair]:
    """Pair old and new roots by directory, then by similar files to detect moves."""
    added = {root.directory: root for root in new}
    pairs, gone = [], []
    for root in old:
        after = added.get(root.directory)
        if after and after.owner_kind is root.owner_kind:
            del added[root.directory]
            # A root that loses its declaration is still the one that the cluster runs.
            pairs.append(Pair(root, root if root.is_declared and not after.is_declared else after))
        else:
            gone.append(root)
    moves = sorted(
        (-likeness, before.directory, after.directory)
        for before in gone
        if before.is_declared or before.kind == "named" or not head.is_directory(before.directory)
        for after in added.values()
        if (likeness := _likeness(base, before, head, after)) >= _LIKE_A_MOVE
    )
    left = {root.directory: root for root in gone}
    for _, source, target in moves:
        if source in left and target in added:
            pairs.append(Pair(left.pop(source), added.pop(target)))
    pairs += [Pair(root, root if _carries_on(root, head) else None) for root in left.values()]
    pairs += [Pair(None, root) for root in added.values()]
    pairs = [_with_same_sources(*pair) for pair in pairs]
    return sorted(pairs, key=lambda pair: [root.name for root in reversed(pair) if root])


def _with_same_sources(before: Root | None, after: Root | None) -> Pair:
    """The pair, with a source that is assumed at one end assumed at both: its paths come and go."""
    if not (before and after) or before.assumed_sources == after.assumed_sources:
        return Pair(before, after)
    both = {each[:2]: each for each in (*after.assumed_sources, *before.assumed_sources)}
    sources = tuple(sorted(both.values()))
    return Pair(before._replace(assumed_sources=sources), after._replace(assumed_sources=sources))


def _likeness(base: Snapshot, before: Root, head: Snapshot, after: Root) -> float:
    """From 0 to 2: the share of file names that carry over, plus that of contents."""
    if OwnerKind.FLUX1 in (before.owner_kind, after.owner_kind):
        return float(before.key == after.key and before.owner_kind is after.owner_kind)
    if before.key != after.key:
        return 0.0  # another Kustomization, with an inventory of its own
    if before.place and after.place and before.place.path == after.place.path:
        return 2.0  # one declaration, pointed elsewhere
    old = dict(files_under(base, before.directory))
    new = dict(files_under(head, after.directory))
    same_names = _share(set(map(basename, old)), set(map(basename, new)))
    return same_names + _share(set(old.values()), set(new.values()))


def _share(old: set[str], new: set[str]) -> float:
    return len(old & new) / max(len(old), 1)


def _carries_on(root: Root, head: Snapshot) -> bool:
    """Whether a root that is no longer detected should be taken to exist still."""
    if root.owner_kind is not OwnerKind.FLUX1:
        return head.is_directory(root.directory)
    # Flux v1's manifest may be there still, but no longer parse.
    blob = head.blob(root.place.path) if root.place else None
    return bool(blob and root.place and not list(documents_of(head, root.place.path, blob)))
