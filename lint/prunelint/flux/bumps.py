"""Tells from a state's record of reads that a bump of images or charts cannot remove anything.

Most commits of a history are such bumps. A walk need not build them: the next commit that matters
brings the state up to date. Whatever is in doubt here is built.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import takewhile
from posixpath import basename
from typing import Any

from prunelint.files import FileTooLarge, Snapshot
from prunelint.flux.reuse import Answers, Basis
from prunelint.kustomize.resource import Keys, Resource
from prunelint.manifests.documents import MANIFEST_ENDINGS
from prunelint.manifests.fields import dig, text
from prunelint.manifests.reader import parse
from prunelint.model.objects import HELM_RELEASE, SOURCE_GROUP
from prunelint.model.state import Owner
from prunelint.names import KUSTOMIZATION_FILES
from prunelint.reads import Changes

# The fields whose versions no plan compares unless it renders charts, each with its kinds.
_FIELDS: Mapping[Keys, tuple[tuple[str, str], ...]] = {
    ("spec", "values"): (HELM_RELEASE,),
    ("spec", "chart", "spec", "version"): (HELM_RELEASE,),
    ("spec", "ref"): (("OCIRepository", SOURCE_GROUP),),
    ("spec", "template"): (("DaemonSet", "apps"), ("Deployment", "apps"), ("StatefulSet", "apps")),
}
_VERSION_KEY = re.compile(r"(?i)\w*(image|tag|version|digest)")
_VERSION = re.compile(r"\w[\w./:@+-]*")

Bumped = frozenset[tuple[Keys, Keys]]
"""For each new version, the one of those fields that it is in, and its own keys."""


def bumped_fields(base: Snapshot, head: Snapshot) -> Bumped | None:
    """The fields in which a change has other versions, or None if it is more than a bump."""
    fields: set[tuple[Keys, Keys]] = set()
    for path in head.differences(base):
        old, new = base.blob(path), head.blob(path)
        if (
            not (old and new and path.endswith(MANIFEST_ENDINGS))
            or basename(path) in KUSTOMIZATION_FILES
        ):
            return None
        try:
            fields.update(_in_file(head, old, new))
        except (_NotABump, FileTooLarge):
            return None
    return frozenset(fields)


def cannot_matter(changes: Changes, bumped: Bumped | None, basis: Basis) -> bool:
    """Whether no build reads a change, other than to carry a bump into objects that steer nothing.

    The basis may be of an earlier revision, if none of the changes since could matter.
    """
    inputs = basis.inputs
    return not changes.touch(inputs.shared) and all(
        bumped is not None
        and not reads.examines(changes.files)
        and _only_carries(basis.state.owners[key], bumped, changes.files, inputs.answers)
        for key, reads in inputs.own.items()
        if changes.touch(reads)
    )


def _only_carries(owner: Owner, bumped: Bumped, files: frozenset[str], answers: Answers) -> bool:
    """Whether each new value is harmless in every object that may get it. A patch may reach any."""
    inventory = owner.inventory
    if owner.failure or inventory.unbuilt:
        return False
    installers = {each.key for each in inventory.installers}
    return not any(
        _may_get(item.resource, keys, files)
        for field, keys in bumped
        for key, item in inventory.objects.items()
        if key.kind not in _FIELDS[field] or key in answers or key in installers
        if item.resource
    )


def _may_get(resource: Resource, keys: Keys, files: frozenset[str]) -> bool:
    """Whether an object may have its value at these keys from one of the files."""
    # A patch can move the items of a list.
    certain = tuple(takewhile(lambda key: isinstance(key, str), keys))
    if dig(resource.data, *certain) is None:
        return False
    return certain != keys or resource.place_of(*keys).path in files


class _NotABump(Exception):
    pass


def _in_file(snapshot: Snapshot, old: str, new: str) -> list[tuple[Keys, Keys]]:
    lines = [snapshot.read(blob).split(b"\n") for blob in (old, new)]
    edited = [(one, other) for one, other in _paired(*lines) if one != other]
    # Some comments are read, such as the one that names Flux's version.
    if any(one.partition(b"#")[2] != other.partition(b"#")[2] for one, other in edited):
        raise _NotABump
    before, after = snapshot.derive(old, parse), snapshot.derive(new, parse)
    if before.error or after.error:
        raise _NotABump
    found = [
        (_field_of(text(one, "kind"), keys), keys)
        for one, other in _paired(before.documents, after.documents)
        for keys in _new_versions(one, other, ())
    ]
    if len(found) != len(edited):
        raise _NotABump
    return found


def _new_versions(old: Any, new: Any, keys: Keys) -> Iterator[Keys]:
    """The keys of each value that differs. All must be text without a variable."""
    if isinstance(old, dict) and isinstance(new, dict) and list(old) == list(new):
        for key in old:
            yield from _new_versions(old[key], new[key], (*keys, key))
    elif isinstance(old, list) and isinstance(new, list):
        for index, (one, other) in enumerate(_paired(old, new)):
            yield from _new_versions(one, other, (*keys, index))
    elif old != new or type(old) is not type(new):
        if not all(isinstance(each, str) and _VERSION.fullmatch(each) for each in (old, new)):
            raise _NotABump
        yield keys


def _field_of(kind: str, keys: Keys) -> Keys:
    for field, kinds in _FIELDS.items():
        if keys[: len(field)] == field and kind in dict(kinds):
            # A pod's `version` label may be what its selector matches.
            is_a_version = "metadata" not in keys and _VERSION_KEY.fullmatch(str(keys[-1]))
            if is_a_version:
                return field
    raise _NotABump


def _paired(old: Any, new: Any) -> Iterator[tuple[Any, Any]]:
    if len(old) != len(new):
        raise _NotABump
    return zip(old, new, strict=True)
