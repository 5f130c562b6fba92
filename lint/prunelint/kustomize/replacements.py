"""The `replacements` field, which copies a value from one object into others."""

from __future__ import annotations

import re
from typing import Any

import yaml

from prunelint.kustomize import fieldpaths, loader, shapes
from prunelint.kustomize.accumulator import Accumulator, Facet, kinds, names, namespaces
from prunelint.kustomize.entry import Entry
from prunelint.kustomize.failures import fails, unsupported
from prunelint.kustomize.fieldspecs import Type
from prunelint.kustomize.generators import go_json
from prunelint.kustomize.resource import Keys, Resource, put
from prunelint.kustomize.selectors import Selector
from prunelint.manifests.fields import dig
from prunelint.manifests.reader import parse
from prunelint.manifests.scalars import resolve, spell
from prunelint.quoting import shown

_DEFAULT_PATH = "metadata.name"


def replace(accumulator: Accumulator, directory: str, entry: Entry) -> None:
    """Runs one item of `replacements`, given inline or as the path of a file."""
    if not entry.text("path"):
        _replace(accumulator, entry)
        return
    file = loader.find_file(
        accumulator.tree, directory, loader.Ref(entry.text("path"), entry.place)
    )
    content = loader.first_document(accumulator.tree, file)
    for value, place in content.each() if isinstance(content.value, list) else [content]:
        _replace(
            accumulator,
            Entry(shapes.conform(value, shapes.REPLACEMENT, place, lenient=True), place),
        )


def _replace(accumulator: Accumulator, entry: Entry) -> None:
    if entry.has("source") == entry.has("sourceValue") or not entry.has("targets"):
        raise fails("invalid-replacement", "a replacement needs a source and targets", entry.place)
    value = (
        _source(accumulator, entry.at("source"))
        if entry.has("source")
        else entry.text("sourceValue")
    )
    for target in entry.each("targets"):
        paths = target.each("fieldPaths") or [Entry(_DEFAULT_PATH, target.place)]
        for slot, resource in _targets(accumulator, target):
            if value is None:
                subject = "a replacement from an object that it cannot see"
                accumulator.gaps[unsupported(subject, entry.place)] = None
                return
            for path in paths:
                resource = _write(accumulator, resource, path, target.at("options"), value)
            accumulator.set(slot, resource)


def _source(accumulator: Accumulator, source: Entry) -> Any:
    """The value to copy, or None if its object may be in a part that was not built."""
    type_, name, namespace = Type.of(source), source.text("name"), source.text("namespace")
    clues = (Facet(names), name), (Facet(kinds), type_.kind), (Facet(namespaces), namespace)
    found = [
        resource
        for _, resource in accumulator.candidates(clue for clue in clues if clue[1])
        if any(
            type_.covers(resource, kind)
            and name in ("", had)
            and namespace in ("", at or "default")
            for kind, at, had in _names(resource)
        )
    ]
    if not found and accumulator.is_partial:
        return None
    if len(found) != 1:
        cause = f"the source of a replacement selects {len(found)} objects, not one"
        raise fails("replacement-source-missing", cause, source.place)
    path = source.text("fieldPath") or _DEFAULT_PATH
    value = fieldpaths.look_up(found[0].data, fieldpaths.parse(path))
    if delimiter := source.text("options", "delimiter"):
        parts = spell(value).strip().split(delimiter) if spell(value) else []
        value = dig(parts, source.at("options", "index").value or 0)
    if value in (None, {}, []):
        cause = f"{found[0].label} has no {_shown_path(path)} for a replacement to copy"
        raise fails("replacement-source-missing", cause, source.place.at("fieldPath"))
    return value


def _shown_path(path: str) -> str:
    """A field path for a message. A filter such as `[name=web]` holds a value, and is left out."""
    return "[...]".join(map(shown, re.split(r"\[[^\[\]]*\]", path)))


def _names(resource: Resource) -> list[tuple[str, str, str]]:
    """Each kind, namespace and name that the object has had.

    Unlike a patch, a replacement sees every earlier name, and the namespace as it is written.
    """
    return [(resource.kind, resource.namespace, resource.name), *resource.past.names]


