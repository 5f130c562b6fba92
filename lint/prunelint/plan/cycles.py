"""Kustomizations that wait for themselves."""

from __future__ import annotations

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from prunelint.flux.objects import Key
from prunelint.flux.state import State


def cycles(state: State) -> Iterator[list[Key]]:
    """In each, every Kustomization depends on the next, and the last is the first again."""
    graph = {
        key: needs for key in sorted(state.owners) if (needs := state.owners[key].spec.depends_on)
    }
    while graph:
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as error:
            cycle = list(reversed(error.args[1]))
        yield cycle
        for key in cycle[1:]:
            del graph[key]
