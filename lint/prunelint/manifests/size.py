"""How large data is once everything that it shares has been written out."""

from __future__ import annotations

from typing import Any, NamedTuple

from prunelint import limits

_CHARACTERS_PER_NODE = limits.FILE_BYTES // limits.YAML_NODES


class Size(NamedTuple):
    nodes: int
    """Long text counts as several."""
    depth: int
    """A scalar has none."""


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
