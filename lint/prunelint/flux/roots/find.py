"""Finds the roots of a repository's clusters."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from posixpath import basename, dirname
from typing import Any

from prunelint.files import Snapshot, clean, is_hidden, is_under
from prunelint.flux.roots import flux1
from prunelint.flux.roots.references import FileReferences, RawKustomization, ancestors
from prunelint.flux.roots.scan import FluxFileIndex, Topic, index_flux_files
from prunelint.flux.sources.resolve import branch_of
from prunelint.manifests.fields import dig, mapping, text
from prunelint.manifests.identity import ObjectId
from prunelint.manifests.place import Place
from prunelint.manifests.reader import parse
from prunelint.model.objects import KUSTOMIZATION, SOURCE_GROUP, Key
from prunelint.model.root import BOOTSTRAP_KUSTOMIZATION, BOOTSTRAP_SOURCE, Root, RootKind
from prunelint.model.versions import parse_range


def find_roots(snapshot: Snapshot, urls: tuple[str, ...], given: Iterable[str] = ()) -> list[Root]:
    """The roots found in Git, plus the `given` directories that exist, sorted by path."""
    found, given = index_flux_files(snapshot), tuple(given)
    key = (find_roots, found, urls, given)
    return snapshot.remember(key, lambda: _find(snapshot, found, urls, given))


def _find(
    snapshot: Snapshot, found: FluxFileIndex, urls: tuple[str, ...], given: tuple[str, ...]
) -> list[Root]:
    references = FileReferences(snapshot, found, urls)
    declared = [*_instances(snapshot, found, references), *_self_managed(references)]
    named_roots = [
        _undeclared(references, path, "named") for path in given if snapshot.is_directory(path)
    ]
    daemons = list(flux1.daemon_roots(snapshot, found, references))
    roots: dict[str, Root] = {}
    for root in [*declared, *daemons, *named_roots, *_assumed(references, declared, given)]:
        roots.setdefault(root.directory, root)
    return sorted(roots.values(), key=lambda root: root.directory)


def _instances(
    snapshot: Snapshot, found: FluxFileIndex, references: FileReferences
) -> Iterator[Root]:
    """The roots that FluxInstances declare in `spec.sync`."""
    for document, place in found.documents(snapshot, Topic.INSTANCE):
        for spec, at in _instance_specs(document, place) if not is_hidden(place.path) else ():
            sync = mapping(spec, "sync")
            kind, url = text(sync, "kind") or "GitRepository", text(sync, "url")
            path = clean(text(sync, "path"))
            is_git = kind == "GitRepository"
            if not (path or url) or (is_git and not path and references.is_elsewhere(url)):
                continue
            folders = (
                [""] if is_git else ancestors(dirname(place.path))[::-1] + references.top_folders
            )
            namespace = text(document, "metadata", "namespace") or "flux-system"
            name = text(sync, "name") or namespace
            for folder in folders:
                if snapshot.is_directory(directory := clean(f"{folder}/{path}")):
                    yield Root(
                        directory,
                        "flux-instance",
                        at.at("sync", "path"),
                        Key("", ObjectId(*KUSTOMIZATION, namespace, name)),
                        Key("", ObjectId(kind, SOURCE_GROUP, namespace, name)),
                        url,
                        text(sync, "ref").removeprefix("refs/heads/") if is_git else "",
                        folder,
                        parse_range(text(spec, "distribution", "version")),
                    )
                    break


def _instance_specs(document: Any, place: Place) -> Iterator[tuple[Any, Place]]:
    """The FluxInstance specs in a document, including the flux-instance chart's values."""
    kind = text(document, "kind")
    if kind == "FluxInstance":
        yield dig(document, "spec"), place.at("spec")
    elif kind == "HelmRelease":
        yield dig(document, "spec", "values", "instance"), place.at("spec", "values", "instance")
    elif kind == "ConfigMap":
        for name in mapping(document, "data"):
            for values in parse(text(document, "data", name).encode(errors="replace")).documents:
                yield dig(values, "instance"), place.at("data", name, "instance")
    elif not kind:
        yield dig(document, "instance"), place.at("instance")


def _self_managed(references: FileReferences) -> Iterator[Root]:
    """Kustomizations whose path holds their own file, and that no other one applies."""
    for raw in references.kustomizations:
        is_git = raw.source.id.kind == "GitRepository"
        folders = [""] if is_git else ancestors(dirname(raw.place.path))[::-1]
        for folder in folders:
            directory = clean(f"{folder}/{raw.path}")
            if is_under(raw.place.path, directory):
                if _starts_a_cluster(references, raw, directory):
                    source, source_place = references.source_of(raw)
                    yield Root(
                        directory,
                        "kustomization",
                        raw.place.at("spec", "path"),
                        raw.key,
                        raw.source,
                        text(source, "url"),
                        branch_of(source) if is_git and source else "",
                        folder,
                        manifests=(raw.place, *filter(None, [source_place])),
                    )
                break


def _starts_a_cluster(references: FileReferences, raw: RawKustomization, directory: str) -> bool:
    if not raw.source.id.name:
        return False  # only a patch
    if raw.key == BOOTSTRAP_KUSTOMIZATION:
        return True
    users = references.all_users_of(raw.place.path)
    return (
        references.may_be_local(raw)
        and not references.is_only_a_patch(raw.place.path)
        and all(is_under(user, directory) for user in references.users_of(raw.place.path))
        and not any(
            other.key != raw.key and any(map(other.covers, users))
            for other in references.local_kustomizations
            if other.path != raw.path or other.key == BOOTSTRAP_KUSTOMIZATION
        )
    )


def _assumed(
    references: FileReferences, declared: list[Root], given: tuple[str, ...]
) -> Iterator[Root]:
    """Guessed roots: directories that hold Flux Kustomizations, but that nothing applies."""
    # Beside declared roots, only their neighbours in a `clusters` folder are looked at.
    folders = {dirname(root.directory) for root in declared}
    folders = {folder for folder in folders if basename(folder) == "clusters"} if declared else {""}
    taken = [*(root.directory for root in declared), *given]
    for directory in references.unexplained_directories(folders, taken):
        if not any(is_under(directory, other) for other in taken):
            taken.append(directory)
            yield _undeclared(references, directory, "assumed")


def _undeclared(references: FileReferences, directory: str, kind: RootKind) -> Root:
    """A root that has no manifest.

    An OCI artifact is often made from a subfolder, so this picks the one in which the paths exist.
    """
    kustomizations = [
        each for each in references.kustomizations if is_under(each.place.path, directory)
    ]
    packaged = [
        each
        for each in kustomizations
        if each.source.id.namespaced_name == BOOTSTRAP_SOURCE.id.namespaced_name
        and each.source != BOOTSTRAP_SOURCE
    ]
    if not packaged:
        return Root(directory, kind)
    folder = max(
        ancestors(directory)[::-1],
        key=lambda top: sum(references.exists(f"{top}/{each.path}") for each in packaged),
    )
    return Root(directory, kind, source=packaged[0].source, folder=folder)
