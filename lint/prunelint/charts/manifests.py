"""Turns Helm's output into manifests: split by role, then post-rendered as helm-controller does."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from prunelint.charts.folder import as_yaml
from prunelint.files import Memory, Snapshot
from prunelint.flux.builds.generate import merge
from prunelint.flux.helm.inputs import ReleaseInputs
from prunelint.flux.helm.unknown import Unavailable
from prunelint.kustomize.build import build
from prunelint.kustomize.entry import Entry
from prunelint.kustomize.failures import Failure
from prunelint.kustomize.file import KustomizationFile
from prunelint.kustomize.loader import Ref
from prunelint.manifests.fields import mapping, sequence, text
from prunelint.manifests.place import Place
from prunelint.manifests.reader import parse
from prunelint.model.release_objects import HOOK
from prunelint.names import BETA_PATCH_FIELDS

Manifest = dict[str, Any]

_CRD_HEADER = re.compile(rb"\s*---\n# Source: [^/\n]+(?:/charts/[^/\n]+)*/crds/.*\n?")
_INPUT = "helm-output.yaml"


class Output(NamedTuple):
    """The manifests that Helm printed. They hold values: never show or store them."""

    crds: list[Manifest]
    hooks: list[Manifest]
    templates: list[Manifest]


def split(printed: bytes, crd_files: tuple[bytes, ...]) -> Output:
    """Splits the output of `helm template --include-crds`. Raises Unavailable.

    The files of `crds/` come first, unchanged. They are told by their content, because many were
    themselves made by Helm, and have comments that name a template.
    """
    end = 0
    while header := _CRD_HEADER.match(printed, end):
        known = (len(each) for each in crd_files if printed.startswith(each, header.end()))
        end = header.end() + next(known, 0)
    rest = _manifests(printed[end:])
    return Output(
        _manifests(printed[:end]),
        [each for each in rest if is_hook(each)],
        [each for each in rest if not is_hook(each)],
    )


def is_hook(manifest: Manifest) -> bool:
    return HOOK in mapping(manifest, "metadata", "annotations")


def post_rendered(manifests: list[Manifest], inputs: ReleaseInputs) -> list[Manifest]:
    """The manifests after `postRenderers` and `commonMetadata`. Raises Unavailable."""
    is_beta = "beta" in inputs.release.declared.api_version
    names = ("patches", "images", *(BETA_PATCH_FIELDS if is_beta else ()))
    for number, renderer in enumerate(inputs.post_renderers, 1):
        settings = mapping(renderer, "kustomize")
        if manifests and (fields := {name: settings[name] for name in names if settings.get(name)}):
            manifests = _kustomized(manifests, fields, f"post-renderer {number}")
    for part in ("labels", "annotations"):
        if common := mapping(inputs.common_metadata, part):
            manifests = [_with_metadata(each, part, common) for each in manifests]
    return manifests


def _manifests(printed: bytes) -> list[Manifest]:
    parsed = parse(printed)
    if parsed.error and not parsed.flaws:
        cause = f"what its chart renders cannot be read: {parsed.error.message}"
        raise Unavailable("limit" if parsed.error.is_limit else "render-failed", cause)
    found, pending = [], list(reversed(parsed.documents))
    while pending:
        document = pending.pop()
        if text(document, "kind").endswith("List") and "items" in document:
            pending += reversed(sequence(document, "items"))
        elif text(document, "kind") and text(document, "metadata", "name"):
            found.append(document)
        elif document and not is_hook(document):  # a hook may have a `generateName`
            raise Unavailable("render-failed", "its chart renders an object without kind or name")
    return found


class _OneFile(NamedTuple):
    """A store that holds a single blob."""

    content: bytes

    def read(self, blob: str) -> bytes:
        return self.content

    def prefetch(self, blobs: Iterable[str]) -> None:
        pass


def _kustomized(manifests: list[Manifest], fields: dict[str, Any], what: str) -> list[Manifest]:
    content = b"\n---\n".join(map(as_yaml, manifests))
    tree = Snapshot(_OneFile(content), Memory()).changed({_INPUT: _INPUT})
    spec = {name: Entry(value, Place(what, "").at(name)) for name, value in fields.items()}
    file = merge(tree, KustomizationFile("", (Ref(_INPUT, None),)), spec)
    built = None if isinstance(file, Failure) else build(tree, file)
    if built is None or built.failure or built.gaps:
        # kustomize's message could quote a rendered key.
        raise Unavailable("render-failed", f"{what} does not apply to what its chart renders")
    return [resource.data for resource in built.resources]


def _with_metadata(manifest: Manifest, part: str, common: dict[str, Any]) -> Manifest:
    metadata = mapping(manifest, "metadata")
    return {**manifest, "metadata": {**metadata, part: {**mapping(metadata, part), **common}}}
