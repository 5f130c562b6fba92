import pytest

from prunelint.edits.apply import apply
from prunelint.edits.carry import carried
from prunelint.edits.records import Append, Set
from prunelint.manifests.place import Place


def at(*keys):
    return Place("app.yaml", "", 0, keys)


def claim(name, guard=False, size=1):
    annotations = "  annotations:\n    prune: disabled\n" * guard
    return f"kind: Claim\nmetadata:\n  name: {name}\n{annotations}spec:\n  size: {size}\n"


def patches(*names, prune="false"):
    item = "- target: {{name: {}}}\n  patch: |\n    prune: {}\n"
    return "patches:\n" + "".join(item.format(n, prune if n == "a" else "false") for n in names)


GUARD = Set(at("metadata", "annotations", "prune"), "disabled")
IN_A_PATCH = Set(at("patches", 0, "patch", "prune"), True)
A, B, GUARDED = claim("a"), claim("b"), claim("a", guard=True)
CASES = {
    "untouched": (GUARD, A, A, GUARDED),
    "edited beside": (GUARD, A, claim("a", size=2), claim("a", True, 2)),
    "renamed": (GUARD, A, B, None),
    "deleted beside a similar one": (GUARD, f"{A}---\n{B}", B, None),
    "reordered": (GUARD, f"{A}---\n{B}", f"{B}---\n{A}", f"{B}---\n{GUARDED}"),
    "other line ends": (GUARD, A, A.replace("\n", "\r\n"), GUARDED.replace("\n", "\r\n")),
    "last line removed": (
        Append(at("patches"), "p.yaml"),
        "resources:\n- a\n- b\n",
        "resources:\n- a\n",
        "resources:\n- a\npatches:\n- p.yaml\n",
    ),
    "patch shifted": (IN_A_PATCH, patches("a"), patches("b", "a"), patches("b", "a", prune="true")),
    "patch removed": (IN_A_PATCH, patches("a", "b"), patches("b"), None),
}


@pytest.mark.parametrize("name", CASES)
def test_an_edit_is_carried_to_what_it_edited_and_to_nothing_else(name):
    edit, old, new, result = CASES[name]
    moved = carried(edit, old.encode(), new.encode())
    assert (moved and apply(new.encode(), moved).decode()) == result
