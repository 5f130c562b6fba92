"""Read-only file trees for builds, and a cache of build results keyed by the files they read."""

from prunelint.files.memory import Memory, by_identity
from prunelint.files.paths import ancestors, clean, is_hidden, is_under, join, name_matches
from prunelint.files.snapshot import SUBMODULE, SYMLINK, Snapshot
from prunelint.files.tree import (
    Caveat,
    File,
    FileTooLarge,
    T,
    Tree,
    files_under,
    matching_directories,
)

__all__ = [
    "SUBMODULE",
    "SYMLINK",
    "Caveat",
    "File",
    "FileTooLarge",
    "Memory",
    "Snapshot",
    "T",
    "Tree",
    "ancestors",
    "by_identity",
    "clean",
    "files_under",
    "is_hidden",
    "is_under",
    "join",
    "matching_directories",
    "name_matches",
]
