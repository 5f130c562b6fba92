"""Finds the directories that may be undeclared roots: those that nothing is seen to apply."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from posixpath import dirname

from prunelint.files import ancestors, clean, is_hidden, is_under
from prunelint.flux.roots.references import FileReferences, RawKustomization
from prunelint.manifests.identity import has_variable
from prunelint.model.objects import Key
from prunelint.model.root import BOOTSTRAP_KUSTOMIZATION

Candidates = dict[str, list[RawKustomization]]
"""Directories that nothing applies, each with the Flux Kustomizations that it holds."""


def find_candidates(
    references: FileReferences, folders: Collection[str], taken: Collection[str]
) -> Candidates:
    """The candidates under `folders`, and outside the directories that are `taken`."""
    files: dict[str, list[str]] = {}
    for raw in references.kustomizations:
        if raw.source.id.name:
            files.setdefault(dirname(raw.place.path), []).append(raw.place.path)
    builders, found = _Builders(references), Candidates()
    for directory in sorted(files.keys() | references.listings.directories):
        if is_hidden(directory) or not any(is_under(directory, each) for each in folders):
            continue
        parts = [directory] if directory in references.listings.directories else files[directory]
        if any(is_under(directory, each) for each in taken) or all(
            map(references.listings.users_of, parts)
        ):
            continue
        held = references.held_by(directory)
        if held and not builders.another_builds(directory, {raw.key for raw in held}):
            above = filter(references.has_flux_components, ancestors(directory))
            found.setdefault(next(above, directory), []).extend(held)
    return found


class _Builders:
    """The Flux Kustomizations other than `flux-system/flux-system`, by what they may build."""

    def __init__(self, references: FileReferences) -> None:
        self._references = references

    def another_builds(self, directory: str, held: set[Key]) -> bool:
        """Whether a Kustomization that the directory does not hold builds it, or one above it."""
        return any(
            each.key not in held
            if above == directory
            else not self._references.is_switched_off(each)
            for above in ancestors(directory)
            for each in self._by_path.get(above, ())
        ) or any(each.key not in held and each.covers(directory) for each in self._with_variables)

    @cached_property
    def _all(self) -> list[RawKustomization]:
        local = self._references.local_kustomizations
        return [each for each in local if each.key != BOOTSTRAP_KUSTOMIZATION]

    @cached_property
    def _with_variables(self) -> list[RawKustomization]:
        return [each for each in self._all if has_variable(each.path)]

    @cached_property
    def _by_path(self) -> dict[str, list[RawKustomization]]:
        by_path: dict[str, list[RawKustomization]] = {}
        for each in self._all:
            is_git = each.source.id.kind in ("GitRepository", "")
            for folder in [""] if is_git else ancestors(dirname(each.place.path)):
                if each.path or each.source.id.name:
                    by_path.setdefault(clean(f"{folder}/{each.path}"), []).append(each)
        return by_path
