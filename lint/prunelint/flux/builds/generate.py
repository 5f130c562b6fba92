"""The kustomization file that Flux builds: found or generated, with the spec merged into it."""

from __future__ import annotations

import json
from typing import Any

from prunelint.files import Tree, join
from prunelint.flux.sources.copies import child
from prunelint.kustomize.entry import Entry
from prunelint.kustomize.failures import Failure, Gap
from prunelint.kustomize.file import KustomizationFile, read_patches
from prunelint.kustomize.loader import Ref
from prunelint.kustomize.patches import Patch
from prunelint.names import KUSTOMIZATION_FILES

MERGED_FIELDS = (
    "targetNamespace",
    "namePrefix",
    "nameSuffix",
    "patches",
    "patchesStrategicMerge",
    "patchesJson6902",
    "components",
    "ignoreMissingComponents",
    "images",
)

Spec = dict[str, Entry]
"""The `MERGED_FIELDS` that a Flux Kustomization sets, by name."""

_REPLACED = {
    "targetNamespace": "namespace",
    "namePrefix": "name_prefix",
    "nameSuffix": "name_suffix",
}
_NOT_LOCAL = ("/", "git::", "gh:", "ssh://", "https://", "http://", "git@", "github.com/")


def scan(tree: Tree, directory: str) -> tuple[KustomizationFile, list[Gap]]:
    """The kustomization file that Flux generates for a directory that has none.

    It lists every manifest, and every subdirectory that has a kustomization file of its own.
    """
    found, gaps = [], []
    pending = [""]
    while pending:
        relative = pending.pop()
        path = child(directory, relative)
        is_directory = tree.is_directory(path)
        if is_directory and not any(tree.blob(child(path, name)) for name in KUSTOMIZATION_FILES):
            pending += [child(relative, name) for name in reversed(tree.entries(path))]
        elif is_directory or (path.endswith((".yaml", ".yml")) and tree.blob(path)):
            found.append(Ref(f"./{relative}", None))
            continue
        if reason := tree.unreadable(path):
            origin = tree.origin(path) or "."
            message = f"{origin} cannot be read in full: it is {reason}"
            # What is added to a directory may be a kustomization file, which overrules the scan.
            gaps.append(Gap("unreadable", origin, message, None, affects_others=is_directory))
    # Flux sets this to keep the file from being empty. It reaches only what components add.
    namespace = "" if found else "_placeholder"
    return KustomizationFile(directory, tuple(found), namespace=namespace), gaps


def merge(tree: Tree, file: KustomizationFile, spec: Spec) -> KustomizationFile | Failure:
    """The kustomization file with the Flux Kustomization's patches, images and so on added."""
    changes: dict[str, Any] = {}
    for field, name in _REPLACED.items():
        if field in spec:
            changes.update({name: spec[field].text(), f"{name}_place": spec[field].place})
    for field, name, read in (
        ("patches", "added_patches", _patches),
        ("patchesStrategicMerge", "patches_strategic_merge", _strategic_patches),
        ("patchesJson6902", "patches_json6902", _json_patches),
    ):
        patches = read(spec[field]) if field in spec else ()
        if isinstance(patches, Failure):
            return patches
        changes[name] = getattr(file, name) + patches
    components = _components(tree, file.directory, spec)
    if isinstance(components, Failure):
        return components
    images = _images(file.images, spec["images"]) if "images" in spec else file.images
    return file._replace(components=file.components + components, images=images, **changes)


def _patches(field: Entry) -> tuple[Patch, ...] | Failure:
    """The patches in `spec.patches`. Unlike those in a file, they have no `path` or `options`."""
    entries = [{key: item.at(key).value for key in ("patch", "target")} for item in field.each()]
    return read_patches(entries, field.place)


def _strategic_patches(field: Entry) -> tuple[Patch, ...] | Failure:
    return tuple(Patch(_as_text(item.value), "", item.place) for item in field.each())


def _json_patches(field: Entry) -> tuple[Patch, ...] | Failure:
    entries = [
        {"patch": _as_text(item.at("patch").value), "target": item.at("target").value}
        for item in field.each()
    ]
    return read_patches(entries, field.place)


def _as_text(patch: Any) -> str:
    return json.dumps(patch, ensure_ascii=False)


def _components(tree: Tree, directory: str, spec: Spec) -> tuple[Ref, ...] | Failure:
    refs = []
    for item in spec["components"].each() if "components" in spec else ():
        if item.text().lower().startswith(_NOT_LOCAL):
            message = f"{item.place.path}: a component must be a path relative to `spec.path`"
            return Failure("invalid-kustomization", message, item.place)
        if "ignoreMissingComponents" not in spec or _may_exist(tree, join(directory, item.text())):
            refs.append(Ref(item.text(), item.place))
    return tuple(refs)


def _may_exist(tree: Tree, path: str | None) -> bool:
    return path is not None and bool(
        tree.is_directory(path) or tree.blob(path) or tree.unreadable(path)
    )


def _images(own: tuple[Entry, ...], field: Entry) -> tuple[Entry, ...]:
    images = list(own)
    positions = {image.text("name"): index for index, image in reversed(list(enumerate(own)))}
    for image in field.each():
        index = positions.setdefault(image.text("name"), len(images))
        merged = images[index].pairs() if index < len(images) else {}
        if image.text("newTag") or image.text("digest"):
            merged.update(newTag="", digest="")
        images[index : index + 1] = [Entry({**merged, **image.pairs()}, image.place)]
    return tuple(images)
