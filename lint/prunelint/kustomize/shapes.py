"""The fields of a kustomization file, checked as Go's JSON decoder checks them.

A shape is `str`, `bool`, `int`, PAIRS, `object` for anything, `[shape]` or `{field: shape}`.
"""

from __future__ import annotations

from typing import Any

from prunelint.kustomize.failures import Stop, fails, unsupported
from prunelint.manifests.place import FieldKey, Place
from prunelint.manifests.scalars import OLD_WORDS, spell
from prunelint.quoting import quoted_name

PAIRS = dict


def _texts(names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split(), str)


_ID = _texts("group version kind name namespace")
_SELECTOR = {**_ID, **_texts("annotationSelector labelSelector")}
_FIELD_SPECS = [{**_texts("group version kind path"), "create": bool}]
_FIELD_OPTIONS = {**_texts("delimiter encoding"), "index": int, "create": bool}
_IMAGE = _texts("name newName newTag digest tagSuffix")
_REPLICAS = {"name": str, "count": int}
_GENERATOR_OPTIONS = {
    "labels": PAIRS,
    "annotations": PAIRS,
    "disableNameSuffixHash": bool,
    "immutable": bool,
}
_GENERATOR = {
    **_texts("name namespace behavior env"),
    **{name: [str] for name in ("literals", "files", "envs")},
    "options": _GENERATOR_OPTIONS,
}
PATCH = {**_texts("path patch"), "target": _SELECTOR, "options": object}
REPLACEMENT = {
    **_texts("path sourceValue"),
    "source": {**_ID, "fieldPath": str, "options": _FIELD_OPTIONS},
    "targets": [
        {"select": _SELECTOR, "reject": [_SELECTOR], "fieldPaths": [str], "options": _FIELD_OPTIONS}
    ],
}
KUSTOMIZATION = {
    **_texts("apiVersion kind namespace namePrefix nameSuffix"),
    **{name: [str] for name in ("resources", "bases", "components", "crds", "configurations")},
    **{name: [str] for name in ("generators", "transformers", "validators", "buildMetadata")},
    **dict.fromkeys(("commonLabels", "commonAnnotations", "openapi"), PAIRS),
    **dict.fromkeys(("metadata", "sortOptions", "helmGlobals"), object),
    "helmCharts": [object],
    "helmChartInflationGenerator": [object],
    "labels": [
        {"pairs": PAIRS, "includeSelectors": bool, "includeTemplates": bool, "fields": _FIELD_SPECS}
    ],
    "patches": [PATCH],
    "patchesJson6902": [PATCH],
    "patchesStrategicMerge": [str],
    "images": [_IMAGE],
    "imageTags": [_IMAGE],
    "replacements": [REPLACEMENT],
    "replicas": [_REPLICAS],
    "vars": [{"name": str, "objref": {**_ID, "apiVersion": str}, "fieldref": {"fieldPath": str}}],
    "configMapGenerator": [_GENERATOR],
    "secretGenerator": [{**_GENERATOR, "type": str}],
    "generatorOptions": _GENERATOR_OPTIONS,
}
CONFIGURATION = {
    **dict.fromkeys(
        ("namePrefix", "nameSuffix", "namespace", "commonLabels", "labels", "templateLabels"),
        _FIELD_SPECS,
    ),
    **dict.fromkeys(("commonAnnotations", "varReference", "images", "replicas"), _FIELD_SPECS),
    "nameReference": [{**_texts("group version kind"), "fieldSpecs": _FIELD_SPECS}],
}
PLUGIN = {
    **_GENERATOR,
    **PATCH,
    **_texts("type prefix suffix jsonOp patches setRoleBindingSubjects"),
    "metadata": _texts("name namespace"),
    "fieldSpecs": _FIELD_SPECS,
    "labels": PAIRS,
    "annotations": PAIRS,
    "paths": [str],
    "unsetOnly": bool,
    "imageTag": _IMAGE,
    "replica": _REPLICAS,
    "replacements": [REPLACEMENT],
}
_FLUX_FIELDS = _texts(
    "commonMetadata decryption deletionPolicy dependsOn force healthChecks interval path postBuild "
    "prune serviceAccountName sourceRef suspend targetNamespace timeout wait"
)


def conform(value: Any, shape: Any, place: Place, *, lenient: bool) -> Any:
    """The value with its fields spelt as in the shape, and without the null ones.

    Lenient reading drops unknown fields, and takes numbers and booleans where it wants text.
    """

    def visit(value: Any, shape: Any, keys: tuple[FieldKey, ...]) -> Any:
        if value is None or shape is object:
            return value
        if shape is str:
            if isinstance(value, str) or (lenient and not isinstance(value, dict | list)):
                return spell(value)
            wanted = "text in quotes"
        elif isinstance(shape, list):
            if isinstance(value, list):
                return [visit(item, shape[0], (*keys, i)) for i, item in enumerate(value)]
            wanted = "a list"
        elif shape is bool:
            flag = OLD_WORDS.get(value) if isinstance(value, str) else value
            if isinstance(flag, bool):
                return flag
            wanted = "true or false"
        elif shape is int:
            if isinstance(value, int | float):
                return int(value)
            wanted = "a number"
        elif not isinstance(value, dict):
            wanted = "a mapping"
        elif shape is PAIRS:
            return {key: visit(item, str, (*keys, key)) for key, item in value.items()}
        else:
            return visit_fields(value, shape, keys)
        name = next((quoted_name(k) for k in reversed(keys) if isinstance(k, str)), "the document")
        subject = f"an item of {name}" if keys and isinstance(keys[-1], int) else name
        raise fails("invalid-kustomization", f"{subject} must be {wanted}", place.at(*keys))

    def visit_fields(
        value: dict[str, Any], shape: Any, keys: tuple[FieldKey, ...]
    ) -> dict[str, Any]:
        known = {}
        for key, item in value.items():
            name = key if key in shape else next((n for n in shape if n.lower() == key.lower()), "")
            if name and item is not None:
                known[name] = visit(item, shape[name], (*keys, key))
            elif not name and not lenient:
                raise _unknown_field(key, list(shape), place.at(*keys, key))
        return known

    return visit(value, shape, ())


def _unknown_field(key: str, known: list[str], place: Place) -> Stop:
    """The Stop for an unknown field, which kustomize refuses."""
    from difflib import get_close_matches

    if key == "inventory":  # kustomize accepted it until version 5
        return Stop(unsupported("the field `inventory`", place))
    cause = f"{quoted_name(key)} is no field"
    if key in _FLUX_FIELDS and len(place.keys) == 1:
        cause += " of a kustomization file; it belongs in the spec of a Flux Kustomization"
    elif meant := get_close_matches(key[:60], known, n=1, cutoff=0.8):
        cause += f"; `{meant[0]}` is"
    return fails("unknown-field", cause, place)
