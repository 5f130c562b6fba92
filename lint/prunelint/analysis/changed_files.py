"""What can be said of a change from its files alone, before anything is built."""

from __future__ import annotations

from collections.abc import Iterable
from posixpath import basename, dirname

from prunelint.files import Snapshot, clean, join
from prunelint.flux.builds.gaps import without_version
from prunelint.flux.roots.references import FileReferences
from prunelint.flux.roots.scan import FOUND_BY_ENDING, index_flux_files
from prunelint.manifests.documents import MANIFEST_ENDINGS, documents_of
from prunelint.manifests.fields import mapping, sequence, text
from prunelint.manifests.scalars import spell
from prunelint.names import KUSTOMIZATION_FILES


def drops_an_object(base: Snapshot, head: Snapshot) -> bool:
    """Whether the change deletes a manifest, or a kustomization file's entry for one."""
    return bool(files_that_lose_objects(base, head))


def files_that_lose_objects(base: Snapshot, head: Snapshot) -> list[str]:
    """The changed files that held or listed an object which none holds or lists at the head.

    A file that is only used as a patch holds no object.
    """
    changed = sorted(
        path
        for path in base.differences(head)
        if path.endswith((*MANIFEST_ENDINGS, *KUSTOMIZATION_FILES))
    )
    kept = _objects_in(head, changed)
    losing = [path for path in changed if _objects_in(base, [path]) - kept]
    if losing:
        references = FileReferences(base, index_flux_files(base), ())
        losing = [path for path in losing if not references.listings.is_only_a_patch(path)]
    listings = [path for path in changed if basename(path) in KUSTOMIZATION_FILES]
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
    """Whether the change drops an object, or edits more than images in a kustomization file."""
    listings = (path for path in base.differences(head) if basename(path) in KUSTOMIZATION_FILES)
    is_edited = any(_but_images(base, path) != _but_images(head, path) for path in listings)
    return is_edited or drops_an_object(base, head)


def _but_images(snapshot: Snapshot, listing: str) -> object:
    """A kustomization file without its `images`. One that does not parse stands for itself."""
    blob = snapshot.blob(listing)
    found = [document for document, _ in documents_of(snapshot, listing, blob)] if blob else []
    return [{**mapping(document), "images": None} for document in found] or blob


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
    """The objects that entries lead to, as written. A remote base or generator counts as one."""
    seen = set(entries)
    pending = list(seen)
    while pending:
        if snapshot.is_directory(path := pending.pop()):
            inside = {clean(f"{path}/{name}") for name in snapshot.entries(path)}
            listing = next((each for each in inside if basename(each) in KUSTOMIZATION_FILES), None)
            new = (_entries(snapshot, listing) if listing else inside) - seen
            seen |= new
            pending += new
    others = {("", "", entry) for entry in seen if entry.startswith("//")}
    return others | _objects_in(snapshot, (p for p in seen if p.endswith(FOUND_BY_ENDING)))


def _objects_in(snapshot: Snapshot, paths: Iterable[str]) -> set[tuple[str, str, str]]:
    return {
        (text(document, "kind"), text(document, "metadata", "namespace"), name)
        for path in paths
        if (blob := snapshot.blob(path))
        for document, _ in documents_of(snapshot, path, blob)
        if basename(path) not in KUSTOMIZATION_FILES
        if text(document, "apiVersion") and (name := text(document, "metadata", "name"))
    }
