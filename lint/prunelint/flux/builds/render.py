"""Renders a Kustomization as kustomize-controller does: generate, build, then substitute."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from prunelint.files import Tree
from prunelint.flux.builds.before_apply import as_applied
from prunelint.flux.builds.generate import MERGED_FIELDS, Spec, merge, scan
from prunelint.flux.postbuild.expand import Expander, Variables
from prunelint.flux.postbuild.substitute import check_names, find_sites, substitute
from prunelint.kustomize.build import Build, build
from prunelint.kustomize.entry import Entry
from prunelint.kustomize.failures import Failure, Gap
from prunelint.kustomize.file import KustomizationFile, load
from prunelint.kustomize.resource import Resource
from prunelint.manifests.fields import mapping
from prunelint.manifests.identity import PLACEHOLDER
from prunelint.manifests.place import FieldKey, Place
from prunelint.names import BETA_PATCH_FIELDS
from prunelint.quoting import shown
from prunelint.urls import without_credentials

SPEC_FIELDS = ("path", *MERGED_FIELDS, "decryption", "postBuild", "commonMetadata")

# `--no-remote-bases` stops a clone, but not the download of a single file.
_IS_CLONED = r"(?i)(?!https?://)|.*(\?ref=|\.git(/|$))"


class Options(NamedTuple):
    """The build behaviour that depends on Flux's version and flags."""

    strict_substitution: bool = False
    empty_directory_fails: bool = False
    empty_file_fails: bool = False
    empty_build_fails: bool = False
    """Any build without objects fails to apply, whatever else its kustomization file sets."""
    skips_without_api_version: bool = False
    no_remote_bases: bool = False
    strict_operators: bool = False
    """Strict substitution covers `${NAME^^}` and the like, not only `${NAME}`."""
    tolerated: frozenset[str] = frozenset()
    """Failure codes to ignore, because this Flux version's kustomize accepts such input."""


def render(
    tree: Tree,
    path: str,
    kustomization: Resource | None,
    variables: Variables | None,
    options: Options,
) -> Build:
    """The objects that Flux would apply from `path`, or the failure.

    `kustomization` is None for a root that Git does not declare.
    """
    if not tree.is_directory(path):
        return _without_path(tree, path, _place(kustomization, "path"))
    spec = _merged_fields(kustomization)
    written = repr(list(spec.values()))  # with the places, which end up in the result
    key = (path, written, options._replace(strict_substitution=False, strict_operators=False))

    def kustomize() -> Build:
        return tree.remember((render, key), lambda: _kustomize(tree, path, spec, options))

    built = kustomize()
    if built.failure:
        place = built.failure.place or _place(kustomization, "path")
        return built._replace(failure=built.failure._replace(place=place))
    if variables is not None and _may_substitute(variables, kustomization):
        sites = tree.remember((find_sites, key), lambda: find_sites(kustomize()))
        expander = Expander(
            variables,
            strict=options.strict_substitution,
            strict_operators=options.strict_operators,
            # The parent may have left in this spec a variable that only the cluster knows.
            unknown=frozenset(PLACEHOLDER.findall(written)),
        )
        built = substitute(built, sites, expander)
        if not (variables.complete or variables.values or variables.secret):
            built = built._replace(failure=None)  # there may be no variable, and so no such step
        elif any(found is not None for found in sites):
            invalid = check_names(variables, _place(kustomization, "postBuild"))
            built = built._replace(failure=invalid or built.failure)
    return as_applied(built, kustomization)


def _place(kustomization: Resource | None, *keys: FieldKey) -> Place | None:
    return kustomization.place_of("spec", *keys) if kustomization else None


def _without_path(tree: Tree, path: str, place: Place | None) -> Build:
    origin = shown(tree.origin(path)) or "."
    if reason := tree.unreadable(path):
        message = f"{origin} cannot be read: it is {reason}"
        return Build(gaps=(Gap("unreadable", origin, message, place, affects_others=True),))
    if not tree.is_directory(""):
        message = "the source has no artifact: a path that it copies or checks out does not exist"
    elif tree.blob(path):
        message = f"{origin} is a file, not a directory"
    else:
        message = f"{origin} does not exist"
    return Build(failure=Failure("path-not-found", message, place))


def _merged_fields(kustomization: Resource | None) -> Spec:
    if kustomization is None:
        return {}
    spec = mapping(kustomization.data, "spec")
    return {
        field: Entry(spec[field], kustomization.place_of("spec", field))
        for field in MERGED_FIELDS
        if spec.get(field) and (field not in BETA_PATCH_FIELDS or "beta" in kustomization.version)
    }


def _may_substitute(variables: Variables, kustomization: Resource | None) -> bool:
    """Whether substitution may run. With no variable at all, not even defaults are filled in."""
    post_build = mapping(kustomization.data, "spec", "postBuild") if kustomization else {}
    is_forced = post_build.get("substituteStrategy") == "Always"
    return bool(variables.values or variables.secret or not variables.complete or is_forced)


def _kustomize(tree: Tree, path: str, spec: Spec, options: Options) -> Build:
    file = load(tree, path, lenient=True)
    gaps: list[Gap] = []
    if file is None:
        file, gaps = scan(tree, path)
    if isinstance(file, KustomizationFile):
        emptiness = None if spec or gaps else _emptiness(tree, file, options)
        file = emptiness or merge(tree, file, spec)
    if isinstance(file, Failure):
        return Build(failure=file)
    if isinstance(file, Gap):
        return Build(gaps=(file,))
    built = build(tree, file)
    if built.failure and built.failure.code in options.tolerated:
        built = built._replace(failure=None)
    if options.skips_without_api_version:
        built = built._replace(resources=tuple(r for r in built.resources if r.api_version))
    if options.empty_build_fails and not (built.failure or built.resources or built.gaps or gaps):
        message = f"{tree.origin(path) or '.'} builds no object, which this Flux release refuses"
        return Build(failure=Failure("empty-build", message, file.place))
    failure = built.failure or next(_refusals(built, options), None)
    if failure and not any(gap.affects_others for gap in gaps):
        return Build(failure=failure, gaps=built.gaps)
    return Build(built.resources, None, (*gaps, *built.gaps))


def _emptiness(tree: Tree, file: KustomizationFile, options: Options) -> Failure | None:
    if file.resources or any(file.fields.values()):
        return None
    if file.place and options.empty_file_fails:
        cause = f"{file.place.path} lists nothing"
    elif not file.place and options.empty_directory_fails:
        cause = f"{tree.origin(file.directory) or '.'} holds no manifest"
    else:
        return None
    return Failure("empty-build", f"{cause}, which this Flux release refuses", file.place)


def _refusals(built: Build, options: Options) -> Iterator[Failure]:
    """Failures for what kustomize accepts but kustomize-controller does not."""
    for gap in built.gaps if options.no_remote_bases else ():
        if gap.code == "remote-base" and re.match(_IS_CLONED, gap.subject):
            url = without_credentials(gap.subject)
            message = f"{url} is a remote base, and Flux runs with `--no-remote-bases`"
            yield Failure("remote-base", message, gap.place)
    for resource in () if any(gap.affects_others for gap in built.gaps) else built.resources:
        if not resource.api_version:
            message = f"{resource.origin.path}: {resource.label} has no `apiVersion`"
            yield Failure("not-an-object", message, resource.origin)
