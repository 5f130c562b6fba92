"""ResourceSets and their providers as declared objects, and the cases that the operator ran."""

from pathlib import Path

from prunelint.flux.resourcesets.build import render
from prunelint.kustomize.resource import Resource
from prunelint.manifests.place import Place
from prunelint.manifests.reader import parse
from prunelint.model.inventory import declare

FOLDER = Path(__file__).parent / "resourcesets"
CONFIG_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  out: |-\n    ({})\n"


def manifest(kind, name, spec, **metadata):
    group = "source.toolkit.fluxcd.io" if kind == "ExternalArtifact" else "fluxcd.controlplane.io"
    metadata = {"name": name, "namespace": "web", **metadata}
    return {"apiVersion": f"{group}/v1", "kind": kind, "metadata": metadata, "spec": spec}


def static(name, values, **metadata):
    spec = {"type": "Static", "defaultValues": values}
    return manifest("ResourceSetInputProvider", name, spec, **metadata)


def declared(data):
    return declare(Resource.of(data, Place("set.yaml", "blob")), "")


def rendered(resource_set, others=()):
    def lookup(kind, namespace, name):
        return [
            each
            for each in map(declared, others)
            if each.key.kind == kind
            and namespace in ("", each.id.namespace)
            and name in ("", each.id.name)
        ]

    return render(declared(resource_set), lookup)


def cases():
    """Each case of templates.yaml by name: a ResourceSet and its providers."""
    (listed,) = parse((FOLDER / "templates.yaml").read_bytes()).documents
    specs = listed["sets"] | {
        action: {"inputs": [listed["input"]], "resourcesTemplate": CONFIG_MAP.format(action)}
        for action in listed["actions"]
    }
    found = {}
    for name, case in specs.items():
        spec = {key: value for key, value in case.items() if key != "providers"}
        if providers := case.get("providers", {}):
            spec["inputsFrom"] = [{"name": provider} for provider in providers]
        others = [static(*provider) for provider in providers.items()]
        found[name] = manifest("ResourceSet", "my.apps", spec), others
    return found
