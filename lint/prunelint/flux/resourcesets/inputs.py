"""The inputs of a ResourceSet: its own and its providers', combined by its strategy."""

from __future__ import annotations

import math
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple

from prunelint.flux.resourcesets.values import (
    UNKNOWN,
    Budget,
    Invalid,
    Unknown,
    decoded,
    is_integer,
    is_partly_unknown,
)
from prunelint.kustomize.label_selectors import Requirement
from prunelint.manifests.fields import dig, mapping, sequence, text
from prunelint.manifests.identity import has_variable
from prunelint.manifests.scalars import spell
from prunelint.model.kinds import PAUSE_ANNOTATION
from prunelint.model.objects import Declared
from prunelint.model.operator import EXTERNAL_ARTIFACT, INPUT_PROVIDER

Lookup = Callable[[tuple[str, str], str, str], Sequence[Declared] | None]
"""Finds the objects of a kind, by namespace and name; "" matches any of either.

None means that Git cannot tell. An empty result means that there certainly are none.
"""

Input = dict[str, Any]

_MOST_PERMUTATIONS = 10_000
_DEFAULT_FILTER_LIMIT = 100
_OPERATORS = {"In": "in", "NotIn": "notin", "Exists": "exists", "DoesNotExist": "!"}


class Inputs(NamedTuple):
    """The sets of inputs that Git shows, and why there may be more."""

    known: list[Input]
    unknown: list[tuple[int, str]]
    """The position of an entry of `inputsFrom`, and a clause that says why."""


def inputs_of(resource_set: Declared, lookup: Lookup, budget: Budget) -> Inputs:
    """The inputs in the operator's order. Raises Invalid and Unknown."""
    spec = mapping(_data(resource_set), "spec")
    unknown = []
    providers: dict[str, list[Input]] = {}
    for position, reference in enumerate(sequence(spec, "inputsFrom")):
        if not text(reference, "name") and dig(reference, "selector") is None:
            raise Invalid("an entry of `inputsFrom` has neither a name nor a selector")
        name, namespace = text(reference, "name"), resource_set.id.namespace
        selector = dig(reference, "selector")
        try:
            found = _select(lookup, INPUT_PROVIDER, namespace, name, selector, budget)
        except Unknown as reason:
            unknown.append((position, str(reason)))
            continue
        if name and not found:
            raise MissingProvider(f"the input provider {name} does not exist", position)
        for provider in found:
            try:
                exported = _exported(provider, lookup, budget)
                providers[provider.id.name] = _from(provider, exported, budget)
            except Unknown as reason:
                unknown.append((position, str(reason)))
    groups = [(resource_set.id.name, _from(resource_set, sequence(spec, "inputs"), budget))]
    groups += sorted(providers.items())
    strategy = text(spec, "inputStrategy", "name") or "Flatten"
    if strategy == "Flatten":
        return Inputs([each for _, group in groups for each in group], unknown)
    if strategy != "Permute":
        raise Unknown("its input strategy is neither Flatten nor Permute")
    if unknown:
        return Inputs([], unknown)
    if dig(spec, "inputStrategy", "includeEmptyProviders") is not True:
        groups = [(name, group) for name, group in groups if group]
    return Inputs(list(_permutations(groups, budget)) if groups else [], [])


def is_selected(provider: Declared, resource_set: Declared) -> bool:
    """Whether an entry of `inputsFrom` names the provider or has a selector that matches it."""
    labels = _labels(provider)
    for reference in sequence(_data(resource_set), "spec", "inputsFrom"):
        if name := text(reference, "name"):
            if name == provider.id.name:
                return True
            continue
        with suppress(Invalid):
            if all(each.is_met_by(labels) for each in _requirements(dig(reference, "selector"))):
                return True
    return False


class MissingProvider(Invalid):
    """A provider that `inputsFrom` names does not exist. It holds a message and the position."""


def _data(declared: Declared) -> dict[str, Any]:
    return declared.resource.data if declared.resource else {}


def _id(text: str) -> str:
    return UNKNOWN if has_variable(text) else str(zlib.adler32(text.encode()))


def _from(provider: Declared, exported: list[Any], budget: Budget) -> list[Input]:
    """Copies of a provider's inputs, each with the `provider` key that the operator adds."""
    budget.weigh(exported)
    if not all(isinstance(each, dict) for each in exported):
        raise Unknown("an input is not a mapping")
    if any(map(has_variable, _keys(exported))):
        raise Unknown("a post-build variable is a key of an input")
    kind, group, namespace, name = provider.id
    origin = {"apiVersion": f"{group}/v1", "kind": kind, "name": name, "namespace": namespace}
    # The API server drops a key whose value is null.
    return [
        decoded({k: v for k, v in each.items() if v is not None} | {"provider": origin})
        for each in exported
    ]