def _targets(accumulator: Accumulator, target: Entry) -> list[tuple[int, Resource]]:
    def is_named(resource: Resource, selector: Selector) -> bool:
        return any(
            selector.matches_type(resource, kind)
            and selector.matches(selector.name, name)
            and selector.matches(selector.namespace, namespace)
            for kind, namespace, name in _names(resource)
        )

    def is_rejected(resource: Resource, selector: Selector) -> bool:
        has_name, has_pairs = any(selector[:5]), selector.labels or selector.annotations
        return (has_name and is_named(resource, selector)) or (
            bool(has_pairs) and selector.matches_metadata(resource)
        )

    if not target.has("select"):
        raise fails("invalid-replacement", "a target has no `select`", target.place)
    select, rejects = (
        Selector.of(target.at("select")),
        list(map(Selector.of, target.each("reject"))),
    )
    return [
        (slot, resource)
        for slot, resource in accumulator.candidates(select.clues())
        if is_named(resource, select) and select.matches_metadata(resource)
        if not any(is_rejected(resource, reject) for reject in rejects)
    ]


def _write(
    accumulator: Accumulator, resource: Resource, path: Entry, options: Entry, value: Any
) -> Resource:
    changes = _changes(resource.data, fieldpaths.parse(path.text()), options, value)
    if not changes:
        cause = f"{resource.label} has no {_shown_path(path.text())} for a replacement to set"
        accumulator.refuse(fails("replacement-target-missing", cause, path.place).reason)
    for keys, new in changes:
        accumulator.allow_copy(new, len(keys), path.place)
        if isinstance(new, _Respelt) and resource.past.needs_hash:
            accumulator.gaps[unsupported("a replacement in YAML that is hashed", path.place)] = None
        resource = resource.setting(keys, str(new) if isinstance(new, str) else new, path.place)
    return resource


class _Respelt(str):
    """Rewritten YAML text, equal in meaning to kustomize's but perhaps formatted differently."""


def _changes(
    data: Any, path: fieldpaths.Path, options: Entry, value: Any
) -> list[tuple[Keys, Any]]:
    changes = []
    for keys, old, rest in fieldpaths.match(data, path, options.flag("create"), options.place):
        if not rest:
            changes.append((keys, _new_value(old, options, value)))
        elif isinstance(old, str):
            changes += [(keys, new) for new in _changed_within(old, rest, options, value)]
        elif wanted := fieldpaths.condition(rest[0]):
            item = put(None, wanted[0], resolve(wanted[1]))
            changes += [(keys, item)]
            changes += [(keys + k, new) for k, new in _changes(item, rest[1:], options, value)]
    return changes


def _new_value(old: Any, options: Entry, value: Any) -> Any:
    if isinstance(old, dict | list) or (old is None and isinstance(value, dict | list)):
        return value
    spelt = spell(value)
    if delimiter := options.text("delimiter"):
        parts, index = spell(old).split(delimiter), options.at("index").value or 0
        parts[max(index, 0) : max(index + 1, 0)] = [spelt.strip()]
        spelt = delimiter.join(parts)
    # Only the text is copied: a string stays a string, and anything else is read anew.
    return spelt if isinstance(old, str) else resolve(spelt)


def _changed_within(old: str, path: fieldpaths.Path, options: Entry, value: Any) -> list[str]:
    """The new text of a field that holds JSON or YAML, if the path leads anywhere in it."""
    data = dig(list(parse(old.encode()).documents), 0)
    only_create = Entry({"create": options.flag("create")}, options.place)
    changes = _changes(data, path, only_create, value) if isinstance(data, dict | list) else []
    if not changes:
        return []
    for keys, new in changes:
        data = put(data, keys, new)
    if not old.lstrip().startswith(("{", "[")):
        return [_Respelt(yaml.safe_dump(data, sort_keys=False, allow_unicode=True).strip())]
    return [go_json(data, indent="\n" in old and "  " in old)]
