"""Paths in a tree: relative and normalised, with forward slashes. The top is the empty string."""

from __future__ import annotations

import posixpath
from fnmatch import fnmatchcase


def join(directory: str, relative: str) -> str | None:
    """The normalised path, or None if it leaves the tree."""
    path = posixpath.normpath(f"{directory or '.'}/{relative}")
    if path == ".." or path.startswith("../"):
        return None
    return "" if path == "." else path


def clean(path: str) -> str:
    """The normalised path: `./a/` and `/a` become `a`. As in Flux, `..` stops at the top."""
    return posixpath.normpath("/" + path.lstrip("/")).lstrip("/")


def is_under(path: str, directory: str) -> bool:
    """Whether `path` is `directory` or lies within it."""
    return not directory or path == directory or path.startswith(directory + "/")


def is_hidden(path: str) -> bool:
    """Whether any name in the path starts with a dot."""
    return "/." in f"/{path}"


def name_matches(name: str, pattern: str) -> bool:
    """Whether a name matches a shell pattern. A hidden name needs a pattern with the dot."""
    visible = pattern.startswith(".") or not name.startswith(".")
    return name == pattern or (visible and fnmatchcase(name, pattern))


def ancestors(directory: str) -> list[str]:
    """A directory, its parent, and so on up to the top."""
    found = [directory]
    while found[-1]:
        found.append(posixpath.dirname(found[-1]))
    return found
