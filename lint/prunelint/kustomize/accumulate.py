"""Accumulates the objects of a kustomization file, following its bases and components."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from prunelint import limits
from prunelint.files import Tree, is_under
from prunelint.kustomize import generators, loader, plugins, steps, variables
from prunelint.kustomize.accumulator import Accumulator, ensure_distinct
from prunelint.kustomize.entry import Entry
from prunelint.kustomize.failures import Failure, Gap, Stop, fails, over_limit
from prunelint.kustomize.fieldspecs import FieldSpec
from prunelint.kustomize.file import KustomizationFile, load
from prunelint.kustomize.loader import Ref
from prunelint.kustomize.resource import Resource
from prunelint.manifests.place import Place
from prunelint.manifests.reader import parse

# Components that each list the next one twice would otherwise take for ever.
COMPONENTS_PER_DIRECTORY = 10_000

Trail = tuple[str, ...]
"""The directories that the build went through to reach this one, ending with this one."""


class _Base(NamedTuple):
    """The result of building a base directory. It is cached, so it holds no tree."""

    resources: list[Resource]
    stopped_by: Failure | Gap | None
    late_failure: Failure | None
    gaps: dict[Gap, None]
    field_specs: dict[FieldSpec, None]
    variables: list[Entry]
    directories: set[str]
    depth: int


class OnThisTrail(Exception):
    """Wraps a Stop that depends on how a directory was reached, to keep it out of the cache."""


def accumulate(accumulator: Accumulator, file: KustomizationFile, trail: Trail) -> None:
    """Adds a file's resources, generators and components, then runs its transformers."""
    _gather(accumulator, file, trail)
    _transform(accumulator, file, trail)


def accumulate_top(accumulator: Accumulator, file: KustomizationFile) -> None:
    """Accumulates a build's own file. Builds share the work that precedes Flux's patches."""
    directory, trail = file.directory, (file.directory,)
    if not (file.patches or file.added_patches):
        accumulate(accumulator, file, trail)
        return
    merges = file.patches_strategic_merge
    patching = KustomizationFile(directory, patches=file.patches, patches_strategic_merge=merges)

    def start() -> tuple[dict[str, Any], Failure | Gap | None]:
        fresh = Accumulator(accumulator.tree)
        try:
            _gather(fresh, file, trail)
            steps.transform(fresh, patching)
        except Stop as stop:
            return fresh.saved(), stop.reason
        except OnThisTrail as carrier:  # there is no other trail to the top
            return fresh.saved(), carrier.args[0].reason
        return fresh.saved(), None

    written = (file.place, file.flaw, file.resources, file.components, file.patches, merges)
    saved, stopped_by = accumulator.tree.remember((accumulate_top, directory, written), start)
    accumulator.restore(saved)
    if stopped_by:
        raise Stop(stopped_by)
    rest = file._replace(patches=file.added_patches, patches_strategic_merge=())
    _transform(accumulator, rest, trail)


def _gather(accumulator: Accumulator, file: KustomizationFile, trail: Trail) -> None:
    accumulator.directories.add(file.directory)
    if file.flaw:
        accumulator.refuse(file.flaw)
    _add_resources(accumulator, file.directory, file.resources, trail)
    steps.configure(accumulator, file)
    waiting = _generate(accumulator, file, trail)
    for ref in file.components:
        with accumulator.going_on():
            _add_component(accumulator, file.directory, ref, trail)
    # Old kustomize ran the components first, so a generator could merge into what they made.
    for resource, behavior in waiting:
        if not generators.absorb(accumulator, resource, behavior) and not accumulator.is_partial:
            cause = f"there is no {resource.label} to {behavior}"
            raise fails("patch-target-missing", cause, resource.origin)


def _transform(accumulator: Accumulator, file: KustomizationFile, trail: Trail) -> None:
    steps.transform(accumulator, file)
    for plugin in _plugins(accumulator, file, "transformers", trail):
        with accumulator.going_on():
            plugins.transform(accumulator, file.directory, plugin)
    for plugin in _plugins(accumulator, file, "validators", trail):
        plugins.settings_of(plugin)
    for entry in file.each("vars"):
        variables.declare(accumulator, entry)


def _add_resources(
    accumulator: Accumulator, directory: str, refs: Iterable[Ref], trail: Trail
) -> None:
    added: list[Resource] = []
    is_joining = bool(accumulator.slots)  # as a component does
    for ref in refs:
        path = loader.resolve(directory, ref)
        try:
            if path is not None and (file := accumulator.tree.use(path)):
                found = loader.resources_in(accumulator.tree, Place.of(file))
            else:
                found = _base(accumulator, _enter(accumulator, path, ref, trail), ref, trail)
        except Stop as stop:
            if isinstance(stop.reason, Failure):
                raise
            # What cannot be read here only adds objects; it cannot change the others.
            accumulator.gaps[
                stop.reason._replace(affects_others=stop.reason.code == "unsupported")
            ] = None
        else:
            accumulator.add(found, ref.place)
            added += found
    ensure_distinct(added)
    for resource in added if is_joining else ():
        ensure_distinct(other for _, other in accumulator.named_like(resource))


