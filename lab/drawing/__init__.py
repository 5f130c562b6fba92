"""Draws scenarios at random: a base from `bases`, then one to three of `changes`.

The recordings of a seed name their scenarios by seed and number. An edit that changes what those
give makes them useless, so add a new kind of change for new seeds only.
"""

import copy
import json
from random import Random
from typing import Any

from lab.drawing.bases import draw_base
from lab.drawing.changes import draw_changes

_STARTERS_OWN = ("apps", "clusters/prod/db.yaml", "clusters/prod/web.yaml")


def draw_one(seed: int, number: int) -> dict[str, Any]:
    """A scenario without expected answers. Its `message` names its kinds of change."""
    random = Random(f"{seed}/{number}")
    layout = draw_base(random)
    before = after = layout.files()
    while after == before:
        changed = copy.deepcopy(layout)
        kinds, after = draw_changes(changed, random), changed.files()
    edited = (path for path in before | after if before.get(path) != after.get(path))
    scenario = {
        "name": f"seed-{seed}-{number:03}",
        "message": ", ".join(kinds),
        "before": dict.fromkeys(_STARTERS_OWN) | before,
        "after": {path: after.get(path) for path in edited},
    }
    return dict(json.loads(json.dumps(scenario)))  # shared values would become YAML aliases
