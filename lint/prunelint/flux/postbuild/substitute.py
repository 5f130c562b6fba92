"""Post-build substitution on parsed objects. Unchanged data is shared, not copied."""

from __future__ import annotations

import marshal
import re
from collections.abc import Callable
from typing import Any

from prunelint.files import by_identity
from prunelint.flux.postbuild.envsubst import Invalid, OverLimit, Unclosed
from prunelint.flux.postbuild.expand import Expander, Variables
from prunelint.flux.postbuild.yaml_round_trip import Position
from prunelint.kustomize.build import Build
from prunelint.kustomize.failures import Failure, Gap
from prunelint.kustomize.resource import Resource
from prunelint.manifests.fields import dig, mapping
from prunelint.manifests.identity import PLACEHOLDER
from prunelint.manifests.place import FieldKey, Place
from prunelint.model.objects import APPLY_POLICY_MARKER, PRUNE_MARKER, RECONCILE_MARKER
from prunelint.quoting import shown

Sites = dict[Any, Any]
"""A tree of the keys and indexes that lead to strings with something to substitute."""

_OPT_OUT = "kustomize.toolkit.fluxcd.io/substitute"
_NAME = re.compile(r"[_A-Za-z][_A-Za-z0-9]*")
_IDENTITY = {("metadata", "name"), ("metadata", "namespace")}
_SWITCHES = {("spec", name) for name in ("prune", "suspend", "deletionPolicy")} | {
    ("metadata", part, marker)
    for part in ("labels", "annotations")
    for marker in (PRUNE_MARKER, RECONCILE_MARKER, APPLY_POLICY_MARKER)
}


def find_sites(built: Build) -> tuple[Sites | None, ...]:
    """Where each object has something to substitute; None for one that opts out."""
    return tuple([_sites_of_object(resource.data) for resource in built.resources])


def _sites_of_object(data: dict[str, Any]) -> Sites | None:
    # Clusters give an object other metadata, but mostly share the rest of it.
    found = _sites(data, _shared_sites)
    metadata = mapping(data, "metadata")
    for part in ("labels", "annotations"):
        if part in metadata and dig(metadata, part, _OPT_OUT) == "disabled":
            return None
    return found


@by_identity
def _shared_sites(node: Any) -> Sites:
    # Searching a dump is many times faster than a walk, and most searches end here.
    dump = marshal.dumps(node)
    return _sites(node) if b"${" in dump or b"$$" in dump else {}


def _sites(node: Any, of_child: Callable[[Any], Sites] | None = None) -> Sites:
    found: Sites = {}
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, str):
            if "$" in value and _needs_substitution(value):
                found[key] = {}
        elif isinstance(value, (dict, list)) and (below := (of_child or _sites)(value)):
            found[key] = below
        if isinstance(key, str) and "$" in key and _needs_substitution(key):
            found.setdefault(key, {})
    return found


def _needs_substitution(node: Any) -> bool:
    return isinstance(node, str) and ("${" in node or "$$" in node)


def check_names(variables: Variables, place: Place | None) -> Failure | None:
    """The failure for the first variable name that Flux rejects, if any."""
    for name in sorted({*variables.values, *variables.secret}):
        if not _NAME.fullmatch(name):
            rule = "may hold only letters, digits and `_`, and not start with a digit"
            # A Secret's key may be a line of a value, from an env file.
            which = "from a Secret" if name in variables.secret else shown(name)
            return Failure("substitution", f"the variable name {which} {rule}", place)
    return None


def substitute(built: Build, sites: tuple[Sites | None, ...], expander: Expander) -> Build:
    """The build with its variables substituted.

    The objects are returned even with a failure, which the caller may know to be uncertain.
    """
    resources = list(built.resources)
    failure, gaps = None, list(built.gaps)
    for index, (resource, found) in enumerate(zip(built.resources, sites, strict=True)):
        if not found:
            continue
        rewriter = _Rewriter(expander)
        try:
            substituted = resource.with_data(rewriter.rewrite(resource.data, found, ()))
            resources[index] = _with_defaults(substituted, resource, expander)
        except OverLimit as limit:
            gap = _gap("limit", resource, f"{limit}, which is over a limit", rewriter.keys)
            return Build(tuple(resources), None, (*gaps, gap._replace(affects_others=True)))
        if rewriter.unread:
            past = resource.past._replace(unread=frozenset(rewriter.unread))
            resources[index] = resources[index]._replace(past=past)
        if rewriter.unclosed:
            cause = "a `${` expression that runs on past the end of its value"
            gaps.append(_gap("unsupported", resource, cause, rewriter.unclosed))
        elif rewriter.invalid:
            failure = failure or _failure(resource, *rewriter.invalid)
    return Build(tuple(resources), failure or _collision(resources, built), tuple(gaps))


