"""What a kustomization file does to the objects that it has gathered, in kustomize's order."""

from __future__ import annotations

import re
from collections.abc import Iterable

from prunelint.kustomize import images, loader, patches, replacements, shapes, transformers
from prunelint.kustomize.defaults import distinct, specs_for
from prunelint.kustomize.entry import Entry
from prunelint.kustomize.fieldspecs import FieldSpec, field_specs, read_configuration
from prunelint.kustomize.file import KustomizationFile, Patch, refs
from prunelint.kustomize.pile import Pile
from prunelint.kustomize.result import unsupported


def configure(pile: Pile, file: KustomizationFile) -> None:
    settings = file.settings
    for ref in refs(settings, "configurations"):
        with pile.going_on():
            found = loader.find_file(pile.tree, file.directory, ref)
            value, place = loader.first_document(pile.tree, found)
            value = shapes.conform(value, shapes.CONFIGURATION, place, lenient=True)
            pile.field_specs.update(dict.fromkeys(read_configuration(Entry(value, place))))
    # A schema changes a build only through its extensions.
    for ref in refs(settings, "crds"):
        with pile.going_on():
            if b"x-kubernetes-object-ref" in loader.read(pile.tree, file.directory, ref)[0]:
                subject = "the name references in `crds`"
                pile.gaps[unsupported(subject, settings.place.at("crds"))] = None
    if path := settings.text("openapi", "path"):
        with pile.going_on():
            place = settings.place.at("openapi", "path")
            schema, _ = loader.read(pile.tree, file.directory, loader.Ref(path, place))
            if b"x-kubernetes-patch-strategy" in schema:
                kinds = map(bytes.decode, re.findall(rb'\bkind"?: *"?(\w+)', schema))
                pile.described_kinds.update(dict.fromkeys(kinds, place))


def transform(pile: Pile, file: KustomizationFile) -> None:
    def patch(field: str, entries: Iterable[Patch]) -> None:
        for entry in entries:
            with pile.going_on():
                patches.apply(pile, file.directory, entry, field=field)

    patch("patchesStrategicMerge", file.patches_strategic_merge)
    patch("patches", file.patches)
    if file.namespace:
        specs = specs_for(pile, "namespace")
        transformers.set_namespace(pile, file.namespace, file.namespace_place, specs)
    if file.name_prefix:
        specs = specs_for(pile, "namePrefix")
        transformers.add_affix(
            pile, file.name_prefix, file.name_prefix_place, specs, is_prefix=True
        )
    if file.name_suffix:
        specs = specs_for(pile, "nameSuffix")
        transformers.add_affix(
            pile, file.name_suffix, file.name_suffix_place, specs, is_prefix=False
        )
    for entry in file.each("labels"):
        transformers.add_pairs(pile, entry.at("pairs"), _label_specs(pile, entry))
    for field in ("commonLabels", "commonAnnotations"):
        if field in file.fields:
            transformers.add_pairs(pile, file.settings.at(field), specs_for(pile, field))
    patch("patchesJson6902", file.patches_json6902)
    for entry in file.each("replicas"):
        transformers.set_replicas(pile, entry, specs_for(pile, "replicas"))
    if file.images:
        images.set_images(pile, file.images, specs_for(pile, "images"))
    for entry in file.each("replacements"):
        with pile.going_on():
            replacements.replace(pile, file.directory, entry)


def _label_specs(pile: Pile, entry: Entry) -> list[FieldSpec]:
    specs = field_specs(entry.each("fields")) + specs_for(pile, "labels")
    if entry.flag("includeSelectors"):
        specs += specs_for(pile, "commonLabels")
    elif entry.flag("includeTemplates"):
        specs += specs_for(pile, "templateLabels")
    return distinct([*specs, FieldSpec("metadata/labels", creates=True)])
