"""Applies patches to objects that are in no file."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from prunelint.files import Tree
from prunelint.kustomize.accumulator import Accumulator
from prunelint.kustomize.failures import Stop
from prunelint.kustomize.patches import Patch, apply
from prunelint.kustomize.resource import Resource


def patched(tree: Tree, resource: Resource, patches: Iterable[Patch]) -> Resource | None:
    """One object of a build after the patches, or None if one deletes it.

    A patch that fails is skipped: it may be meant for another object of that build.
    """
    accumulator = Accumulator(tree)
    accumulator.add([resource], None)
    for patch in patches:
        with suppress(Stop):
            apply(accumulator, "", patch)
    return next(iter(accumulator.slots.values()), None)