def _enter(accumulator: Accumulator, path: str | None, ref: Ref, trail: Trail) -> str:
    """The directory that a reference leads to, if the build may go there."""
    if path is None or not accumulator.tree.is_directory(path):
        raise loader.missing(accumulator.tree, path, ref)
    if any(is_under(visited, path) for visited in trail):
        raise OnThisTrail(_cycle(accumulator, path, ref))
    _ensure_shallow(len(trail), ref)
    return path


def _cycle(accumulator: Accumulator, path: str, ref: Ref) -> Stop:
    cause = (
        f"it leads to {accumulator.tree.origin(path) or '.'}, at or above a directory being built"
    )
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


def _base(accumulator: Accumulator, directory: str, ref: Ref, trail: Trail) -> list[Resource]:
    """The objects of a base directory, built once and then cached."""
    file = _load(accumulator.tree, directory, ref, as_component=False)

    def make() -> _Base:
        base, reason = Accumulator(accumulator.tree), None
        try:
            accumulate(base, file, (*trail, directory))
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

    base = accumulator.tree.remember((_base, directory, file.place), make)
    accumulator.gaps.update(base.gaps)
    if base.stopped_by:
        raise Stop(base.stopped_by)
    # It may have been built on another trail, so what `_enter` checks is checked again.
    above = trail[-1]
    while above not in base.directories and above:
        above = above.rpartition("/")[0]
    if above in base.directories:
        raise _cycle(accumulator, above, ref)
    _ensure_shallow(len(trail) + base.depth, ref)
    accumulator.late_failure = accumulator.late_failure or base.late_failure
    accumulator.depth = max(accumulator.depth, base.depth + 1)
    accumulator.directories |= base.directories
    accumulator.field_specs.update(base.field_specs)
    for variable in base.variables:
        variables.add(accumulator, variable)
    return base.resources


def _add_component(accumulator: Accumulator, directory: str, ref: Ref, trail: Trail) -> None:
    path = loader.resolve(directory, ref)
    if path is not None and accumulator.tree.blob(path):
        raise fails("invalid-kustomization", f"the component {ref.path} is no directory", ref.place)
    path = _enter(accumulator, path, ref, trail)
    accumulator.components += 1
    if accumulator.components > COMPONENTS_PER_DIRECTORY:
        cause = f"it applies more than the limit of {COMPONENTS_PER_DIRECTORY:,} components"
        raise OnThisTrail(over_limit(cause, ref.place))
    accumulate(accumulator, _load(accumulator.tree, path, ref, as_component=True), (*trail, path))


def _generate(
    accumulator: Accumulator, file: KustomizationFile, trail: Trail
) -> list[tuple[Resource, str]]:
    """Runs the generators.

    Returns each object, with its `behavior`, that found nothing to merge into or replace.
    """
    if charts := file.each("helmCharts") + file.each("helmChartInflationGenerator"):
        raise fails(
            "plugin-disabled", "Flux does not let kustomize inflate charts", charts[0].place
        )
    wanted = [
        (kind, entry, file.settings.at("generatorOptions"))
        for kind, field in (("ConfigMap", "configMapGenerator"), ("Secret", "secretGenerator"))
        for entry in file.each(field)
    ]
    for plugin in _plugins(accumulator, file, "generators", trail):
        with accumulator.going_on():
            wanted.append((*plugins.generator_of(plugin), Entry(None, plugin.origin)))
    waiting = []
    for kind, entry, defaults in wanted:
        with accumulator.going_on():
            resource = generators.generate(accumulator, file.directory, kind, entry, defaults)
            if not generators.absorb(accumulator, resource, entry.text("behavior")):
                waiting.append((resource, entry.text("behavior")))
    return waiting


def _plugins(
    accumulator: Accumulator, file: KustomizationFile, field: str, trail: Trail
) -> list[Resource]:
    """The objects that configure plugins: those written inline, then those from paths."""
    entries = file.each(field)
    if not entries:
        return []
    own = Accumulator(accumulator.tree)
    for entry in filter(loader.is_inline, entries):
        found = loader.objects_in(parse(entry.text().encode()), entry.place)
        own.add([Resource.of(data, place) for data, place in found], entry.place)
    refs = [Ref(entry.text(), entry.place) for entry in entries if not loader.is_inline(entry)]
    _add_resources(own, file.directory, refs, trail)
    accumulator.gaps.update({gap._replace(affects_others=True): None for gap in own.gaps})
    return list(own.slots.values())
