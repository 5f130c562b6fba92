"""The `vars` field, which fills in `$(NAME)` once everything else is done."""

from __future__ import annotations

import re
from typing import Any

from prunelint.kustomize import fieldpaths
from prunelint.kustomize.accumulator import Accumulator, Facet, names
from prunelint.kustomize.defaults import specs_for
from prunelint.kustomize.entry import Entry
from prunelint.kustomize.failures import fails, unsupported
from prunelint.kustomize.resource import CLUSTER, Keys, Resource
from prunelint.manifests.scalars import spell
from prunelint.quoting import shown

_USE = r"\$\$|\$\(([^)$]*)\)"


def declare(accumulator: Accumulator, variable: Entry) -> None:
    """Registers a variable and ties it to its object, which may yet be renamed."""
    target = variable.at("objref")
    api_version = target.text("apiVersion") or "/".join(
        filter(None, (target.text("group"), target.text("version")))
    )
    kind, name, namespace = map(target.text, ("kind", "name", "namespace"))
    for slot, resource in accumulator.candidates([(Facet(names), name)]):
        if resource.api_version == api_version and any(
            (had.kind, had.name) == (kind, name)
            and (not namespace or had.scope in (namespace, CLUSTER))
            for had in resource.names
        ):
            past = resource.past._replace(
                variables=(*resource.past.variables, variable.text("name"))
            )
            accumulator.set(slot, resource._replace(past=past))
    add(accumulator, variable)


def add(accumulator: Accumulator, variable: Entry) -> None:
    """Registers a variable. Declaring a name twice fails the build."""
    name = variable.text("name")
    if name in accumulator.variables:
        raise fails(
            "invalid-variable", f"the variable {shown(name)} is declared twice", variable.place
        )
    accumulator.variables[name] = variable


def fill_in(accumulator: Accumulator) -> None:
    """Replaces `$(NAME)` in the fields that `varReference` lists."""
    if not accumulator.variables:
        return
    holders = {name: r for r in accumulator.slots.values() for name in r.past.variables}
    values = {
        name: _value(accumulator, entry, holders.get(name))
        for name, entry in accumulator.variables.items()
    }
    specs = specs_for(accumulator, "varReference")

    def change(resource: Resource) -> Resource:
        for spec in specs:
            for keys, field in spec.find(resource):
                for at, old in _texts(keys, field):
                    for name in re.findall(_USE, old):
                        accumulator.allow_copy(values.get(name), len(at), resource.origin)
                    new = _expand(old, values)
                    if new != old:
                        resource = resource.setting(at, new, None)
        return resource

    accumulator.change_all(change)


def _value(accumulator: Accumulator, variable: Entry, holder: Resource | None) -> Any:
    path = variable.text("fieldref", "fieldPath") or "metadata.name"
    path = re.sub(r"\[([0-9]+)\]", r".\1", path).replace("..", ".")
    value = fieldpaths.look_up(holder.data, fieldpaths.parse(path)) if holder else None
    if value is None:
        if holder or not accumulator.is_partial:
            cause = f"the variable {shown(variable.text('name'))} names no field of any object"
            raise fails("invalid-variable", cause, variable.place)
        accumulator.gaps[
            unsupported("a variable from an object that it cannot see", variable.place)
        ] = None
    return None if isinstance(value, dict | list) else value


def _texts(keys: Keys, field: Any) -> list[tuple[Keys, str]]:
    found: list[tuple[Keys, Any]] = [(keys, field)]
    if isinstance(field, dict | list):
        pairs = field.items() if isinstance(field, dict) else enumerate(field)
        found = [((*keys, key), value) for key, value in pairs]
    return [(at, value) for at, value in found if isinstance(value, str) and "$" in value]


def _expand(text: str, values: dict[str, Any]) -> Any:
    def value_of(use: re.Match[str]) -> Any:
        if use[1] is None:
            return "$"
        return use[0] if values.get(use[1]) is None else values[use[1]]

    if use := re.fullmatch(_USE, text):
        return value_of(use)
    return re.sub(_USE, lambda use: spell(value_of(use)), text)
