"""What can be said of a change from its files alone, before anything is built."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from posixpath import basename, dirname

from prunelint.files import Snapshot, clean, join
from prunelint.flux.builds.gaps import without_version
from prunelint.flux.roots.references import FileReferences, ancestors
from prunelint.flux.roots.scan import FOUND_BY_ENDING, index_flux_files
from prunelint.kustomize.file import NAMES
from prunelint.manifests.documents import MANIFEST_ENDINGS, documents_of
from prunelint.manifests.fields import dig, sequence, text
from prunelint.manifests.scalars import spell

# With these, a file may be read under a name that nothing here spells out.
_PLUGIN_FIELDS = ("generators", "transformers", "validators")


def may_reach_a_build(base: Snapshot, head: Snapshot) -> bool:
    """Whether the change may affect a Flux v2 build. False only if it certainly cannot.

    A build reads a file because it scans for manifests, because Flux looks for that name, or
    because something names it or its chart. Any file may also be what keeps a directory in
    existence.
    """
    changed = base.differences(head)
    for path in changed:
        is_special = basename(path).startswith(".") or path.endswith(FOUND_BY_ENDING)
        if is_special or not (_is_file_or_absent(base, path) and _is_file_or_absent(head, path)):
            return True
        if any(_is_in_a_chart(each, path) for each in (base, head)):
            return True
    names, found = set(map(basename, changed)), index_flux_files(head)
    inventories = [*found.kustomization_files, *((path, blob) for path, blob, _ in found.files)]
    for path, blob in inventories if names else ():
        for document, _ in documents_of(head, path, blob):
            has_plugins = any(dig(document, field) for field in _PLUGIN_FIELDS)
            if has_plugins or text(document, "kind") == "ArtifactGenerator":
                return True
            if any(name in value for value in _texts(document) for name in names):
                return True
    return False


def drops_an_object(base: Snapshot, head: Snapshot) -> bool:
    """Whether the change deletes a manifest, or a kustomization file's entry for one."""
    return bool(files_that_lose_objects(base, head))


def files_that_lose_objects(base: Snapshot, head: Snapshot) -> list[str]:
    """The changed files that held or listed an object which none holds or lists at the head.

    A file that is only used as a patch holds no object.
    """
    changed = sorted(
        path for path in base.differences(head) if path.endswith((*MANIFEST_ENDINGS, *NAMES))
    )
    kept = _objects_in(head, changed)
    losing = [path for path in changed if _objects_in(base, [path]) - kept]
    if losing:
        references = FileReferences(base, index_flux_files(base), ())
        losing = [path for path in losing if not references.is_only_a_patch(path)]
    listings = [path for path in changed if basename(path) in NAMES]
    dropped = {path: _entries(base, path) - _entries(head, path) for path in listings}
    if any(dropped.values()):
        added = (each for p in listings for each in _entries(head, p) - _entries(base, p))
        # Without its kustomization file, a directory is scanned.
        scanned = (dirname(path) for path in listings if not head.blob(path))
        relisted = _objects_through(head, [*added, *scanned])
        for path, entries in dropped.items():
            if (
                _objects_through(base, entries)
                - relisted
                - (kept if not head.blob(path) else set())
            ):
                losing.append(path)
    return sorted(set(losing))


def may_drop_objects(base: Snapshot, head: Snapshot) -> bool:
    """Whether the change drops an object from the files, or edits a kustomization file."""
    listings = (path for path in base.differences(head) if basename(path) in NAMES)
    return any(listings) or drops_an_object(base, head)


def _entries(snapshot: Snapshot, listing: str) -> set[str]:
    """The paths that a kustomization file lists. A remote base or a generator is `//NAME`."""
    blob, found = snapshot.blob(listing), set()
    for document, _ in documents_of(snapshot, listing, blob) if blob else ():
        for field in ("resources", "bases", "components"):
            for entry in map(spell, sequence(document, field)):
                path = join(dirname(listing), entry)
                if path is not None and (snapshot.blob(path) or snapshot.is_directory(path)):
                    found.add(path)
                elif "://" in entry or entry.startswith(("github.com/", "git@")):
                    found.add(f"//{without_version(entry)}")
        for field in ("configMapGenerator", "secretGenerator"):
            found.update(f"//{field}/{text(each, 'name')}" for each in sequence(document, field))
    return found


def _objects_through(snapshot: Snapshot, entries: Iterable[str]) -> set[tuple[str, str, str]]:
    """The objects that these entries lead to, as they are written. What is not a file is one."""
    seen = set(entries)
    pending = list(seen)
    while pending:
        if snapshot.is_directory(path := pending.pop()):
            inside = {clean(f"{path}/{name}") for name in snapshot.entries(path)}
            listing = next((each for each in inside if basename(each) in NAMES), None)
            new = (_entries(snapshot, listing) if listing else inside) - seen
            seen |= new
            pending += new
    others = {("", "", entry) for entry in seen if entry.startswith("//")}
    return others | _objects_in(snapshot, (p for p in seen if p.endswith(FOUND_BY_ENDING)))


def _is_in_a_chart(snapshot: Snapshot, path: str) -> bool:
    return any(snapshot.blob(clean(f"{each}/Chart.yaml")) for each in ancestors(dirname(path)))


def _is_file_or_absent(snapshot: Snapshot, path: str) -> bool:
    """Whether the path's directory exists, and the path is a file in it or is absent."""
    directory = dirname(path)
    is_absent = basename(path) not in snapshot.entries(directory)
    return snapshot.is_directory(directory) and (is_absent or snapshot.blob(path) is not None)


def _texts(node: object) -> Iterator[str]:
    if isinstance(node, dict | list):
        for value in node.values() if isinstance(node, dict) else node:
            yield from _texts(value)
    else:
        yield spell(node)


def _objects_in(snapshot: Snapshot, paths: Iterable[str]) -> set[tuple[str, str, str]]:
    return {
        (text(document, "kind"), text(document, "metadata", "namespace"), name)
        for path in paths
        if (blob := snapshot.blob(path))
        for document, _ in documents_of(snapshot, path, blob)
        if basename(path) not in NAMES
        if text(document, "apiVersion") and (name := text(document, "metadata", "name"))
    }
