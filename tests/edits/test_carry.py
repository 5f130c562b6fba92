import pytest

from prunelint.edits.carry import Clash, carry

GUARD = "  annotations:\n    prune: disabled\n"


def claim(name, extra="", size=1):
    return f"kind: Claim\nmetadata:\n  name: {name}\n{extra}spec:\n  size: {size}\n  class: a\n"


def file(*documents):
    return "---\n".join(documents)


def carried(*sides, encoding="utf-8"):
    content = carry(*(side and side.encode(encoding) for side in sides))
    return content and content.decode(encoding)


A, B, GUARDED = claim("a"), claim("b"), claim("a", GUARD)
CASES = {
    "untouched by the change": (A, GUARDED, A, GUARDED),
    "untouched by the preparation": (A, A, B, B),
    "deleted file": (A, GUARDED, None, None),
    "new file": (None, A, None, A),
    "rename on the line above": (A, GUARDED, B, claim("b", GUARD)),
    "same edit in both": (A, GUARDED, claim("a", GUARD, 2), claim("a", GUARD, 2)),
    "values on neighbouring lines": (
        "a: 1\nb: 1\n",
        "a: 2\nb: 1\n",
        "a: 1\nb: 2\n",
        "a: 2\nb: 2\n",
    ),
    "deleted document beside a similar one": (file(A, B), file(GUARDED, B), B, B),
    "reordered documents": (file(A, B), file(GUARDED, B), file(B, A), file(B, GUARDED)),
    "new first line": (A, GUARDED, f"---\n{A}", f"---\n{GUARDED}"),
    "no final newline": ("a: 1\nb: 1", "a: 1\nb: 1\nc: 1", "a: 2\nb: 1", "a: 2\nb: 1\nc: 1"),
    "other line ends": (A, GUARDED, A.replace("\n", "\r\n"), GUARDED.replace("\n", "\r\n")),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", CASES)
def test_a_change_is_carried_over_a_preparation(name, encoding):
    *sides, result = CASES[name]
    assert carried(*sides, encoding=encoding) == result


@pytest.mark.parametrize(
    ("base", "prepared", "head", "reason"),
    [
        (A, claim("a", size=2), claim("a", size=3), "same lines"),
        (A, GUARDED, claim("a", "  labels: {}\n"), "same lines"),
        ("a:\n  b: 1\nz: 1\n", "a:\n  b: 1\n  c: 1\nz: 1\n", "z: 1\n", "same lines"),
        (A, GUARDED, A.replace("  name", "  annotations: {}\n  name"), "repeated"),
        (file(A, B), file(GUARDED, B), claim("c"), "which document"),
        (None, A, B, "both add"),
        (A, None, B, "deleted file"),
    ],
)
def test_a_clash_is_reported(base, prepared, head, reason):
    with pytest.raises(Clash, match=reason):
        carried(base, prepared, head)
