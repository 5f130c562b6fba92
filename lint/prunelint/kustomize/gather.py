"""Follows a kustomization file through its bases and components."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from prunelint import limits
from prunelint.files import Tree, is_under
from prunelint.kustomize import generators, loader, plugins, steps, variables
from prunelint.kustomize.entry import Entry
from prunelint.kustomize.fieldspecs import FieldSpec
from prunelint.kustomize.file import KustomizationFile, Ref, load
from prunelint.kustomize.pile import Pile, ensure_distinct
from prunelint.kustomize.resource import Resource
from prunelint.kustomize.result import Failure, Gap, Stop, fails, over_limit
from prunelint.manifests.place import Place
from prunelint.manifests.reader import parse

# Components that each list the next one twice would otherwise take for ever.
COMPONENTS_PER_DIRECTORY = 10_000

Trail = tuple[str, ...]
"""The directories that led to this one, and then itself."""


class _Base(NamedTuple):
    """What a directory hands to those that list it. It is remembered, so it holds no tree."""

    resources: list[Resource]
    stopped_by: Failure | Gap | None
    late_failure: Failure | None
    gaps: dict[Gap, None]
    field_specs: dict[FieldSpec, None]
    variables: list[Entry]
    directories: set[str]
    depth: int


class OnThisTrail(Exception):
    """Carries a Stop that depends on how a directory was reached, so that it is not remembered."""


def gather(pile: Pile, file: KustomizationFile, trail: Trail) -> None:
    pile.directories.add(file.directory)
    if file.flaw:
        pile.refuse(file.flaw)
    _add_resources(pile, file.directory, file.resources, trail)
    steps.configure(pile, file)
    waiting = _generate(pile, file, trail)
    for ref in file.components:
        with pile.going_on():
            _add_component(pile, file.directory, ref, trail)
    # Early releases ran the components first, so a generator could merge into what they made.
    for resource, behavior in waiting:
        if not generators.absorb(pile, resource, behavior) and not pile.is_partial:
            cause = f"there is no {resource.label} to {behavior}"
            raise fails("patch-target-missing", cause, resource.origin)
    steps.transform(pile, file)
    for plugin in _plugins(pile, file, "transformers", trail):
        with pile.going_on():
            plugins.transform(pile, file.directory, plugin)
    for plugin in _plugins(pile, file, "validators", trail):
        plugins.settings_of(plugin)
    for entry in file.each("vars"):
        variables.declare(pile, entry)


def _add_resources(pile: Pile, directory: str, refs: Iterable[Ref], trail: Trail) -> None:
    added: list[Resource] = []
    is_joining = bool(pile.slots)  # as a component does
    for ref in refs:
        path = loader.resolve(directory, ref)
        try:
            if path is not None and (blob := pile.tree.blob(path)):
                found = loader.resources_in(pile.tree, Place(pile.tree.origin(path), blob))
            else:
                found = _base(pile, _enter(pile, path, ref, trail), ref, trail)
        except Stop as stop:
            if isinstance(stop.reason, Failure):
                raise
            # What cannot be read here only adds objects; it cannot change the others.
            pile.gaps[stop.reason._replace(taints=stop.reason.code == "unsupported")] = None
        else:
            pile.add(found, ref.place)
            added += found
    ensure_distinct(added)
    for resource in added if is_joining else ():
        ensure_distinct(other for _, other in pile.named_like(resource))


def _enter(pile: Pile, path: str | None, ref: Ref, trail: Trail) -> str:
    """The directory that a reference leads to, if the build may go there."""
    if path is None or not pile.tree.is_directory(path):
        raise loader.missing(pile.tree, path, ref)
    if any(is_under(visited, path) for visited in trail):
        raise OnThisTrail(_cycle(pile, path, ref))
    _ensure_shallow(len(trail), ref)
    return path


def _cycle(pile: Pile, path: str, ref: Ref) -> Stop:
    cause = f"it leads to {pile.tree.origin(path) or '.'}, at or above a directory being built"
    return fails("cycle", cause, ref.place)


def _ensure_shallow(depth: int, ref: Ref) -> None:
    if depth >= limits.KUSTOMIZATION_DEPTH:
        cause = f"it is nested deeper than the limit of {limits.KUSTOMIZATION_DEPTH} directories"
        raise OnThisTrail(over_limit(cause, ref.place))


def _load(tree: Tree, directory: str, ref: Ref, *, as_component: bool) -> KustomizationFile:
    file = load(tree, directory)
    if file is None:
        cause = f"{tree.origin(directory) or '.'} has no kustomization file"
        raise fails("missing-file", cause, ref.place)
    if not isinstance(file, KustomizationFile):
        raise Stop(file)
    if file.is_component != as_component:
        field = "components" if file.is_component else "resources"
        raise fails("invalid-kustomization", f"{ref.path} belongs under `{field}`", ref.place)
    return file


def _base(pile: Pile, directory: str, ref: Ref, trail: Trail) -> list[Resource]:
    file = _load(pile.tree, directory, ref, as_component=False)

    def make() -> _Base:
        base, reason = Pile(pile.tree), None
        try:
            gather(base, file, (*trail, directory))
        except Stop as stop:
            reason = stop.reason
        return _Base(
            list(base.slots.values()),
            reason,
            base.late_failure,
            base.gaps,
            base.field_specs,
            list(base.variables.values()),
            base.directories,
            base.depth,
        )

    base = pile.tree.remember((_base, directory, file.place), make)
    pile.gaps.update(base.gaps)
    if base.stopped_by:
        raise Stop(base.stopped_by)
    # It may have been built on another trail, so what `_enter` checks is checked again.
    above = trail[-1]
    while above not in base.directories and above:
        above = above.rpartition("/")[0]
    if above in base.directories:
        raise _cycle(pile, above, ref)
    _ensure_shallow(len(trail) + base.depth, ref)
    pile.late_failure = pile.late_failure or base.late_failure
    pile.depth = max(pile.depth, base.depth + 1)
    pile.directories |= base.directories
    pile.field_specs.update(base.field_specs)
    for variable in base.variables:
        variables.add(pile, variable)
    return base.resources


def _add_component(pile: Pile, directory: str, ref: Ref, trail: Trail) -> None:
    path = loader.resolve(directory, ref)
    if path is not None and pile.tree.blob(path):
        raise fails("invalid-kustomization", f"the component {ref.path} is no directory", ref.place)
    path = _enter(pile, path, ref, trail)
    pile.components += 1
    if pile.components > COMPONENTS_PER_DIRECTORY:
        cause = f"it applies more than the limit of {COMPONENTS_PER_DIRECTORY:,} components"
        raise OnThisTrail(over_limit(cause, ref.place))
    gather(pile, _load(pile.tree, path, ref, as_component=True), (*trail, path))


def _generate(pile: Pile, file: KustomizationFile, trail: Trail) -> list[tuple[Resource, str]]:
    """Returns the objects, with their behavior, that found nothing to merge into or replace."""
    if charts := file.each("helmCharts") + file.each("helmChartInflationGenerator"):
        raise fails(
            "plugin-disabled", "Flux does not let kustomize inflate charts", charts[0].place
        )
    wanted = [
        (kind, entry, file.settings.at("generatorOptions"))
        for kind, field in (("ConfigMap", "configMapGenerator"), ("Secret", "secretGenerator"))
        for entry in file.each(field)
    ]
    for plugin in _plugins(pile, file, "generators", trail):
        with pile.going_on():
            wanted.append((*plugins.generator_of(plugin), Entry(None, plugin.origin)))
    waiting = []
    for kind, entry, defaults in wanted:
        with pile.going_on():
            resource = generators.generate(pile, file.directory, kind, entry, defaults)
            if not generators.absorb(pile, resource, entry.text("behavior")):
                waiting.append((resource, entry.text("behavior")))
    return waiting


def _plugins(pile: Pile, file: KustomizationFile, field: str, trail: Trail) -> list[Resource]:
    """The objects that configure plugins: those written inline, then those from paths."""
    entries = file.each(field)
    if not entries:
        return []
    own = Pile(pile.tree)
    for entry in filter(loader.is_inline, entries):
        found = loader.objects_in(parse(entry.text().encode()), entry.place)
        own.add([Resource.of(data, place) for data, place in found], entry.place)
    refs = [Ref(entry.text(), entry.place) for entry in entries if not loader.is_inline(entry)]
    _add_resources(own, file.directory, refs, trail)
    pile.gaps.update({gap._replace(taints=True): None for gap in own.gaps})
    return list(own.slots.values())
