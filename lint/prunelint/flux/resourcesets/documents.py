"""Reads the objects out of a rendered template, as the operator's YAML decoder does."""

from __future__ import annotations

from typing import Any

from prunelint.flux.resourcesets.values import STEPS, UNKNOWN, Budget, Invalid, OverLimit, Unknown
from prunelint.manifests.fields import dig, text
from prunelint.manifests.identity import has_variable
from prunelint.manifests.reader import parse_old
from prunelint.manifests.size import measure
from prunelint.model.objects import OPERATOR_GROUP

_IDENTITY = (("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "namespace"))
_SWITCHES = (
    ("metadata", "annotations", f"{OPERATOR_GROUP}/reconcile"),
    ("metadata", "annotations", f"{OPERATOR_GROUP}/prune"),
    ("metadata", "labels", f"{OPERATOR_GROUP}/prune"),
)
_FLUX_SWITCHES = (("spec",), ("spec", "prune"), ("spec", "suspend"), ("spec", "deletionPolicy"))


def read_objects(rendered: str, is_single: bool, budget: Budget) -> list[dict[str, Any]]:
    """The objects in the text. `is_single` is for an entry of `resources`, which makes one.

    Raises Invalid and Unknown.
    """
    budget.spend(8 + rendered.count("\n"))
    parsed = parse_old(rendered.encode())
    budget.spend(measure(list(parsed.documents)).nodes)
    if parsed.error and not parsed.flaws and "&" in rendered and "*" in rendered:
        budget.spend(STEPS // 4)  # aliases may have been expanded before the error
    try:
        if parsed.error and parsed.error.is_limit:
            raise OverLimit(f"in the YAML that it makes, {parsed.error.message}")
        # The operator lets a repeated key pass.
        errors = [parsed.error, *(error for _, error in parsed.flaws)]
        if any(error and not error.is_repeated_key for error in errors):
            if rendered.lstrip().startswith("{"):
                raise Unknown("it makes a stream of JSON, which prunelint does not read")
            raise Invalid("it makes text that is not valid YAML")
        return _single(parsed.documents) if is_single else _several(parsed.documents)
    except Invalid:
        if has_variable(rendered):
            raise Unknown("a value that Git does not show decides whether it is valid") from None
        raise


def doubt_about(data: dict[str, Any]) -> str:
    """Why an object cannot be named or its fate told, or "". A `${VARIABLE}` may be in a name."""
    if any(UNKNOWN in text(data, *keys) for keys in _IDENTITY):
        return "a value that prunelint cannot work out from Git is part of an object's name"
    if not isinstance(dig(data, "metadata", "namespace"), str | None):
        return "an object's namespace is no string"
    switches = [text(data, *keys[:length]) for keys in _SWITCHES for length in (2, 3)]
    if ".fluxcd.io/" in text(data, "apiVersion"):
        switches += [UNKNOWN for keys in _FLUX_SWITCHES if UNKNOWN in text(data, *keys)]
    if any(map(has_variable, switches)):
        return "a value that prunelint cannot work out from Git may pause or keep an object"
    return ""


def _single(documents: tuple[Any, ...]) -> list[dict[str, Any]]:
    if not documents or not _is_named(documents[0]):
        raise Invalid("it makes an object that lacks an apiVersion, a kind or a name")
    return [documents[0]]


def _several(documents: tuple[Any, ...]) -> list[dict[str, Any]]:
    objects = []
    for document in documents:
        if not _has_text(document, "kind") or has_variable(text(document, "metadata")):
            raise Invalid("it makes a document that has no kind")
        if isinstance(items := document.get("items"), list):
            objects += [each for item in items for each in _single((item,))]
        elif _is_named(document) and not (
            document["kind"].lower() == "kustomization"
            and document["apiVersion"].startswith("kustomize.config.k8s.io/")
        ):
            objects.append(document)
    return objects


def _has_text(data: Any, *keys: str) -> bool:
    value = dig(data, *keys)
    return isinstance(value, str) and bool(value)


def _is_named(data: Any) -> bool:
    return all(_has_text(data, *keys) for keys in _IDENTITY[:3])
