"""Measures YAML data as if every alias in it were expanded."""

from __future__ import annotations

from typing import Any, NamedTuple

from prunelint import limits

_CHARACTERS_PER_NODE = limits.FILE_BYTES // limits.YAML_NODES


class Size(NamedTuple):
    """The number of nodes in a YAML value, and how deeply they nest."""

    nodes: int
    """A long string counts as several nodes."""
    depth: int
    """The levels of mappings and lists: 0 for a scalar."""


def measure(value: Any) -> Size:
    nodes = depth = 0
    level = [value]
    while level:
        nodes += len(level)
        below: list[Any] = []
        has_collection = False
        for node in level:
            if isinstance(node, str):
                nodes += len(node) // _CHARACTERS_PER_NODE
            elif isinstance(node, dict | list):
                has_collection = True
                below += node
                if isinstance(node, dict):
                    below += node.values()
        level = below
        depth += has_collection
    return Size(nodes, depth)