def _with_defaults(substituted: Resource, written: Resource, expander: Expander) -> Resource:
    """The object, with the name that it has if its unknown variables take their defaults."""
    names = (substituted.namespace, substituted.name)
    if not any(map(PLACEHOLDER.search, names)):
        return substituted
    try:
        defaults = (expander.expand(written.namespace), expander.expand(written.name))
    except (Invalid, Unclosed):
        return substituted
    is_other = defaults != names and defaults[1]
    return substituted._replace(defaults=defaults) if is_other else substituted


class _Rewriter:
    """Rewrites one object, and notes the first fault of each kind."""

    def __init__(self, expander: Expander) -> None:
        self._expander = expander
        self.keys: tuple[FieldKey, ...] = ()
        self.unread: set[str] = set()
        self.unclosed: tuple[FieldKey, ...] | None = None
        self.invalid: tuple[str, tuple[FieldKey, ...]] | None = None

    def rewrite(self, node: Any, sites: Sites, keys: tuple[FieldKey, ...]) -> Any:
        copy = node.copy()
        position: Position = "value" if isinstance(node, dict) else "item"
        renamed = {}
        for key, below in sites.items():
            if below:
                copy[key] = self.rewrite(node[key], below, (*keys, key))
            elif _needs_substitution(node[key]):
                copy[key] = self._scalar(node[key], position, (*keys, key))
        for key in sites if position == "value" else ():
            if "$" in key and _needs_substitution(key):
                renamed[key] = self._scalar(key, "key", (*keys, key))
        return {renamed.get(key, key): value for key, value in copy.items()} if renamed else copy

    def _scalar(self, text: str, position: Position, keys: tuple[FieldKey, ...]) -> Any:
        self.keys = keys
        try:
            # A default stands in for an unknown value, but the cluster may have another.
            if keys in _SWITCHES and PLACEHOLDER.search(self._expander.expand(text, True)):
                self.unread.add(str(keys[0]))
            return self._expander.scalar(text, position, keys in _IDENTITY)
        except Unclosed:
            self.unclosed = self.unclosed or keys
        except Invalid as cause:
            self.invalid = self.invalid or (str(cause), keys)
        return text


def _failure(resource: Resource, cause: str, keys: tuple[FieldKey, ...]) -> Failure:
    if resource.kind == "Secret":
        cause = "a `${` that Flux cannot substitute"  # a variable's name would be part of a value
    return Failure("substitution", _describe(resource, cause), _place(resource, keys))


def _gap(code: Any, resource: Resource, cause: str, keys: tuple[FieldKey, ...]) -> Gap:
    subject = f"the variables in {resource.kind} {resource.name}"
    return Gap(code, subject, _describe(resource, cause), _place(resource, keys))


def _describe(resource: Resource, cause: str) -> str:
    return f"{resource.origin.path}: {resource.label} has {cause}"


def _place(resource: Resource, keys: tuple[FieldKey, ...]) -> Place:
    return resource.place_of("kind") if resource.kind == "Secret" else resource.place_of(*keys)


def _collision(resources: list[Resource], before: Build) -> Failure | None:
    if all(
        new is old or new.data.get("metadata") is old.data.get("metadata")
        for new, old in zip(resources, before.resources, strict=True)
    ):
        return None
    seen = set()
    for resource in resources:
        identity = (resource.api_version, resource.kind, resource.namespace, resource.name)
        if identity in seen and not any(map(PLACEHOLDER.search, identity)):
            message = _describe(resource, "the id of another object once variables are filled in")
            return Failure("duplicate-id", message, resource.place_of("metadata", "name"))
        seen.add(identity)
    return None
