"""The edits of files that may give an object a setting, the narrowest first."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from posixpath import basename
from typing import Any, NamedTuple

from prunelint.edits.records import (
    AddDocument,
    Append,
    Edit,
    Remove,
    RemoveDocument,
    RemoveItem,
    Set,
)
from prunelint.files import Snapshot, join
from prunelint.findings.advice.steps import Setting
from prunelint.manifests.fields import dig, text
from prunelint.manifests.identity import has_variable
from prunelint.manifests.place import Place
from prunelint.manifests.reader import parse
from prunelint.model.kinds import OwnerKind
from prunelint.model.objects import Declared, Key
from prunelint.model.state import Owner, State
from prunelint.model.versions import VersionRange
from prunelint.names import KUSTOMIZATION_FILES

_HAS_PATCHES = VersionRange((0, 16, 0))
_PATCHES = ("spec", "patches")
_BARE = re.compile(r"[A-Za-z/][\w./-]*")


class Candidate(NamedTuple):
    """An edit that may make a setting."""

    edit: Edit
    is_patch: bool = False
    through: tuple[Key, ...] = ()
    """The owners whose own spec changes with it."""


def candidates(
    setting: Setting, owner: Owner, state: State, files: Snapshot
) -> Iterator[Candidate]:
    """The place that sets the field, then a patch for this owner, then one for its cluster."""
    item = owner.objects[setting.beside or setting.key]
    if setting.beside:
        yield from (Candidate(AddDocument(at, setting.value)) for at in [item.place] if at)
        return
    if owner.kind is OwnerKind.HELM_RELEASE:
        yield from _post_renderer(setting, item, owner)
        return
    if edit := _in_place(setting, item):
        # A ResourceSet's objects are written in its own spec.
        yield Candidate(edit, through=(owner.key,) * owner.kind.is_of_the_operator)
    yield from _patches(setting, item, owner, state, files)


def _in_place(setting: Setting, item: Declared) -> Edit | None:
    field, value = setting.field, setting.value
    is_item = field[-1:] == ("-",)
    keys = field[:-1] if is_item else field
    place = item.at(*keys)
    if place is None:
        return None
    if not field:
        return RemoveDocument(place)
    if is_item:
        return RemoveItem(place, setting.old) if value is None else Append(place, value)
    return Remove(place) if value is None else Set(place, value)


def _post_renderer(setting: Setting, item: Declared, owner: Owner) -> Iterator[Candidate]:
    """A patch of a chart's object, in its HelmRelease."""
    target = {"kind": item.id.kind, "name": item.id.name}
    entry = {"target": target, "patch": _patch(setting, item, item.id.name)}
    if at := owner.spec.at("postRenderers"):
        yield Candidate(Append(at, {"kustomize": {"patches": [entry]}}), True, (owner.key,))


def _patches(
    setting: Setting, item: Declared, owner: Owner, state: State, files: Snapshot
) -> Iterator[Candidate]:
    if owner.kind is not OwnerKind.KUSTOMIZATION or item.resource is None:
        return
    name = _written_name(item, files)
    entry = {"target": _target(item, name, owner), "patch": _patch(setting, item, name)}
    in_file = [Candidate(Append(at, entry), True) for at in _own_file(owner, state, files)]
    # A patch for many objects is overruled by one that follows it.
    last = item.at(*setting.field) if setting.field[-1:] != ("-",) else None
    if last and last.keys[:1] == ("patches",) and basename(last.path) in KUSTOMIZATION_FILES:
        in_file.append(Candidate(Append(last._replace(keys=("patches",)), entry), True))
    own, parent = owner.spec.declared, state.owners.get(owner.parent) if owner.parent else None
    has_field = own and (state.flux.has(_HAS_PATCHES) or not own.api_version.endswith("beta1"))
    # `flux bootstrap` writes the root's manifest again, so its kustomization file comes first.
    if parent is None:
        yield from in_file
    if own and has_field and (at := own.at(*_PATCHES)):
        yield Candidate(Append(at, entry), True, (owner.key,))
    if parent and own:
        yield from in_file
        is_first = not dig(own.resource and own.resource.data, *_PATCHES)
        adding = (
            Setting(own.key, _PATCHES, [entry])
            if is_first
            else Setting(own.key, (*_PATCHES, "-"), entry)
        )
        for each in _patches(adding, own, parent, state, files) if has_field else ():
            yield each._replace(through=(owner.key, *each.through))


def _own_file(owner: Owner, state: State, files: Snapshot) -> Iterator[Place]:
    """The `patches` of the kustomization file at an owner's path, if it has one here."""
    for folder in dict.fromkeys(["", state.root.folder]):
        for name in KUSTOMIZATION_FILES:
            path = join(folder, f"{owner.spec.path or '.'}/{name}")
            if path in owner.used and path and (blob := files.blob(path)):
                yield Place(path, blob, keys=("patches",))


def _target(item: Declared, name: str, owner: Owner) -> dict[str, str]:
    # The name is a regular expression, and a parent must not take it for a variable.
    target = {"kind": item.id.kind, "name": re.sub(r"[^\w.:-]", r"[\g<0>]", name)}
    twins = [key.id for key in owner.objects if (key.id.kind, key.id.name) == item.id[::3]]
    if len({each.group for each in twins}) > 1:
        target = {"group": item.id.group, **target}
    if len({each.namespace for each in twins}) > 1:
        target["namespace"] = item.id.namespace
    return target


def _written_name(item: Declared, files: Snapshot) -> str:
    """The name that patches see. They run before substitution, so it may be `${APP}`."""
    place = item.at("metadata", "name")
    written = ""
    if place and not place.pin and files.holds(place.blob):
        written = text(list(files.derive(place.blob, parse).documents), place.document, *place.keys)
    if place and place.keys[-1:] != ("name",) and item.place:  # a prefix or a suffix renamed it
        return item.resource.names[0].name if item.resource else item.id.name
    return written or item.generated_name or item.id.name


def _patch(setting: Setting, item: Declared, name: str) -> str:
    field, value = setting.field, setting.value
    if not field or (field[:2] == ("metadata", "annotations") and value is not None):
        lines = [
            f"apiVersion: {_yaml(item.api_version)}",
            f"kind: {_yaml(item.id.kind)}",
            "metadata:",
            f"  name: {'any' if has_variable(name) else _yaml(name)}",
            *(["  annotations:", f"    {setting.line}"] if field else ["$patch: delete"]),
        ]
        return "\n".join(lines)
    if field[-1] == "-" and value is None and item.resource:
        field = (*field[:-1], dig(item.resource.data, *field[:-1]).index(setting.old))
    path = "".join("/" + str(key).replace("~", "~0").replace("/", "~1") for key in field)
    if value is None:
        return f"- op: remove\n  path: {_yaml(path)}"
    operation = "replace" if isinstance(field[-1], int) else "add"
    return f"- op: {operation}\n  path: {_yaml(path)}\n  value: {_yaml(value)}"


def _yaml(value: Any) -> str:
    """A value on one line."""
    is_bare = isinstance(value, str) and _BARE.fullmatch(value)
    return value if is_bare and parse(value.encode()).documents == (value,) else json.dumps(value)
