import pytest

from fleet import Fleet
from prunelint.edits.patch import patch

LONG = "".join(f"key{number}: {number * 7919}\n" for number in range(80))
FILES = {
    "plain.yaml": (LONG.encode(), LONG.replace("key3:", "-- a:").replace("key70", "z").encode()),
    "crlf.yaml": (b"a: 1\r\nb: 2\r\n", b"a: 1\r\nb: 3\r\nc: 4\r\n"),
    "unended.yaml": (b"a: 1", b"a: 1\nb: 2"),
    "marked.yaml": ("a: 1\n".encode("utf-8-sig"), "a: é\n".encode("utf-8-sig")),
    "wide.yaml": (LONG.encode("utf-16"), f"{LONG}a: 1\n".encode("utf-16")),
    "escape.yaml": (b"\x1b[2J\n", b"\xff\n"),
    'a b/"é\t\\\n.yaml': (b"a: 1\n", b"a: 2\n"),
    "new/with space.yaml": (None, b"a: 1\n"),
    "new/empty one": (None, b""),
    "new/wide.yaml": (None, "a: 1\n".encode("utf-16")),
    "gone.yaml": (b"a: 1\n", None),
    "gone-empty": (b"", None),
    "gone-wide.yaml": ("a: 1\n".encode("utf-16"), None),
    "emptied.yaml": (b"a: 1\n", b""),
}


@pytest.mark.parametrize("algorithm", ["sha1", "sha256"])
def test_git_applies_the_patch_and_reverses_it(tmp_path, algorithm):
    before, after = ({path: pair[side] for path, pair in FILES.items()} for side in (0, 1))
    clone = Fleet(tmp_path)
    clone.git("init", "--quiet", f"--object-format={algorithm}")
    for path, content in before.items():
        if content is not None:
            (tmp_path / path).parent.mkdir(exist_ok=True)
            (tmp_path / path).write_bytes(content)
    text = patch(before, after, algorithm)
    (tmp_path / "change.patch").write_bytes(text.encode())

    def on_disk():
        return {p: (tmp_path / p).read_bytes() if (tmp_path / p).exists() else None for p in FILES}

    clone.git("apply", "change.patch")
    assert on_disk() == after
    clone.git("apply", "--reverse", "change.patch")
    assert on_disk() == before
    assert "\x1b" not in text


def test_a_patch_shows_only_what_changes():
    text = patch({"a": b"x\n", "b": b"x\n"}, {"a": b"y\n", "b": b"x\n"})
    assert text == "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-x\n+y\n"
