"""Builds one Flux Kustomization into an inventory, reusing an identical earlier build."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import lru_cache, partial

from prunelint.files import Tree, clean
from prunelint.flux.builds import gaps
from prunelint.flux.builds.admission import Refusal, refusals
from prunelint.flux.builds.inputs import BuildInputs, BuildSettings, OwnerBuild
from prunelint.flux.builds.render import SPEC_FIELDS, Options, render
from prunelint.flux.postbuild.expand import Variables
from prunelint.flux.sources.resolve import UnbuiltSource
from prunelint.kustomize.failures import Failure
from prunelint.manifests.identity import has_variable
from prunelint.model.helm_release import HelmRelease
from prunelint.model.inventory import Inventory, declare, inventory_of
from prunelint.model.kinds import OwnerSpec, spec_of
from prunelint.model.unbuilt import Unbuilt
from prunelint.names import KUSTOMIZATION_FILES
from prunelint.quoting import shown


def build(spec: OwnerSpec, inputs: BuildInputs) -> OwnerBuild:
    """A Kustomization's inventory. If its source is not available, that is one unbuilt part."""
    artifact = inputs.artifact(spec.source)
    if isinstance(artifact, UnbuiltSource):
        message = f"{shown(spec.path) or '.'} comes from {artifact.description}"
        built = _not_built(artifact, message, spec, inputs.snapshot)
        may_be_here = artifact.folders or artifact.hides_tenants
        return built if may_be_here else built._replace(pins=frozenset())
    # Whatever syncs an undeclared root may set `targetNamespace`.
    may_set_namespace = spec.declared is None and not inputs.root.is_declared
    built = _build_local(artifact, spec, inputs.variables(spec), inputs.settings, may_set_namespace)
    if built.failure and _may_be_left_out(built.failure, spec, artifact):
        built = built._replace(failure=None)
    pins = frozenset(each.pin for each in artifact.snapshots)
    return built if pins == built.pins else built._replace(pins=pins)


def _may_be_left_out(failure: Failure, spec: OwnerSpec, tree: Tree) -> bool:
    """Whether the failure is that of an encrypted file which an OCI artifact may not have.

    Keys for bootstrapping are often kept beside the manifests, and ignored when those are pushed.
    """
    if failure.code != "undecrypted-secret" or spec.source.id.kind != "OCIRepository":
        return False
    return not any(tree.blob(clean(f"{spec.path}/{name}")) for name in KUSTOMIZATION_FILES)


def _build_local(
    tree: Tree,
    spec: OwnerSpec,
    variables: Variables | None,
    build_settings: BuildSettings,
    may_set_namespace: bool,
) -> OwnerBuild:
    if has_variable(spec.path):
        message = f"the path {shown(spec.path)} holds a variable that only the cluster knows"
        return _not_built(
            UnbuiltSource("unknown-variable", "", message, ("",)), message, spec, tree
        )
    known = variables and (tuple(variables.values.items()), variables.complete, variables.secret)
    key = (_build_local, spec.path, spec.target, _spec_inputs(_Identical(spec)), known)

    def build_with(used: BuildSettings) -> OwnerBuild:
        inputs = used.options, used.default_namespace
        built, refused = tree.remember(
            (key, inputs), lambda: _build(tree, spec, variables, *inputs)
        )
        failures = (each.failure for each in refused if used.flux.has(each.releases))
        failure = next(
            (each for each in failures if not (may_set_namespace and each.code == "no-namespace")),
            None,
        )
        return built._replace(failure=failure) if failure else built

    # Flux versions differ only in what they refuse. So a build that passes the strictest settings
    # holds for all, and need not be repeated once the cluster's version is known.
    for stricter in build_settings.stricter():
        built = build_with(stricter)
        if built.inventory and not built.failure and not built.inventory.is_unreliable:
            return built
    return build_with(build_settings)


def local_chart(tree: Tree, release: HelmRelease) -> Unbuilt:
    """The unbuilt part for a HelmRelease whose chart is in this repository."""
    chart = clean(release.chart)
    signatures = tree.remember((local_chart, chart), lambda: gaps.template_signatures(tree, chart))
    message = f"the chart {shown(chart)} of {release.key.id.label} is not rendered"
    place = release.at("chart", "spec", "chart")
    return Unbuilt("helm-chart", str(release.key.id), message, place, signatures)


def _not_built(source: UnbuiltSource, message: str, spec: OwnerSpec, tree: Tree) -> OwnerBuild:
    signatures = gaps.renaming_signatures(spec_of(spec.declared)) | source.signatures
    if source.hides_tenants:
        signatures |= tree.remember(_not_built, partial(gaps.signatures_under, tree, [""]))
    # The source may be this repository, so a removal under its path must still be reported.
    for path in (clean(f"{folder}/{spec.path}") for folder in source.folders if spec.path):
        signatures |= tree.remember(
            (_not_built, path), partial(gaps.manifest_signatures, tree, path)
        )
    subject = f"{source.subject}:{gaps.without_version(spec.path)}"
    place = spec.at("path" if source.kind == "unknown-variable" else "sourceRef")
    return OwnerBuild(
        Inventory(unbuilt=(Unbuilt(source.kind, subject, message, place, signatures),))
    )


class _Identical:
    """A cache key that compares a spec by identity, since its data cannot be hashed."""

    def __init__(self, spec: OwnerSpec) -> None:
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


def _build(
    tree: Tree, spec: OwnerSpec, variables: Variables | None, options: Options, namespace: str
) -> tuple[OwnerBuild, tuple[Refusal, ...]]:
    """The build, and what the API server refuses of it in any release of Flux."""
    resource = spec.declared.resource if spec.declared else None
    build = render(tree, spec.path, resource, variables, options)
    failure = None if tree.caveats else build.failure
    if failure and not build.resources:
        return OwnerBuild(None, failure), ()
    objects = [declare(each, spec.target, namespace) for each in build.resources]

    def parts() -> Iterator[Unbuilt | None]:
        yield from (gaps.of_caveat(each, tree, spec, not objects) for each in tree.caveats)
        yield from (gaps.of_gap(gap, tree, spec, not objects) for gap in build.gaps)

    inventory = inventory_of(objects, filter(None, parts()))
    refused = () if failure or inventory.is_unreliable else tuple(refusals(inventory))
    return OwnerBuild(inventory, failure), refused
