"""Builds one Kustomization into an inventory, or takes it from an earlier, identical build."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from prunelint.files import Snapshot, Tree, clean
from prunelint.flux import releases, unbuilt
from prunelint.flux.admission import refusal
from prunelint.flux.installation import Installation
from prunelint.flux.inventory import Inventory, declare, inventory_of
from prunelint.flux.kinds import HelmRelease, Kustomization, spec_of
from prunelint.flux.objects import RESOURCE_SET
from prunelint.flux.render import SPEC_FIELDS, Options, render
from prunelint.flux.sources import Foreign
from prunelint.flux.substitution import Variables
from prunelint.flux.unbuilt import Unbuilt
from prunelint.kustomize.result import Failure

_STRICTEST = {
    no_remote_bases: Options(
        strict_substitution=True,
        strict_operators=True,
        empty_directory_fails=True,
        empty_file_fails=True,
        no_remote_bases=no_remote_bases,
    )
    for no_remote_bases in (False, True)
}


class Dialect(NamedTuple):
    """All that a build takes from the Flux installation."""

    options: Options
    default_namespace: str
    has_deletion_policy: bool

    @classmethod
    def of(cls, installation: Installation) -> Dialect:
        flux, strict = installation.flux, installation.strict_substitution
        return cls(
            Options(
                strict_substitution=(
                    flux.has(releases.STRICT_SUBSTITUTION_BY_DEFAULT) if strict is None else strict
                ),
                empty_directory_fails=any(map(flux.has, releases.EMPTY_DIRECTORY_FAILS)),
                empty_file_fails=any(map(flux.has, releases.EMPTY_FILE_FAILS)),
                no_remote_bases=installation.no_remote_bases,
                strict_operators=flux.has(releases.STRICT_SUBSTITUTION_BY_DEFAULT),
                tolerated=frozenset(
                    code for code, since in releases.REFUSED_BY_KUSTOMIZE if not flux.has(since)
                ),
            ),
            "" if flux.may_have(releases.INVENTORY) else "default",
            flux.may_have(releases.DELETION_POLICY),
        )

    @property
    def strictest(self) -> Dialect:
        return Dialect(_STRICTEST[self.options.no_remote_bases], *self[1:])


class Built(NamedTuple):
    inventory: Inventory | None
    """None if the build fails. With a failure too, it is built but cannot be applied."""
    failure: Failure | None = None


def build_local(
    tree: Tree, spec: Kustomization, variables: Variables | None, dialect: Dialect
) -> Built:
    if "${" in spec.path:
        message = f"the path {spec.path} holds a variable that only the cluster knows"
        return _not_built(Foreign("unknown-variable", "", message, ("",)), message, spec, tree)
    known = variables and (tuple(variables.values.items()), variables.complete, variables.secret)
    key = (build_local, spec.path, spec.target, _spec_inputs(_Identical(spec)), known)

    def build(used: Dialect) -> Built:
        return tree.remember((key, used), lambda: _build(tree, spec, variables, used))

    # A release only ever refuses more or less. So what the strictest accepts serves for all, and
    # need not be built again once the walk has found out which release runs.
    built = build(dialect.strictest)
    is_accepted = built.inventory and not built.failure and not built.inventory.is_tainted
    return built if is_accepted else build(dialect)


def build_foreign(source: Foreign, spec: Kustomization, snapshot: Snapshot) -> Built:
    message = f"{spec.path or '.'} comes from {source.description}"
    return _not_built(source, message, spec, snapshot)


def local_chart(tree: Tree, release: HelmRelease) -> Unbuilt:
    templates = clean(f"{release.chart}/templates")
    marks = tree.remember((local_chart, templates), lambda: unbuilt.manifest_marks(tree, templates))
    message = f"the chart {clean(release.chart)} of {release.key.id.label} is not rendered"
    place = release.at("chart", "spec", "chart")
    return Unbuilt("helm-chart", str(release.key.id), message, place, marks)


def _not_built(source: Foreign, message: str, spec: Kustomization, tree: Tree) -> Built:
    marks = unbuilt.renaming_marks(spec_of(spec.declared))
    # Where it may well be this repository, a removal under its path must not pass in silence.
    for path in (clean(f"{folder}/{spec.path}") for folder in source.folders if spec.path):
        marks |= tree.remember((_not_built, path), partial(unbuilt.manifest_marks, tree, path))
    subject = f"{source.subject}:{unbuilt.without_version(spec.path)}"
    place = spec.at("path" if source.kind == "unknown-variable" else "sourceRef")
    return Built(Inventory(unbuilt=(Unbuilt(source.kind, subject, message, place, marks),)))


class _Identical:
    """A cache key for the very same record, whose data cannot be hashed."""

    def __init__(self, spec: Kustomization) -> None:
        self.spec = spec

    def __hash__(self) -> int:
        return id(self.spec)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identical) and other.spec is self.spec


@lru_cache(maxsize=1024)
def _spec_inputs(of: _Identical) -> Hashable:
    """The fields that a build reads, with their places, which end up in its result."""
    spec = of.spec
    if spec.declared is None or spec.declared.resource is None:
        return None
    fields = spec_of(spec.declared)
    used = [name for name in SPEC_FIELDS if name in fields]
    return repr([fields[name] for name in used]), tuple(map(spec.at, used)), spec.declared.place


def _build(tree: Tree, spec: Kustomization, variables: Variables | None, dialect: Dialect) -> Built:
    resource = spec.declared.resource if spec.declared else None
    build = render(tree, spec.path, resource, variables, dialect.options)
    if build.failure and not build.resources:
        return Built(None, build.failure)
    objects = [declare(each, spec.target, dialect.default_namespace) for each in build.resources]

    def parts() -> Iterator[Unbuilt | None]:
        yield from (unbuilt.of_gap(gap, tree, spec, not objects) for gap in build.gaps)
        for each in objects:
            if each.key.kind == RESOURCE_SET:
                yield unbuilt.of_resource_set(each, tree)

    inventory = inventory_of(objects, filter(None, parts()))
    refused = None if inventory.is_tainted else refusal(inventory, dialect.has_deletion_policy)
    return Built(inventory, build.failure or refused)
