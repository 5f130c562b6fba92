"""Suggests the directories that Flux may sync, for a repository in which no root is found."""

from __future__ import annotations

from collections.abc import Iterator

from prunelint.files import Snapshot, clean, is_under
from prunelint.flux.roots.references import FileReferences
from prunelint.flux.roots.scan import index_flux_files

_MOST = 5


def likely_folders(snapshot: Snapshot) -> list[str]:
    """The few directories that nothing refers to and that lead to the most manifests."""
    references = FileReferences(snapshot, index_flux_files(snapshot), ())
    listed = references.listings.directories
    bases = set(filter(references.listings.users_of, listed))
    layered = bases.union(*map(references.listings.users_of, bases))
    manifests = references.manifest_directories

    def tops(directory: str) -> Iterator[str]:
        """The highest directories that can be built whole: they hold no base and no overlay."""
        inside = (clean(f"{directory}/{name}") for name in snapshot.entries(directory))
        below = [each for each in inside if snapshot.is_directory(each) and each[:1] != "."]
        has_bases = any(is_under(each, directory) for each in layered)
        if directory in listed or (directory and not has_bases) or (not below and not directory):
            yield from [] if references.listings.users_of(directory) else [directory]
        else:
            for each in below:
                yield from tops(each)

    reach = {top: references.reach(top) & manifests for top in tops("")}
    found: list[str] = []
    for top in sorted(reach, key=lambda top: (-len(reach[top]), top)):
        if reach[top] and len(found) < _MOST and not any(top in reach[each] for each in found):
            found.append(top)
    return sorted(found)
