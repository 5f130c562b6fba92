"""Strategic merge patches, with the departures that kustomize makes from kubectl's."""

from __future__ import annotations

from typing import Any

from prunelint.kustomize.failures import fails
from prunelint.kustomize.resource import Keys, Past, Resource, Trace
from prunelint.kustomize.schema import Merged, merged_lists
from prunelint.manifests.fields import dig, text
from prunelint.manifests.place import Place
from prunelint.manifests.scalars import resolve, spell

_DIRECTIVE = "$patch"


class _Refused(Exception):
    """A patch that does not apply. Its arguments are the cause, then the keys in the patch."""


def apply(resource: Resource, patch: dict[str, Any], place: Place, past: Past) -> Resource | None:
    """The object after a strategic merge patch, or None if the patch deletes it."""
    schema = merged_lists(resource.api_version, resource.kind)
    try:
        if _directive(patch) == "replace":
            return resource  # kustomize works out the replacement, and then discards it
        data = _merge(resource.data, patch, schema)
    except _Refused as refused:
        cause, *keys = refused.args
        cause = f"the patch does not apply to {resource.label}: {cause}"
        raise fails("patch-failed", cause, place.at(*keys)) from None
    if data is None:
        return None
    return resource.edited(data, Trace(_trace, resource.data, data, patch, schema, place), past)


def _merge(old: Any, patch: Any, schema: Any) -> Any:
    """The merged value, or None if the patch removes it."""
    if patch is None:
        return None
    if old is not None and type(old) is not type(patch) and _form(old) != _form(patch):
        raise _Refused(f"it has {_form(patch)} where the object has {_form(old)}")
    if isinstance(patch, dict):
        return _merge_mappings(old, patch, schema)
    if isinstance(patch, list):
        return _merge_lists(old or [], patch, schema) if isinstance(schema, Merged) else patch
    # A scalar takes on the quotes of the one that it replaces.
    was_quoted = isinstance(old, str) and not isinstance(patch, str) and resolve(old) != old
    return spell(patch) if was_quoted else patch


def _form(value: Any) -> str:
    if isinstance(value, dict):
        return "a mapping"
    return "a list" if isinstance(value, list) else "a scalar"


def _directive(patch: dict[str, Any]) -> Any:
    directive = patch.get(_DIRECTIVE, "merge")
    if directive not in ("merge", "replace", "delete"):
        raise _Refused("`$patch` must be merge, replace or delete", _DIRECTIVE)
    return directive


def _merge_mappings(old: Any, patch: dict[str, Any], schema: Any) -> dict[str, Any] | None:
    directive = _directive(patch)
    if directive == "delete":
        return None
    merged: dict[str, Any] = old.copy() if old and directive == "merge" else {}
    for key, value in patch.items():
        if key != _DIRECTIVE:
            try:
                merged[key] = _merge(merged.get(key), value, _field(schema, key))
            except _Refused as refused:
                raise _Refused(refused.args[0], key, *refused.args[1:]) from None
            if merged[key] is None:
                del merged[key]
    return merged


def _field(schema: Any, key: Any) -> Any:
    return schema.get(key) if isinstance(schema, dict) else None


def _merge_lists(old: list[Any], patch: list[Any], schema: Merged) -> list[Any] | None:
    """Two lists merged by their merge keys. The patch's items come first."""
    directives = [item for item in patch if isinstance(item, dict) and list(item) == [_DIRECTIVE]]
    directive = _directive(directives[0]) if directives else "merge"
    if directive == "delete":
        return None
    rest = {
        _identity(item, schema) or i: item for i, item in enumerate(old) if directive == "merge"
    }
    merged: dict[Any, Any] = {}
    for item in patch:
        identity = _identity(item, schema)
        if identity and identity not in merged:
            before = rest.pop(identity, None)
            is_ignored = before is not None and text(item, _DIRECTIVE) == "replace"
            merged[identity] = before if is_ignored else _merge(before, item, schema.item)
    return [item for item in (*merged.values(), *rest.values()) if item is not None]


def _identity(item: Any, schema: Merged) -> tuple[str, ...] | None:
    if not schema.keys:
        return (spell(item),) if spell(item) else None
    values = [text(item, key) or ("TCP" if key == "protocol" else "") for key in schema.keys]
    return tuple(values) if values[0] else None


def _trace(old: Any, new: Any, patch: Any, schema: Any, place: Place, keys: Keys) -> Place | Keys:
    """Follows the keys through the object before and after, and through the patch."""
    old_keys: Keys = ()
    for depth, key in enumerate(keys):
        if isinstance(patch, list) and isinstance(schema, Merged):
            identity = _identity(dig(new, key), schema)
            old_key, patch_key = (
                _position(old, identity, schema),
                _position(patch, identity, schema),
            )
            is_patched, schema = patch_key is not None, schema.item
        elif isinstance(patch, dict):
            old_key = patch_key = key
            is_patched, schema = key in patch, _field(schema, key)
        else:
            return place.at(*keys[depth:])
        if not is_patched or patch_key is None:
            if old is None or text(patch, _DIRECTIVE) in ("replace", "delete"):
                return place
            return (*old_keys, key if old_key is None else old_key, *keys[depth + 1 :])
        old = None if old_key is None or text(patch, _DIRECTIVE) == "replace" else dig(old, old_key)
        new, patch, place = dig(new, key), dig(patch, patch_key), place.at(patch_key)
        old_keys = (*old_keys, key if old_key is None else old_key)
    is_merged = isinstance(patch, dict) or isinstance(schema, Merged)
    is_kept = old is not None and new is not None and text(patch, _DIRECTIVE) != "replace"
    return old_keys if is_merged and is_kept else place


def _position(items: Any, identity: Any, schema: Merged) -> Any:
    numbered = enumerate(items if isinstance(items, list) and identity else ())
    return next((index for index, item in numbered if _identity(item, schema) == identity), None)
