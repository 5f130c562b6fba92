"""The built-in plugins, configured as objects under `generators` and `transformers`."""

from __future__ import annotations

from prunelint.kustomize import images, patches, replacements, shapes, transformers
from prunelint.kustomize.accumulator import Accumulator
from prunelint.kustomize.entry import Entry
from prunelint.kustomize.failures import Stop, fails, unsupported
from prunelint.kustomize.fieldspecs import field_specs
from prunelint.kustomize.resource import Resource
from prunelint.quoting import shown


def settings_of(plugin: Resource) -> Entry:
    """A built-in plugin's settings. A plugin that Flux does not run fails the build."""
    if plugin.api_version != "builtin" or plugin.kind == "HelmChartInflationGenerator":
        cause = f"Flux does not run the plugin {shown(plugin.kind)}"
        raise fails("plugin-disabled", cause, plugin.origin)
    settings = shapes.conform(plugin.data, shapes.PLUGIN, plugin.origin, lenient=True)
    return Entry(settings, plugin.origin)


def generator_of(plugin: Resource) -> tuple[str, Entry]:
    """The kind that a generator plugin makes, and its settings in a kustomization file's form."""
    settings, kind = settings_of(plugin), plugin.kind.removesuffix("Generator")
    if kind not in ("ConfigMap", "Secret"):
        raise Stop(unsupported(f"the generator {shown(plugin.kind)}", plugin.origin))
    identity = {"name": plugin.name, "namespace": plugin.namespace}
    return kind, Entry(identity | settings.value, settings.place)


def transform(accumulator: Accumulator, directory: str, plugin: Resource) -> None:
    """Runs a built-in transformer plugin. One that prunelint lacks is recorded as a gap."""
    settings = settings_of(plugin)
    specs = field_specs(settings.each("fieldSpecs"))
    match plugin.kind:
        case "AnnotationsTransformer":
            transformers.add_pairs(accumulator, settings.at("annotations"), specs)
        case "LabelTransformer":
            transformers.add_pairs(accumulator, settings.at("labels"), specs)
        case "NamespaceTransformer":
            if plugin.namespace:
                transformers.set_namespace(
                    accumulator,
                    plugin.namespace,
                    plugin.place_of("metadata", "namespace"),
                    specs,
                    subjects=settings.text("setRoleBindingSubjects"),
                    unset_only=settings.flag("unsetOnly"),
                )
        case "PrefixTransformer" | "SuffixTransformer" | "PrefixSuffixTransformer":
            for key in ("prefix", "suffix"):
                if key in plugin.kind.lower():
                    affix, place = settings.text(key), settings.place.at(key)
                    transformers.add_affix(
                        accumulator, affix, place, specs, is_prefix=key == "prefix"
                    )
        case "PatchTransformer":
            patches.apply(accumulator, directory, patches.patch_of(settings))
        case "PatchJson6902Transformer":
            patch = patches.patch_of(settings, "jsonOp")
            patches.apply(accumulator, directory, patch, field="patchesJson6902")
        case "PatchStrategicMergeTransformer":
            inline = [settings.at("patches")] if settings.text("patches") else []
            for entry in settings.each("paths") + inline:
                patch = patches.strategic_patch_of(entry)
                patches.apply(accumulator, directory, patch, field="patchesStrategicMerge")
        case "ReplacementTransformer":
            for entry in settings.each("replacements"):
                replacements.replace(accumulator, directory, entry)
        case "ReplicaCountTransformer":
            transformers.set_replicas(accumulator, settings.at("replica"), specs)
        case "ImageTagTransformer":
            images.set_images(accumulator, [settings.at("imageTag")], specs)
        case _:
            subject = f"the transformer {shown(plugin.kind)}"
            accumulator.gaps[unsupported(subject, plugin.origin)] = None
