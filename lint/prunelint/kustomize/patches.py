"""Reads and applies `patches`, `patchesStrategicMerge` and `patchesJson6902`."""

from __future__ import annotations

import json
from functools import lru_cache
from typing import Any, NamedTuple

from prunelint.kustomize import json_patch, loader, strategic
from prunelint.kustomize.accumulator import Accumulator
from prunelint.kustomize.entry import Entry
from prunelint.kustomize.failures import fails, unsupported
from prunelint.kustomize.resource import Resource
from prunelint.kustomize.schema import merged_lists
from prunelint.kustomize.selectors import Selector
from prunelint.manifests.fields import mapping
from prunelint.manifests.identity import has_variable
from prunelint.manifests.place import Place
from prunelint.manifests.reader import Parsed, ParseError, parse, parse_old
from prunelint.manifests.scalars import spell
from prunelint.quoting import shown

_NOT_JSON = ParseError("a patch that starts with `[` must be JSON, with its text in quotes", None)


class Patch(NamedTuple):
    """A strategic merge or JSON patch, given inline as `text` or in the file at `path`."""

    text: str
    path: str
    place: Place
    """Where the text or the path is written."""
    target: Selector | None = None
    may_rename: bool = False
    may_change_kind: bool = False


def patch_of(entry: Entry, text_key: str = "patch") -> Patch:
    """The patch in an item of `patches` or `patchesJson6902`, or in a plugin's settings."""
    text = entry.text(text_key)
    return Patch(
        text,
        entry.text("path"),
        entry.place.at(text_key if text else "path"),
        Selector.of(entry.at("target")) if entry.has("target") else None,
        entry.flag("options", "allowNameChange"),
        entry.flag("options", "allowKindChange"),
    )


def strategic_patch_of(entry: Entry) -> Patch:
    """The patch in an item of `patchesStrategicMerge`: either a path or the patch itself."""
    if loader.is_inline(entry):
        return Patch(entry.text(), "", entry.place)
    return Patch("", entry.text(), entry.place)


def apply(
    accumulator: Accumulator, directory: str, patch: Patch, *, field: str = "patches"
) -> None:
    """Applies a patch to its targets. `field` is the kustomization field that lists it."""
    parsed, place = _read(accumulator, directory, patch, field)
    if parsed.error is _NOT_JSON:
        raise fails("invalid-patch", _NOT_JSON.message, place)
    if parsed.documents and isinstance(parsed.documents[0], list) and parsed.documents[0]:
        _apply_operations(accumulator, patch, loader.documents(parsed, place)[0], field)
        return
    bodies = loader.objects_in(parsed, place)
    if bodies and field == "patchesJson6902":
        raise fails("invalid-patch", "a JSON patch must be a list of operations", patch.place)
    if patch.target and len(bodies) > 1:
        raise fails("invalid-patch", "a patch with a `target` must be one document", patch.place)
    for body in bodies:
        targets = (
            patch.target.select(accumulator)
            if patch.target
            else _named_by(accumulator, Resource.of(*body))
        )
        if not targets:
            continue
        changes = _changes(body.value, patch, is_copied=bool(patch.target) or field != "patches")
        accumulator.allow_work(body, len(targets) - 1)
        keeps_name = patch.may_rename or patch.may_change_kind
        for slot, resource in targets:
            if resource.kind in accumulator.described_kinds and _may_merge_lists(resource, changes):
                subject = f"the merge keys that `openapi` gives to {resource.kind}"
                accumulator.gaps[
                    unsupported(subject, accumulator.described_kinds[resource.kind])
                ] = None
            past = resource.past_with_name() if keeps_name else resource.past
            if patched := strategic.apply(resource, changes, body.place, past):
                accumulator.set(slot, patched)
            else:
                del accumulator.slots[slot]


