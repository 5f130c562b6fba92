"""Finds objects that the API server is certain to reject. One of them stops the whole apply."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from prunelint.flux.builds.flux_crds import SPECS, Choice, Fields, Pattern
from prunelint.kustomize.failures import Failure
from prunelint.kustomize.resource import Keys
from prunelint.manifests.identity import has_variable
from prunelint.model.apis import FLUX_APIS, is_built_in
from prunelint.model.inventory import Inventory
from prunelint.model.kinds import spec_of
from prunelint.model.objects import APPLY_POLICY_MARKER, KUSTOMIZATION, RECONCILE_MARKER, Declared
from prunelint.model.scopes import is_cluster_scoped
from prunelint.model.versions import ANY_FLUX, DELETION_POLICY, VersionRange
from prunelint.quoting import shown

# A later release may add a field, or a value to an enum.
_KNOWN_RELEASES = VersionRange(until=(2, 10, 0))
_NOT_APPLIED = ("disabled", "ignore", "ifnotpresent")
_EVERY_KUSTOMIZATION = Fields({"prune": bool, "suspend": bool}, ("prune", "sourceRef"))


class Refusal(NamedTuple):
    """Why the API server rejects an object, and the Flux releases with which it does."""

    failure: Failure
    releases: VersionRange


class _Fault(NamedTuple):
    keys: Keys
    """From `spec`."""
    problem: str
    """What follows the field's name in a sentence."""
    releases: VersionRange = ANY_FLUX


def refusals(inventory: Inventory) -> Iterator[Refusal]:
    """The refusals of invalid Flux objects, then of objects without a namespace."""
    for key, declared in inventory.objects.items():
        shape = SPECS.get((declared.api_version, key.id.kind))
        faults = list(_of_kustomization(declared)) if key.kind == KUSTOMIZATION else []
        faults += _faults(spec_of(declared), shape, ()) if shape else ()
        for keys, problem, releases in faults if faults and _is_applied(declared) else ():
            if releases == ANY_FLUX or not key.target:  # a remote cluster has its own CRDs
                field = ".".join(shown(each) for each in keys if isinstance(each, str)) or "spec"
                message = f"the API server refuses {key.id.label}: `{field}` {problem}"
                yield Refusal(
                    Failure("invalid-spec", message, declared.at("spec", *keys)), releases
                )
    for key, declared in inventory.objects.items():
        kind, group, namespace, _ = key.id
        if not namespace and not is_cluster_scoped(group, kind):
            is_known = is_built_in(group) or (declared.api_version, kind) in FLUX_APIS
            if is_known:
                message = f"{key.id.label} has no namespace, and Flux does not give it one"
                place = declared.at("metadata", "name")
                yield Refusal(Failure("no-namespace", message, place), ANY_FLUX)
                return


def _is_applied(declared: Declared) -> bool:
    markers = declared.markers(RECONCILE_MARKER) + declared.markers(APPLY_POLICY_MARKER)
    return not any(marker.value.lower() in _NOT_APPLIED for marker in markers)


def _of_kustomization(declared: Declared) -> Iterator[_Fault]:
    """The faults that are the same in every API version of a Kustomization."""
    spec = spec_of(declared)
    yield from _faults(spec, _EVERY_KUSTOMIZATION, ())
    if spec.get("deletionPolicy"):
        if not declared.api_version.endswith("/v1"):
            yield _Fault(("deletionPolicy",), "exists only in API version v1")
        earlier = VersionRange(until=DELETION_POLICY.since)
        yield _Fault(("deletionPolicy",), "needs Flux 2.5.0 or later", earlier)


def _faults(value: Any, shape: Any, keys: Keys) -> Iterator[_Fault]:
    if value is None or (isinstance(value, str) and _is_unknown(value)):
        return
    if shape is bool:
        if not isinstance(value, bool):
            yield _Fault(keys, "must be true or false, unquoted")
    elif isinstance(shape, list):
        if not isinstance(value, list):
            yield _Fault(keys, "must be a list")
        for index, item in enumerate(value) if isinstance(value, list) else ():
            yield from _faults(item, shape[0], (*keys, index))
    elif isinstance(shape, (Fields, dict)):
        if not isinstance(value, dict):
            is_item = keys and isinstance(keys[-1], int)
            yield _Fault(keys, "must be a list of mappings" if is_item else "must be a mapping")
        elif isinstance(shape, Fields):
            yield from _of_fields(value, shape, keys)
        else:
            for name, item in value.items():
                if shape[str] is not type(item):
                    yield from _faults(item, shape[str], (*keys, name))
    elif isinstance(shape, Choice):
        yield from _of_choice(str(value), shape, keys)
    elif isinstance(shape, Pattern):
        if not (isinstance(value, str) and re.fullmatch(shape.expression, value)):
            yield _Fault(keys, f"must be {shape.description}")
    elif not isinstance(value, str):
        yield _Fault(keys, "must be text in quotes")


def _of_fields(value: dict[str, Any], shape: Fields, keys: Keys) -> Iterator[_Fault]:
    for name in shape.required:
        if value.get(name) is None:
            yield _Fault((*keys, name), "is required")
    if shape.one_of:
        first, second = shape.one_of
        present = [name for name in shape.one_of if value.get(name) is not None]
        if not present:
            yield _Fault(keys, f"needs `{first}` or `{second}`")
        elif len(present) > 1:
            yield _Fault((*keys, first), f"cannot be set beside `{second}`")
    for name, item in value.items():
        wanted = shape.shapes.get(name)
        if wanted is not None and wanted is not type(item):
            yield from _faults(item, wanted, (*keys, name))
        elif shape.is_whole and name not in shape.shapes and item is not None:
            yield _Fault((*keys, name), "is not one of its fields", _KNOWN_RELEASES)


def _of_choice(value: str, shape: Choice, keys: Keys) -> Iterator[_Fault]:
    if value not in shape.since:
        is_misspelt = value.lower() in map(str.lower, shape.since)
        releases = ANY_FLUX if is_misspelt else _KNOWN_RELEASES
        yield _Fault(keys, f"must be one of {', '.join(shape.since)}", releases)
    elif any(since := shape.since[value]):
        release = ".".join(map(str, since))
        yield _Fault(keys, f"can be {value} only from Flux {release}", VersionRange(until=since))


def _is_unknown(value: str) -> bool:
    """Whether only the cluster knows the value: it has a variable, or SOPS encrypted it."""
    return has_variable(value) or value.startswith("ENC[")
