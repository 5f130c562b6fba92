"""What source-controller leaves out of an artifact.

The syntax is Git's but the matching is Flux's own: the last pattern that fits a path or one of
its parents decides, so a file can be re-included from an ignored directory.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from prunelint.flux import globs

_REMEMBERED = 2**16
_ALWAYS = re.compile(r"/\.git/|/\.git(?:ignore|modules|attributes)(?:/|\Z)")
_BY_DEFAULT = re.compile(
    r"\.(?:jpg|jpeg|gif|png|wmv|flv|tar\.gz|zip)(?:/|\Z)"
    r"|/\.(?:github|circleci)/"
    r"|/(?:\.travis|\.gitlab-ci|appveyor|\.drone|codeship-services|codeship-steps|\.goreleaser)"
    r"\.yml(?:/|\Z)"
    r"|/(?:cloudbuild|\.sops|\.flux)\.yaml(?:/|\Z)"
)


class Pattern(NamedTuple):
    """One line of a `.sourceignore` file or of `spec.ignore`."""

    directory: str
    """The directory of its ignore file, with a final slash unless it is the top."""
    parts: tuple[str, ...]
    takes_back: bool
    directories_only: bool


def read_patterns(text: str, directory: str) -> Iterator[Pattern]:
    for line in text.split("\n"):
        line = line.removesuffix("\r")
        if line.startswith("#") or not line.strip():
            continue
        body = line.removeprefix("!")
        if not body.endswith("\\ "):
            body = body.rstrip(" ")
        first, *rest = body.removesuffix("/").split("/")
        yield Pattern(
            directory=directory and f"{directory}/",
            parts=(first, *rest),
            takes_back=line.startswith("!"),
            directories_only=body.endswith("/"),
        )


class Rules:
    """A source's ignore patterns. `ignores(path, is_directory)` says if a path is excluded."""

    def __init__(self, patterns: tuple[Pattern, ...]) -> None:
        self._patterns = patterns
        # A pattern can fit a path only if its last real part fits one of the names in it.
        self._endings = [
            globs.matcher(next((part for part in each.parts[::-1] if part not in ("", "**")), "*"))
            for each in patterns
        ]
        self._ending_in = lru_cache(maxsize=_REMEMBERED)(self._find_ending_in)
        self.ignores = lru_cache(maxsize=_REMEMBERED)(self._ignores)

    def may_take_back(self, directory: str) -> bool:
        """Whether a `!` pattern may re-include something under an ignored directory."""
        return any(each.takes_back and _reaches(each, f"{directory}/") for each in self._patterns)

    def _ignores(self, path: str, is_directory: bool) -> bool:
        if self._patterns:
            candidates = {index for name in path.split("/") for index in self._ending_in(name)}
            for index in sorted(candidates, reverse=True):
                if _fits(self._patterns[index], path, is_directory):
                    return not self._patterns[index].takes_back
        marked = f"/{path}/" if is_directory else f"/{path}"
        # A single pattern of the user's switches the whole default list off.
        return bool(_ALWAYS.search(marked) or (not self._patterns and _BY_DEFAULT.search(marked)))

    def _find_ending_in(self, name: str) -> list[int]:
        return [index for index, fits in enumerate(self._endings) if fits(name)]


def _fits(pattern: Pattern, path: str, is_directory: bool) -> bool:
    if not path.startswith(pattern.directory):
        return False
    names = path[len(pattern.directory) :].split("/")
    if not (length := _fitting_length(pattern.parts, names)):
        return False
    return is_directory or length < len(names) or not pattern.directories_only


def _reaches(pattern: Pattern, directory: str) -> bool:
    if not directory.startswith(pattern.directory):
        return pattern.directory.startswith(directory)
    if len(pattern.parts) == 1:
        return True
    names = directory[len(pattern.directory) :].split("/")[:-1]
    for part, name in zip(filter(None, pattern.parts), names, strict=False):
        if part == "**":
            break
        if not globs.matches(part, name):
            return False
    return True


def _fitting_length(parts: tuple[str, ...], names: list[str]) -> int | None:
    """How many of the first names the pattern covers."""
    if len(parts) == 1:
        return _first_match(parts[0], names, 0)
    length: int | None = 0
    may_skip = False
    for part in parts:
        if part not in ("", "**"):
            if length is None or "**" in part:
                return None
            length = _first_match(part, names if may_skip else names[: length + 1], length)
        may_skip = part == "**"
    return length


def _first_match(part: str, names: list[str], start: int) -> int | None:
    for index in range(start, len(names)):
        if globs.matches(part, names[index]):
            return index + 1
    return None
