"""Finds the roots of a repository's clusters."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from posixpath import basename, dirname
from typing import Any

from prunelint.files import Snapshot, clean, is_hidden, is_under
from prunelint.flux import flux1_daemon
from prunelint.flux.layout import Layout, Mention, ancestors
from prunelint.flux.objects import KUSTOMIZATION, SOURCE_GROUP, Key
from prunelint.flux.releases import named
from prunelint.flux.root import BOOTSTRAP_KUSTOMIZATION, BOOTSTRAP_SOURCE, Root, RootKind
from prunelint.flux.sources import branch_of
from prunelint.flux.survey import Survey, Topic, survey
from prunelint.manifests.fields import dig, mapping, text
from prunelint.manifests.identity import ObjectId
from prunelint.manifests.place import Place
from prunelint.manifests.reader import parse


def find_roots(snapshot: Snapshot, urls: tuple[str, ...], given: Iterable[str] = ()) -> list[Root]:
    """Those that Git shows, and the `given` directories that exist, in order of path."""
    found, given = survey(snapshot), tuple(given)
    key = (find_roots, found, urls, given)
    return snapshot.remember(key, lambda: _find(snapshot, found, urls, given))


def _find(
    snapshot: Snapshot, found: Survey, urls: tuple[str, ...], given: tuple[str, ...]
) -> list[Root]:
    layout = Layout(snapshot, found, urls)
    declared = [*_instances(snapshot, found, layout), *_self_managed(layout)]
    named_roots = [
        _undeclared(layout, path, "named") for path in given if snapshot.is_directory(path)
    ]
    daemons = list(_daemons(snapshot, found, layout))
    roots: dict[str, Root] = {}
    for root in [*declared, *daemons, *named_roots, *_assumed(layout, declared, given)]:
        roots.setdefault(root.directory, root)
    return sorted(roots.values(), key=lambda root: root.directory)


def _instances(snapshot: Snapshot, found: Survey, layout: Layout) -> Iterator[Root]:
    for document, place in found.documents(snapshot, Topic.INSTANCE):
        for spec, at in _instance_specs(document, place) if not is_hidden(place.path) else ():
            sync = mapping(spec, "sync")
            kind, url = text(sync, "kind") or "GitRepository", text(sync, "url")
            path = clean(text(sync, "path"))
            is_git = kind == "GitRepository"
            if not (path or url) or (is_git and not path and layout.is_elsewhere(url)):
                continue
            folders = [""] if is_git else ancestors(dirname(place.path))[::-1] + layout.top_folders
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
                        named(text(spec, "distribution", "version")),
                    )
                    break


def _instance_specs(document: Any, place: Place) -> Iterator[tuple[Any, Place]]:
    """In a FluxInstance, or in the flux-instance chart's values, wherever those are kept."""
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


def _self_managed(layout: Layout) -> Iterator[Root]:
    """Kustomizations whose path holds their own file, and that no other one applies."""
    for mention in layout.mentions:
        is_git = mention.source.id.kind == "GitRepository"
        folders = [""] if is_git else ancestors(dirname(mention.place.path))[::-1]
        for folder in folders:
            directory = clean(f"{folder}/{mention.path}")
            if is_under(mention.place.path, directory):
                if _starts_a_cluster(layout, mention, directory):
                    source, source_place = layout.source_of(mention)
                    yield Root(
                        directory,
                        "kustomization",
                        mention.place.at("spec", "path"),
                        mention.key,
                        mention.source,
                        text(source, "url"),
                        branch_of(source) if is_git and source else "",
                        folder,
                        manifests=(mention.place, *filter(None, [source_place])),
                    )
                break


def _starts_a_cluster(layout: Layout, mention: Mention, directory: str) -> bool:
    if not mention.source.id.name:
        return False  # only a patch
    if mention.key == BOOTSTRAP_KUSTOMIZATION:
        return True
    users = layout.all_users_of(mention.place.path)
    return (
        layout.may_be_local(mention)
        and not layout.is_only_a_patch(mention.place.path)
        and all(is_under(user, directory) for user in layout.users_of(mention.place.path))
        and not any(
            other.key != mention.key and any(map(other.covers, users))
            for other in layout.local_mentions
            if other.path != mention.path or other.key == BOOTSTRAP_KUSTOMIZATION
        )
    )


def _daemons(snapshot: Snapshot, found: Survey, layout: Layout) -> Iterator[Root]:
    for document, place in found.documents(snapshot, Topic.FLUX1):
        root = None if is_hidden(place.path) else flux1_daemon.declared_root(document, place)
        if root and root.daemon:
            paths = [path for path in root.daemon.paths if path]
            if any(map(snapshot.is_directory, paths)) or not layout.is_elsewhere(root.url):
                yield root


def _assumed(layout: Layout, declared: list[Root], given: tuple[str, ...]) -> Iterator[Root]:
    """Directories that hold Flux Kustomizations, and that nothing else accounts for."""
    # Beside declared roots, only their neighbours in a `clusters` folder are looked at.
    folders = {dirname(root.directory) for root in declared}
    folders = {folder for folder in folders if basename(folder) == "clusters"} if declared else {""}
    taken = [*(root.directory for root in declared), *given]
    for directory in layout.unexplained_directories(folders, taken):
        if not any(is_under(directory, other) for other in taken):
            taken.append(directory)
            yield _undeclared(layout, directory, "assumed")


def _undeclared(layout: Layout, directory: str, kind: RootKind) -> Root:
    """An OCI artifact is often made from a subfolder: the one in which the paths exist."""
    mentions = [each for each in layout.mentions if is_under(each.place.path, directory)]
    packaged = [
        each
        for each in mentions
        if each.source.id[2:] == BOOTSTRAP_SOURCE.id[2:] and each.source != BOOTSTRAP_SOURCE
    ]
    if not packaged:
        return Root(directory, kind)
    folder = max(
        ancestors(directory)[::-1],
        key=lambda top: sum(layout.exists(f"{top}/{each.path}") for each in packaged),
    )
    return Root(directory, kind, source=packaged[0].source, folder=folder)
