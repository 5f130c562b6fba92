"""Builds the inventory of a Flux v1 daemon, which applies every manifest under its paths."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from prunelint.files import FileTooLarge, Snapshot, clean, files_under, is_under
from prunelint.flux.builds import gaps
from prunelint.flux.builds.inputs import BuildInputs, OwnerBuild
from prunelint.flux.roots.flux1 import UNDECLARED
from prunelint.kustomize import file
from prunelint.kustomize.build import Build
from prunelint.kustomize.build import build as kustomize
from prunelint.kustomize.failures import Failure, Gap
from prunelint.kustomize.resource import Resource
from prunelint.manifests.fields import dig, mapping, sequence, text
from prunelint.manifests.identity import ObjectId
from prunelint.manifests.place import Place
from prunelint.manifests.reader import parse
from prunelint.model.inventory import declare, inventory_of
from prunelint.model.kinds import OwnerKind, OwnerSpec
from prunelint.model.objects import Declared
from prunelint.model.root import Flux1Settings, Root
from prunelint.model.unbuilt import Unbuilt
from prunelint.quoting import shown

_KUSTOMIZE = r"(kustomize build|kubectl kustomize)( --load.restrictor[ =]\w+| \./?)*"


def with_daemon(root: Root, prune: bool | None) -> Root:
    """The root with Flux v1 settings. If Git has none, garbage collection follows `prune`."""
    if root.daemon:
        return root
    # A .flux.yaml is there to be used.
    daemon = Flux1Settings((root.directory,), prune is True, generates_manifests=True)
    return root._replace(key=UNDECLARED, daemon=daemon)


def spec_of_daemon(root: Root) -> OwnerSpec:
    """A Flux v1 daemon's settings as an owner's spec."""
    assert root.daemon
    prunes = root.daemon.collects_garbage and not root.daemon.dry_run
    place = root.daemon.collection_place
    return OwnerSpec(
        root.key, root.directory, root.source, prunes, declared_by=place, kind=OwnerKind.FLUX1
    )


def build(_: OwnerSpec, inputs: BuildInputs) -> OwnerBuild:
    """The daemon's inventory. Its settings come from the root, not from the spec."""
    snapshot, root = inputs.snapshot, inputs.root
    return snapshot.remember((build, root), lambda: _build(snapshot, root))


def _build(snapshot: Snapshot, root: Root) -> OwnerBuild:
    assert root.daemon
    objects: dict[ObjectId, Declared] = {}
    parts: list[Unbuilt] = []
    for path in root.daemon.paths:
        for loaded in _load(snapshot, path, root.daemon):
            if loaded.failure:
                return OwnerBuild(None, loaded.failure)
            spec = spec_of_daemon(root)._replace(path=path)
            found = (gaps.of_gap(gap, snapshot, spec, not loaded.resources) for gap in loaded.gaps)
            parts += filter(None, found)
            for resource in loaded.resources:
                declared = declare(resource, "", root.daemon.default_namespace)
                earlier = objects.setdefault(declared.id.without_group, declared)
                if earlier.place != declared.place:
                    message = f"{declared.id.label} is declared twice"
                    return OwnerBuild(None, Failure("duplicate-id", message, declared.place))
    # Nothing here reconciles a Flux v2 Kustomization.
    return OwnerBuild(inventory_of(objects.values(), parts)._replace(children=(), helm_releases=()))


def _load(snapshot: Snapshot, path: str, daemon: Flux1Settings) -> Iterator[Build]:
    if blob := snapshot.blob(path):
        yield _read(snapshot, path, blob)
    elif not snapshot.is_directory(path):
        message = f"the path {shown(path)} does not exist"
        yield Build(failure=Failure("path-not-found", message, daemon.paths_place))
    elif daemon.generates_manifests and (generated := _generate(snapshot, path, daemon)):
        yield generated
    else:
        files = sorted(files_under(snapshot, path))
        charts = [
            posixpath.dirname(name)
            for name, _ in files
            if name.endswith("Chart.yaml") and snapshot.blob(f"{name[:-10]}values.yaml")
        ]
        for name, blob in files:
            if name.endswith((".yaml", ".yml")) and not any(is_under(name, c) for c in charts):
                yield _read(snapshot, name, blob)


def _read(snapshot: Snapshot, path: str, blob: str) -> Build:
    snapshot.use(path)
    try:
        documents, error, _ = snapshot.derive(blob, parse)
    except FileTooLarge:
        message = f"{path} is over the limit for a file's size"
        return Build(gaps=(Gap("limit", path, message, None, affects_others=True),))
    if error:
        place, message = Place(path, blob, line=error.line), f"{path}: {error.message}"
        if error.is_limit:
            return Build(gaps=(Gap("limit", path, message, place, affects_others=True),))
        return Build(failure=Failure("parse-error", message, place))
    resources = []
    for number, document in enumerate(documents):
        place = Place(path, blob, number)
        items = [(document, place)]
        if text(document, "kind").endswith("List"):
            listed = enumerate(sequence(document, "items"))
            items = [(item, place.at("items", index)) for index, item in listed]
        resources += [
            Resource.of(item, at)
            for item, at in items
            if text(item, "kind") and dig(item, "metadata")
        ]
    return Build(tuple(resources))


def _generate(snapshot: Snapshot, path: str, daemon: Flux1Settings) -> Build | None:
    """What the nearest .flux.yaml yields, or None where the files are scanned as usual."""
    directory = path
    while not (blob := snapshot.blob(name := clean(f"{directory}/.flux.yaml"))):
        if not directory:
            return None
        directory = posixpath.dirname(directory)
    snapshot.use(name)
    settings = next(iter(snapshot.derive(blob, parse).documents), None)
    if "scanForFiles" in mapping(settings):
        return None
    generators = sequence(
        mapping(settings, "patchUpdated") or dig(settings, "commandUpdated"), "generators"
    )
    commands = [text(generator, "command").strip() for generator in generators]
    if len(commands) == 1 and re.fullmatch(_KUSTOMIZE, commands[0]):
        loaded = file.load(snapshot, path)
        if isinstance(loaded, Failure):
            return Build(failure=loaded)
        if isinstance(loaded, file.KustomizationFile):
            built = kustomize(snapshot, loaded)
            patch_file = text(settings, "patchUpdated", "patchFile")
            if patch_file and not built.failure and not built.gaps:
                at = clean(f"{path}/{patch_file}")
                patches = _read(snapshot, at, found) if (found := snapshot.blob(at)) else Build()
                if failure := next(_unmatched(patches, built, daemon), None):
                    return Build(failure=failure)
            return built
    message = f"{name} makes manifests with commands, which are never run"
    return Build(gaps=(Gap("unsupported", name, message, Place(name, blob), affects_others=True),))


def _unmatched(patches: Build, built: Build, daemon: Flux1Settings) -> Iterator[Failure]:
    """A failure for each patch of a `patchFile` whose object is not generated."""

    def identity(resource: Resource) -> ObjectId:
        return declare(resource, "", daemon.default_namespace).id.without_group

    generated = set(map(identity, built.resources))
    for patch in patches.resources:
        if identity(patch) not in generated:
            message = f"{patch.origin.path} patches {patch.label}, which is not generated"
            yield Failure("patch-target-missing", message, patch.origin)