def _read(
    accumulator: Accumulator, directory: str, patch: Patch, field: str
) -> tuple[Parsed, Place]:
    if bool(patch.text.strip()) == bool(patch.path):
        raise fails("invalid-patch", "a patch needs either `patch` or `path`", patch.place)
    if not patch.path:
        return _parse_text(patch.text, field), patch.place
    file = loader.find_file(accumulator.tree, directory, loader.Ref(patch.path, patch.place))
    parsed = loader.derive(accumulator.tree, file, parse)
    if parsed.error or (parsed.documents and isinstance(parsed.documents[0], list)):
        parsed = loader.derive(accumulator.tree, file, _parse_operations)
    return parsed, file


@lru_cache(maxsize=4096)
def _parse_text(text: str, field: str) -> Parsed:
    content = text.strip().encode(errors="replace")
    if not content.startswith((b"[", b"- ")):
        return parse(content)
    # Only `patches` trims the text before it looks for a `[`. And a variable that only the cluster
    # knows may stand where the parent Kustomization writes valid JSON.
    may_be_yaml = has_variable(text) or (field != "patches" and text[0].isspace())
    return _parse_operations(content, may_be_yaml)


def _parse_operations(content: bytes, may_be_yaml: bool = False) -> Parsed:
    """A JSON patch. One that starts with `[` is read as JSON only, and any other as YAML."""
    parsed = parse_old(content)
    if not content.startswith(b"[") or (parsed.error and parsed.error.is_limit):
        return parsed
    try:
        operations = json.loads(content.decode(errors="replace"))
        text = json.dumps(operations, ensure_ascii=False, allow_nan=False)
    except (ValueError, RecursionError):
        return parsed if may_be_yaml else Parsed((), _NOT_JSON)
    # JSON has escapes that YAML lacks.
    return parse(text.encode(errors="replace")) if parsed.error else parsed


def _apply_operations(
    accumulator: Accumulator, patch: Patch, operations: Entry, field: str
) -> None:
    if patch.target is None:
        raise fails("invalid-patch", "a JSON patch needs a `target`", patch.place)
    if field == "patchesJson6902" and not patch.target.name:
        raise fails("invalid-patch", "the `target` needs a `name`", patch.target.place)
    targets = patch.target.select(accumulator)
    accumulator.allow_work(operations, len(targets[1:]))
    for slot, resource in targets:
        past = resource.past_with_name() if field == "patches" else resource.past
        accumulator.set(slot, json_patch.apply(accumulator, resource, *operations, past))


def _may_merge_lists(resource: Resource, changes: dict[str, Any]) -> bool:
    """Whether a schema that is not built in could make a difference."""

    def lists_meet(old: Any, new: Any) -> bool:
        if isinstance(old, dict) and isinstance(new, dict):
            return any(lists_meet(old.get(key), value) for key, value in new.items())
        return isinstance(old, list) and isinstance(new, list)

    is_built_in = merged_lists(resource.api_version, resource.kind) is not None
    return not is_built_in and lists_meet(resource.data, changes)


def _named_by(accumulator: Accumulator, body: Resource) -> list[tuple[int, Resource]]:
    found = accumulator.named_like(body)
    if len(found) > 1:
        raise fails("patch-target-ambiguous", f"several objects are {body.label}", body.origin)
    if not found and not accumulator.is_partial:
        version = shown(body.api_version)
        cause = f"the patch is for {body.label} ({version}), which is not in the build"
        raise fails("patch-target-missing", cause, body.origin)
    return found


def _changes(body: dict[str, Any], patch: Patch, *, is_copied: bool) -> dict[str, Any]:
    """The patch without the fields that only identify its target."""
    changes = {key: value for key, value in body.items() if key != "apiVersion"}
    metadata = changes["metadata"] = mapping(body, "metadata").copy()
    metadata.pop("namespace", None)
    if not patch.may_rename:
        metadata.pop("name", None)
    if not patch.may_change_kind:
        del changes["kind"]
    if is_copied:  # in copying a patch, kustomize turns these into text, even a null
        for field in ("labels", "annotations"):
            if pairs := mapping(metadata.pop(field, None)):
                metadata[field] = {k: "null" if v is None else spell(v) for k, v in pairs.items()}
    return changes
