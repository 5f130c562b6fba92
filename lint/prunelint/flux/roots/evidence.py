"""Weighs the evidence that a directory which no manifest declares is a cluster's root."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from enum import Enum, auto
from posixpath import basename, dirname

from prunelint.files import ancestors, is_under
from prunelint.flux.roots.candidates import Candidates
from prunelint.flux.roots.references import FileReferences, RawKustomization

_CLUSTER_FOLDERS = frozenset({"clusters", "cluster", "envs", "environments", "sites"})
_ROOT_WORDS = frozenset(
    {
        *(*_CLUSTER_FOLDERS, "bootstrap", "flux", "fluxcd", "gitops", "root", "sync"),
        *("dev", "staging", "prod", "production"),
    }
)
_APPLICATION_FOLDERS = frozenset({"addons", "applications", "apps", "components", "services"})
_SAMPLE_FOLDERS = frozenset(
    {
        *("archive", "docs", "example", "examples", "fixtures", "samples"),
        *("template", "templates", "testdata", "tests"),
    }
)


class Evidence(Enum):
    """A sign that a directory is a cluster's root, or that it is not."""

    CONVENTIONAL = auto()
    """It is in a `clusters` folder, or has the `flux-system` folder of `flux bootstrap`."""
    BESIDE_A_DECLARED_ROOT = auto()
    NAMED_LIKE_A_ROOT = auto()
    NEAR_THE_TOP = auto()
    DEFINES_ITS_SOURCE = auto()
    """It holds the source by which its Kustomizations read this repository."""
    SYNCS_ITSELF = auto()
    """It holds a Kustomization whose path it is, though its build leaves that out."""
    LEADS_OUTSIDE = auto()
    """It builds directories outside itself. An application's Kustomization seldom does."""
    LEADS_TO_MOST = auto()
    """It leads to most of the directories that hold Kubernetes objects."""
    HAS_A_TWIN = auto()
    """Another candidate has a Kustomization of the same name, so they cannot be in one cluster."""
    ONE_OF_MANY = auto()
    """It has no twin, and does not lead to most of its neighbours: they are parts of one whole."""
    IN_AN_APPLICATION = auto()
    """It is inside one application's folder, such as `apps/web/prod`."""
    SAMPLE = auto()
    """It is in a folder of examples, templates or tests."""
    ROOTS_ARE_DECLARED = auto()
    """The repository declares other roots, and so would probably have declared this one."""


_WEIGHTS = {
    **dict.fromkeys(Evidence, 1),
    Evidence.CONVENTIONAL: 2,
    Evidence.BESIDE_A_DECLARED_ROOT: 3,
    Evidence.ONE_OF_MANY: -1,
    Evidence.IN_AN_APPLICATION: -2,
    Evidence.SAMPLE: -2,
    Evidence.ROOTS_ARE_DECLARED: -3,
}
_ENOUGH = 2


def likely_roots(
    references: FileReferences, candidates: Candidates, declared: Collection[str]
) -> Iterator[str]:
    """The candidates with enough evidence, parents first. `declared` has the declared roots."""
    candidates = _gathered(references, candidates)
    names = Counter(key for held in candidates.values() for key in {each.key for each in held})
    for directory, held in sorted(candidates.items()):
        found = set(_from_its_place(references, directory, declared))
        if any(names[each.key] > 1 for each in held):
            found.add(Evidence.HAS_A_TWIN)
        elif Evidence.CONVENTIONAL not in found and _is_one_of_many(references, directory):
            found.add(Evidence.ONE_OF_MANY)
        weight = sum(_WEIGHTS[each] for each in found)
        # This evidence is dearer, and only ever counts in favour.
        more = _from_its_contents(references, directory, held)
        while weight < _ENOUGH and (evidence := next(more, None)):
            weight += _WEIGHTS[evidence]
        if weight >= _ENOUGH:
            yield directory


def _gathered(references: FileReferences, candidates: Candidates) -> Candidates:
    """The candidates, with the subfolders of one `clusters/NAME` taken together as Flux scans them.

    Subfolders that use the same names stay apart: they are the clusters of a group.
    """
    groups: dict[str, list[str]] = {}
    for directory in candidates:
        above = (
            each for each in ancestors(directory) if basename(dirname(each)) in _CLUSTER_FOLDERS
        )
        groups.setdefault(next(above, directory), []).append(directory)
    gathered: Candidates = {}
    for top, members in groups.items():
        keys = [key for each in members for key in {raw.key for raw in candidates[each]}]
        is_one = len(members) > 1 and len(keys) == len(set(keys)) and top not in candidates
        is_scanned = top not in references.listings.directories
        if is_one and is_scanned and not any(map(references.is_bootstrapped, members)):
            gathered[top] = [raw for each in members for raw in candidates[each]]
        else:
            gathered.update({each: candidates[each] for each in members})
    return gathered


def _from_its_place(
    references: FileReferences, directory: str, declared: Collection[str]
) -> Iterator[Evidence]:
    names = directory.lower().split("/")
    is_in_a_group = "clusters" in names[-3:]  # as in clusters/eu/prod
    if (
        is_in_a_group
        or _CLUSTER_FOLDERS.intersection(names[-2:])
        or references.is_bootstrapped(directory)
    ):
        yield Evidence.CONVENTIONAL
    elif _ROOT_WORDS.intersection(re.split(r"[-_./]", "/".join(names[-2:]))):
        yield Evidence.NAMED_LIKE_A_ROOT
    if len(names) == 1:
        yield Evidence.NEAR_THE_TOP
    if _APPLICATION_FOLDERS.intersection(names[:-2]) and not references.is_bootstrapped(directory):
        yield Evidence.IN_AN_APPLICATION
    if _SAMPLE_FOLDERS.intersection(names):
        yield Evidence.SAMPLE
    if declared:
        yield Evidence.ROOTS_ARE_DECLARED
    if dirname(directory) in map(dirname, declared):
        yield Evidence.BESIDE_A_DECLARED_ROOT


def _is_one_of_many(references: FileReferences, directory: str) -> bool:
    neighbours = references.subfolders_with_manifests.get(dirname(directory), set()) - {directory}
    if not directory or len(neighbours) < 2:
        return False
    reached = {each for path in references.reach(directory) for each in ancestors(path)}
    return 2 * len(neighbours & reached) < len(neighbours)


def _from_its_contents(
    references: FileReferences, directory: str, held: Sequence[RawKustomization]
) -> Iterator[Evidence]:
    local = [raw for raw in held if references.directory_of(raw) is not None]
    if any(not is_under(references.directory_of(raw) or "", directory) for raw in local):
        yield Evidence.LEADS_OUTSIDE
    if any(references.directory_of(raw) == directory for raw in local):
        yield Evidence.SYNCS_ITSELF
    sources = (references.source_of(raw)[1] for raw in local)
    if any(place and is_under(place.path, directory) for place in sources):
        yield Evidence.DEFINES_ITS_SOURCE
    reached, everything = references.reach(directory), references.manifest_directories
    if 2 * len(reached & everything) > len(everything):
        yield Evidence.LEADS_TO_MOST
