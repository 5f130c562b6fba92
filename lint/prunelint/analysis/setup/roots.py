"""The `clusters` entries for roots that prunelint does not find by itself."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from prunelint.analysis.project import NO_ROOT, name_the_root, root_entry
from prunelint.errors import InputError
from prunelint.files import Snapshot, clean
from prunelint.flux.roots.hints import likely_folders

Ask = Callable[[Sequence[str], Callable[[str], bool]], Sequence[str]]
"""Asks for the roots, given the likely folders and a test of a folder. Empty if unanswered."""


def asked(files: Snapshot, ask: Ask) -> list[str]:
    """The roots that the user names when asked."""
    likely = [folder or "." for folder in likely_folders(files)]
    if answer := ask(likely, lambda path: _is_folder(files, path)):
        return list(answer)
    raise InputError(f"{NO_ROOT}, so nothing was written.", name_the_root(files))


def entries(files: Snapshot, paths: Iterable[str], known: Sequence[str]) -> list[dict[str, str]]:
    """An entry for each path that is not a root already."""
    found = {}
    for path in paths:
        if not _is_folder(files, path):
            raise InputError(
                f"--cluster {path}: there is no such directory.",
                "Give the path from the top of the repository.",
            )
        if (folder := clean(path)) not in known:
            found[folder] = root_entry(files, folder)
    return list(found.values())


def _is_folder(files: Snapshot, path: str) -> bool:
    return ".." not in path.split("/") and files.is_directory(clean(path))