def _keys(data: Any) -> Iterator[str]:
    pending = [data]
    while pending:
        node = pending.pop()
        if isinstance(node, dict):
            yield from node
            pending += node.values()
        elif isinstance(node, list):
            pending += node


def _exported(provider: Declared, lookup: Lookup, budget: Budget) -> list[Input]:
    data = _data(provider)
    kind, defaults = text(data, "spec", "type"), dig(data, "spec", "defaultValues") or {}
    pause = text(data, "metadata", "annotations", PAUSE_ANNOTATION)
    if pause.lower() == "disabled" or has_variable(pause):
        raise Unknown(f"its input provider {provider.id.name} may be paused, with earlier inputs")
    if kind not in ("Static", "ExternalArtifact") or not isinstance(defaults, dict):
        raise Unknown(f"only the cluster knows the inputs of its provider {provider.id.name}")
    if kind == "Static":
        return [defaults | {"id": UNKNOWN}]
    selectors, limit = sequence(data, "spec", "selectors"), dig(data, "spec", "filter", "limit")
    if not selectors or is_partly_unknown(limit):
        raise Unknown(f"it is not clear which artifacts its provider {provider.id.name} selects")
    artifacts: dict[tuple[str, str], dict[str, str]] = {}
    for selector in selectors:
        namespace = (text(selector, "namespace") or provider.id.namespace).replace("*", "")
        name = text(selector, "name")
        try:
            found = _select(lookup, EXTERNAL_ARTIFACT, namespace, name, selector, budget)
        except Invalid as error:
            # It is the provider that fails, and it keeps what it exported before.
            raise Unknown(f"in its input provider {provider.id.name}, {error}") from None
        budget.spend(sum(1 + len(_labels(each)) for each in found))
        artifacts |= {each.id.namespaced_name: _labels(each) for each in found}
    limit = limit if is_integer(limit) and limit > 0 else _DEFAULT_FILTER_LIMIT
    chosen = sorted(artifacts.items())[:limit]
    budget.spend(len(chosen) * len(defaults))
    return [
        defaults
        | labels
        | {"id": _id(f"{space}/{name}"), "name": name, "namespace": space, "revision": UNKNOWN}
        for (space, name), labels in chosen
    ]


def _labels(declared: Declared) -> dict[str, str]:
    return {k: spell(v) for k, v in mapping(_data(declared), "metadata", "labels").items()}


def _select(
    lookup: Lookup, kind: tuple[str, str], namespace: str, name: str, selector: Any, budget: Budget
) -> list[Declared]:
    """The object of this name, or without a name those that the label selector matches."""
    found = lookup(kind, namespace, name)
    if found is None or (not found and has_variable(name + namespace)):
        raise Unknown(f"Git does not show which {kind[0]}s it reads")
    if name:
        return list(found)
    requirements = _requirements(selector) if budget.weigh(selector) else None
    labelled = [(each, _labels(each)) for each in found]
    for each, labels in labelled:
        budget.spend(1 + len(labels) + sum(1 + len(r.values) for r in requirements or ()))
        if each.resource is None:
            raise Unknown(f"Git does not show the labels of {each.id.label}")
    if requirements is None or any(
        requirement.values and has_variable(labels.get(requirement.key, ""))
        for _, labels in labelled
        for requirement in requirements
    ):
        raise Unknown(f"a post-build variable decides which {kind[0]}s it reads")
    return [each for each, labels in labelled if all(r.is_met_by(labels) for r in requirements)]


def _requirements(selector: Any) -> list[Requirement]:
    labels = mapping(selector, "matchLabels")
    requirements = [Requirement(key, "in", (spell(value),)) for key, value in labels.items()]
    for expression in sequence(selector, "matchExpressions"):
        operator = _OPERATORS.get(text(expression, "operator"))
        values = tuple(map(spell, sequence(expression, "values")))
        if not operator or bool(values) != (operator in ("in", "notin")):
            raise Invalid("a label selector is malformed")
        requirements.append(Requirement(text(expression, "key"), operator, values))
    return requirements


def _permutations(groups: list[tuple[str, list[Input]]], budget: Budget) -> Iterator[Input]:
    """The cross product. Each part is under its provider's name, and `id` comes from positions."""
    if math.prod(len(group) for _, group in groups) > _MOST_PERMUTATIONS:
        raise Invalid(f"its inputs have more than {_MOST_PERMUTATIONS:,} permutations")
    if any(has_variable(name) for name, _ in groups):
        raise Unknown("a post-build variable is in the name of a provider")
    keys = ["_".join(re.findall("[a-z0-9]+", name.lower())) for name, _ in groups]
    for parts in product(*(enumerate(group) for _, group in groups)):
        budget.spend(len(parts), sum(map(len, keys)))
        chosen = list(zip(keys, parts, strict=True))
        positions = "/".join(f"{key}={position}" for key, (position, _) in chosen)
        yield {key: part for key, (_, part) in chosen} | {"id": _id(positions)}
