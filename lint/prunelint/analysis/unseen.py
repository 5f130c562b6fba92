"""Finds the changed manifests that no build used, so that a report never vouches for them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from posixpath import basename
from typing import TypeVar

from prunelint.analysis.changed_files import files_that_lose_objects
from prunelint.files import FileTooLarge, Snapshot, is_hidden
from prunelint.flux.roots.scan import FOUND_BY_ENDING
from prunelint.manifests.encoding import as_utf8
from prunelint.manifests.place import Place
from prunelint.model.state import State
from prunelint.names import KUSTOMIZATION_FILES
from prunelint.plan.records import Case, Cause, Plan, Reason
from prunelint.words import listing

Name = TypeVar("Name")

_FILES_NAMED = 10
# By text, since a chart's template or a broken file does not parse.
_OBJECT_KEYS = (rb"""\bapiVersion["']?\s*:""", rb"""\bkind["']?\s*:""")


def unseen_files(
    base: Snapshot, head: Snapshot, states: Iterable[State], changed: Iterable[str] | None = None
) -> tuple[str, ...]:
    """The changed manifests and kustomization files that none of the states was built from.

    `changed` are the paths that differ, where the caller knows them.
    """
    changed = base.differences(head) if changed is None else changed
    paths = {path for path in changed if path.endswith(FOUND_BY_ENDING)}
    for state in states if paths else ():
        for used in _files_used(state):
            paths -= paths & used
    return tuple(
        path for path in sorted(paths) if _has_objects(base, path) or _has_objects(head, path)
    )


def notice(unseen: tuple[str, ...], is_partial: bool) -> Iterator[str]:
    """The notice that names the files. `is_partial` says that some clusters were left out."""
    if unseen:
        who = "No cluster that was checked" if is_partial else "No cluster"
        yield (
            f"{who} builds {listing(unseen, _FILES_NAMED)}, so "
            f"{'it was' if len(unseen) == 1 else 'they were'} not seen. "
            "`prunelint tree` shows what is built."
        )


def losing_objects(unseen: Collection[str], base: Snapshot, head: Snapshot) -> tuple[str, ...]:
    """The unseen files that lose objects, unless they are hidden."""
    old = {path for path in unseen if base.blob(path) and not is_hidden(path)}
    return tuple(p for p in files_that_lose_objects(base, head) if p in old) if old else ()


def with_unseen_removals(
    plans: Mapping[Name, Plan], unseen: Collection[str], base: Snapshot, head: Snapshot
) -> dict[Name, Plan]:
    """The plans, with a case if unseen files lose objects while no root can be relied on.

    Beside a root that Git declares or the user names, such files are most likely not deployed.
    """
    if not unseen or not plans or any(_is_reliable(plan.base) for plan in plans.values()):
        return dict(plans)
    losing = losing_objects(unseen, base, head)
    name, plan = next(iter(plans.items()))
    if not losing or not (blob := base.blob(losing[0])):
        return dict(plans)
    at, files = Place(losing[0], blob), listing(losing)
    reason = Reason(Cause.NOT_SEEN, plan.base.root_owner.key, at, certain=False, note=files)
    return {**plans, name: plan._replace(cases=(*plan.cases, Case(reason, unnamed=True)))}


def _is_reliable(state: State) -> bool:
    return state.root.kind != "assumed" and not finds_no_path(state)


def finds_no_path(state: State) -> bool:
    """Whether the root has Kustomizations, and the path of each one is missing."""
    children = [
        owner
        for owner in state.owners.values()
        if owner.parent and not owner.kind.is_of_the_operator
    ]
    return bool(children) and all(
        owner.failure and owner.failure.code == "path-not-found" and not owner.objects
        for owner in children
    )


def _files_used(state: State) -> Iterator[frozenset[str]]:
    root = state.root
    yield frozenset(
        place.path for place in (root.place, *root.manifests) if place and not place.pin
    )
    yield from (owner.used for owner in state.owners.values())


def _has_objects(snapshot: Snapshot, path: str) -> bool:
    blob = snapshot.blob(path)
    try:
        return bool(
            blob
            and (basename(path) in KUSTOMIZATION_FILES or snapshot.derive(blob, _names_an_object))
        )
    except FileTooLarge:
        return not path.endswith(".json")


def _names_an_object(content: bytes) -> bool:
    content = as_utf8(content)
    return all(re.search(key, content) for key in _OBJECT_KEYS)
