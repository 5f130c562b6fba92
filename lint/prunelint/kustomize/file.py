"""Reads a kustomization file into a typed record."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from prunelint.files import Tree
from prunelint.kustomize import shapes
from prunelint.kustomize.entry import Entry
from prunelint.kustomize.failures import Failure, Gap, Stop, fails
from prunelint.kustomize.loader import Ref, first_document
from prunelint.kustomize.patches import Patch, patch_of, strategic_patch_of
from prunelint.manifests.fields import text
from prunelint.manifests.place import Place
from prunelint.names import KUSTOMIZATION_FILES

_GROUP = "kustomize.config.k8s.io"
_API_VERSIONS = {"Kustomization": f"{_GROUP}/v1beta1", "Component": f"{_GROUP}/v1alpha1"}


class KustomizationFile(NamedTuple):
    """A parsed `kustomization.yaml`, of kind Kustomization or Component."""

    directory: str
    resources: tuple[Ref, ...] = ()
    components: tuple[Ref, ...] = ()
    namespace: str = ""
    name_prefix: str = ""
    name_suffix: str = ""
    patches: tuple[Patch, ...] = ()
    patches_strategic_merge: tuple[Patch, ...] = ()
    patches_json6902: tuple[Patch, ...] = ()
    images: tuple[Entry, ...] = ()
    namespace_place: Place | None = None
    name_prefix_place: Place | None = None
    name_suffix_place: Place | None = None
    place: Place | None = None
    """Where the file is, or None if no file was read."""
    fields: Mapping[str, Any] = {}
    """All that the file sets, but for `apiVersion` and `kind`."""
    is_component: bool = False
    flaw: Failure | Gap | None = None
    """A fault in the file that only early versions of kustomize accepted."""
    added_patches: tuple[Patch, ...] = ()
    """The patches that Flux appends to `patches`. Clusters often differ in nothing else."""

    @property
    def settings(self) -> Entry:
        return Entry(self.fields, self.place or Place(self.directory, ""))

    def each(self, field: str) -> list[Entry]:
        """The items of a top-level list field."""
        return self.settings.each(field) if field in self.fields else []


def load(
    tree: Tree, directory: str, *, lenient: bool = False
) -> KustomizationFile | Failure | Gap | None:
    """A directory's kustomization file, why it cannot be read, or None if there is none.

    `lenient` reads it as Flux reads the top-level one.
    """

    def attempt() -> KustomizationFile | Failure | Gap | None:
        try:
            return _load(tree, directory, lenient)
        except Stop as stop:
            return stop.reason

    return tree.remember((load, directory, lenient), attempt)


def read_patches(entries: Any, place: Place) -> tuple[Patch, ...] | Failure:
    """The patches in a list that has the form of `patches` and is written at `place`."""
    try:
        checked = shapes.conform(entries, [shapes.PATCH], place, lenient=True)
    except Stop as stop:
        return Failure("invalid-patch", stop.reason.message, stop.reason.place)
    return tuple(map(patch_of, Entry(checked, place).each()))


def _load(tree: Tree, directory: str, lenient: bool) -> KustomizationFile | None:
    paths = [f"{directory}/{name}" if directory else name for name in KUSTOMIZATION_FILES]
    found = [Place.of(file) for file in map(tree.use, paths) if file]
    if not found:
        return None
    if len(found) > 1:
        raise fails("several-kustomization-files", f"{found[0].path} is there too", found[1])
    document, place = first_document(tree, found[0])
    kind = _kind(document, place)
    flaw = None
    if text(document, "patches", 0) and not lenient:
        cause = "an item of `patches` must be a mapping, such as `path: FILE`"
        flaw = fails("outdated-field", cause, place.at("patches", 0)).reason
        document = {**document, "patches": [{"path": path} for path in document["patches"]]}
    fields = shapes.conform(document, shapes.KUSTOMIZATION, place, lenient=lenient) or {}
    fields.pop("apiVersion", None)
    fields.pop("kind", None)
    if not lenient and all(value == "" for value in fields.values()):
        flaw = fails(
            "empty-kustomization", "it sets nothing; give it `resources: []`", place
        ).reason
    file = Entry(fields, place)
    return KustomizationFile(
        directory,
        resources=refs(file, "resources") + refs(file, "bases"),
        components=refs(file, "components"),
        namespace=fields.get("namespace", ""),
        name_prefix=fields.get("namePrefix", ""),
        name_suffix=fields.get("nameSuffix", ""),
        patches=tuple(map(patch_of, file.each("patches"))),
        patches_strategic_merge=tuple(
            strategic_patch_of(e) for e in file.each("patchesStrategicMerge") if e.value
        ),
        patches_json6902=tuple(map(patch_of, file.each("patchesJson6902"))),
        images=(*file.each("images"), *file.each("imageTags")),
        namespace_place=place.at("namespace"),
        name_prefix_place=place.at("namePrefix"),
        name_suffix_place=place.at("nameSuffix"),
        place=place,
        fields=fields,
        is_component=kind == "Component",
        flaw=flaw,
    )


def refs(entry: Entry, key: str) -> tuple[Ref, ...]:
    """The paths listed under a key such as `resources`."""
    if key not in entry.value:
        return ()
    return tuple([Ref(path or "", place) for path, place in entry.each(key)])


def _kind(document: Any, place: Place) -> str:
    kind = text(document, "kind") or "Kustomization"
    if kind not in _API_VERSIONS:
        cause = "`kind` must be Kustomization or Component"
        raise fails("invalid-kustomization", cause, place.at("kind"))
    if text(document, "apiVersion") not in ("", _API_VERSIONS[kind]):
        cause = f"`apiVersion` must be {_API_VERSIONS[kind]} in a file of this name"
        raise fails("invalid-kustomization", cause, place.at("apiVersion"))
    return kind
