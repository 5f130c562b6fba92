"""What a kustomization file does to the objects that it has accumulated, in kustomize's order."""

from __future__ import annotations

import re
from collections.abc import Iterable

from prunelint.kustomize import images, loader, patches, replacements, shapes, transformers
from prunelint.kustomize.accumulator import Accumulator
from prunelint.kustomize.defaults import distinct, specs_for
from prunelint.kustomize.entry import Entry
from prunelint.kustomize.failures import unsupported
from prunelint.kustomize.fieldspecs import FieldSpec, field_specs, read_configuration
from prunelint.kustomize.file import KustomizationFile, refs
from prunelint.kustomize.patches import Patch

# With these, a build may copy or follow the value of any field.
_ON_ANY_FIELD = ("configurations", "replacements", "transformers", "vars")


def configure(accumulator: Accumulator, file: KustomizationFile) -> None:
    """Reads the file's `configurations`, `crds` and `openapi`."""
    settings = file.settings
    if any(map(file.fields.get, _ON_ANY_FIELD)):
        loader.examine(accumulator.tree)
    for ref in refs(settings, "configurations"):
        with accumulator.going_on():
            found = loader.find_file(accumulator.tree, file.directory, ref)
            value, place = loader.first_document(accumulator.tree, found)
            value = shapes.conform(value, shapes.CONFIGURATION, place, lenient=True)
            accumulator.field_specs.update(dict.fromkeys(read_configuration(Entry(value, place))))
    # A schema changes a build only through its extensions.
    for ref in refs(settings, "crds"):
        with accumulator.going_on():
            if b"x-kubernetes-object-ref" in loader.read(accumulator.tree, file.directory, ref)[0]:
                subject = "the name references in `crds`"
                accumulator.gaps[unsupported(subject, settings.place.at("crds"))] = None
    if path := settings.text("openapi", "path"):
        with accumulator.going_on():
            place = settings.place.at("openapi", "path")
            schema, _ = loader.read(accumulator.tree, file.directory, loader.Ref(path, place))
            if b"x-kubernetes-patch-strategy" in schema:
                kinds = map(bytes.decode, re.findall(rb'\bkind"?: *"?(\w+)', schema))
                accumulator.described_kinds.update(dict.fromkeys(kinds, place))


def transform(accumulator: Accumulator, file: KustomizationFile) -> None:
    """Runs the file's patches and built-in transformers, in kustomize's order."""

    def patch(field: str, entries: Iterable[Patch]) -> None:
        for entry in entries:
            with accumulator.going_on():
                patches.apply(accumulator, file.directory, entry, field=field)

    patch("patchesStrategicMerge", file.patches_strategic_merge)
    patch("patches", file.patches)
    if file.namespace:
        specs = specs_for(accumulator, "namespace")
        transformers.set_namespace(accumulator, file.namespace, file.namespace_place, specs)
    if file.name_prefix:
        specs = specs_for(accumulator, "namePrefix")
        transformers.add_affix(
            accumulator, file.name_prefix, file.name_prefix_place, specs, is_prefix=True
        )
    if file.name_suffix:
        specs = specs_for(accumulator, "nameSuffix")
        transformers.add_affix(
            accumulator, file.name_suffix, file.name_suffix_place, specs, is_prefix=False
        )
    for entry in file.each("labels"):
        transformers.add_pairs(accumulator, entry.at("pairs"), _label_specs(accumulator, entry))
    for field in ("commonLabels", "commonAnnotations"):
        if field in file.fields:
            transformers.add_pairs(
                accumulator, file.settings.at(field), specs_for(accumulator, field)
            )
    patch("patchesJson6902", file.patches_json6902)
    for entry in file.each("replicas"):
        transformers.set_replicas(accumulator, entry, specs_for(accumulator, "replicas"))
    if file.images:
        images.set_images(accumulator, file.images, specs_for(accumulator, "images"))
    for entry in file.each("replacements"):
        with accumulator.going_on():
            replacements.replace(accumulator, file.directory, entry)


def _label_specs(accumulator: Accumulator, entry: Entry) -> list[FieldSpec]:
    specs = field_specs(entry.each("fields")) + specs_for(accumulator, "labels")
    if entry.flag("includeSelectors"):
        specs += specs_for(accumulator, "commonLabels")
    elif entry.flag("includeTemplates"):
        specs += specs_for(accumulator, "templateLabels")
    return distinct([*specs, FieldSpec("metadata/labels", creates=True)])
