"""Finds the roots of a repository's clusters."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from posixpath import basename, dirname
from typing import Any

from prunelint.files import Snapshot, ancestors, clean, is_hidden, is_under
from prunelint.flux.bootstrap import bootstrapped_version
from prunelint.flux.roots import flux1
from prunelint.flux.roots.assumptions import assumed_sources, undeclared_root
from prunelint.flux.roots.candidates import find_candidates
from prunelint.flux.roots.evidence import likely_roots
from prunelint.flux.roots.references import FileReferences, RawKustomization
from prunelint.flux.roots.scan import FluxFileIndex, Topic, index_flux_files
from prunelint.flux.sources.refs import branch_of, tags_of
from prunelint.manifests.fields import dig, mapping, text
from prunelint.manifests.identity import ObjectId
from prunelint.manifests.place import Place
from prunelint.manifests.reader import parse
from prunelint.model.objects import KUSTOMIZATION, SOURCE_GROUP, Key
from prunelint.model.root import BOOTSTRAP_KUSTOMIZATION, Root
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
    declared = [*_instances(snapshot, found, references), *_declared_by_kustomizations(references)]
    # A Kustomization that its own build leaves out may just be switched off, so it needs evidence.
    doubtful = [root for root in declared if _is_left_out(references, root)]
    declared = [root for root in declared if root not in doubtful]
    named = [
        undeclared_root(references, path, "named") for path in given if snapshot.is_directory(path)
    ]
    assumed = list(_assumed(references, declared, given))
    others = [root.directory for root in (*declared, *named, *assumed)]
    alone = [
        root
        for root in doubtful
        if not _is_inside(root.directory, others) and _is_likely(references, root, declared)
    ]
    assumed = [r for r in assumed if not _is_inside(r.directory, [a.directory for a in alone])]
    daemons = list(flux1.daemon_roots(snapshot, found, references))
    roots: dict[str, Root] = {}
    for root in [*declared, *alone, *daemons, *named, *assumed]:
        roots.setdefault(root.directory, root)
    sources = tuple(assumed_sources(references))
    return [
        root._replace(
            flux=root.flux or bootstrapped_version(snapshot, directory), assumed_sources=sources
        )
        if not root.daemon
        else root
        for directory, root in sorted(roots.items())
    ]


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
            ref = text(sync, "ref") if is_git else ""
            tags = ref if ref.startswith("refs/tags/") else ""
            for folder in folders:
                if snapshot.is_directory(directory := clean(f"{folder}/{path}")):
                    yield Root(
                        directory,
                        "flux-instance",
                        at.at("sync", "path"),
                        Key("", ObjectId(*KUSTOMIZATION, namespace, name)),
                        Key("", ObjectId(kind, SOURCE_GROUP, namespace, name)),
                        url,
                        "" if tags else ref.removeprefix("refs/heads/"),
                        folder,
                        parse_range(text(spec, "distribution", "version")),
                        tags=tags,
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


def _declared_by_kustomizations(references: FileReferences) -> Iterator[Root]:
    """The roots of Kustomizations that no other one applies.

    These are the ones whose path holds their own file, then a `flux-system/flux-system` kept apart.
    """
    apart = []
    for raw in references.kustomizations:
        is_git = raw.source.id.kind == "GitRepository"
        for folder in [""] if is_git else ancestors(dirname(raw.place.path))[::-1]:
            directory = clean(f"{folder}/{raw.path}")
            if is_under(raw.place.path, directory):
                if _starts_a_cluster(references, raw, directory):
                    yield _root_of(references, raw, folder)
                break
        else:
            if is_git and _is_applied_by_hand(references, raw):
                apart.append(_root_of(references, raw, ""))
    yield from apart


def _root_of(references: FileReferences, raw: RawKustomization, folder: str) -> Root:
    source, source_place = references.source_of(raw)
    return Root(
        clean(f"{folder}/{raw.path}"),
        "kustomization",
        raw.place.at("spec", "path"),
        raw.key,
        raw.source,
        text(source, "url"),
        branch_of(source) if raw.source.id.kind == "GitRepository" and source else "",
        folder,
        manifests=(raw.place, *filter(None, [source_place])),
        tags=tags_of(source) if raw.source.id.kind == "GitRepository" else "",
    )


def _is_applied_by_hand(references: FileReferences, raw: RawKustomization) -> bool:
    path = raw.place.path
    if raw.key != BOOTSTRAP_KUSTOMIZATION or is_hidden(path) or not references.directory_of(raw):
        return False
    users = references.listings.all_users_of(path)
    return (
        users <= {path, dirname(path)}
        and not references.listings.is_only_a_patch(path)
        and not references.is_bootstrap_file(path)
        and not _is_applied_by_another(references, raw)
    )


def _is_left_out(references: FileReferences, root: Root) -> bool:
    is_plain = root.kind == "kustomization" and root.key != BOOTSTRAP_KUSTOMIZATION
    return bool(is_plain and root.place and not references.holds(root.directory, root.place.path))


def _is_likely(references: FileReferences, root: Root, declared: list[Root]) -> bool:
    own = [raw for raw in references.kustomizations if raw.place in root.manifests]
    candidate = {root.directory: [*own, *references.held_by(root.directory)]}
    return bool(list(likely_roots(references, candidate, [each.directory for each in declared])))


def _is_inside(directory: str, others: Iterable[str]) -> bool:
    return any(directory != other and is_under(directory, other) for other in others)


def _starts_a_cluster(references: FileReferences, raw: RawKustomization, directory: str) -> bool:
    if not raw.source.id.name:
        return False  # only a patch
    if raw.key == BOOTSTRAP_KUSTOMIZATION:
        return True
    return (
        references.may_be_local(raw)
        and not references.listings.is_only_a_patch(raw.place.path)
        and all(is_under(user, directory) for user in references.listings.users_of(raw.place.path))
        and not _is_applied_by_another(references, raw)
    )


def _is_applied_by_another(references: FileReferences, raw: RawKustomization) -> bool:
    users = references.listings.all_users_of(raw.place.path)
    return any(
        other.key != raw.key
        and any(map(other.covers, users))
        and not references.is_switched_off(other)
        and references.may_share_a_source(raw, other)
        for other in references.local_kustomizations
        if other.path != raw.path or other.key == BOOTSTRAP_KUSTOMIZATION
    )


def _assumed(
    references: FileReferences, declared: list[Root], given: tuple[str, ...]
) -> Iterator[Root]:
    """Guessed roots: directories that nothing applies, and that have enough evidence."""
    directories = [root.directory for root in declared]
    taken = [*directories, *given]
    candidates = find_candidates(references, _folders_to_search(directories), taken)
    for directory in likely_roots(references, candidates, directories):
        if not any(is_under(directory, other) for other in taken):
            taken.append(directory)
            yield undeclared_root(references, directory, "assumed")


def _folders_to_search(declared: list[str]) -> set[str]:
    """The whole repository or, beside declared roots, only the folders that hold clusters."""
    parents = Counter(map(dirname, set(declared)))
    shared = {folder for folder, roots in parents.items() if folder and roots > 1}
    named = {
        each for folder in parents for each in ancestors(folder) if basename(each) == "clusters"
    }
    return shared | named if declared else {""}
