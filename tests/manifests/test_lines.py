import pytest

from prunelint.manifests.lines import Line, locate
from prunelint.manifests.place import Place

FILE = """\
# comment
---
---
first: "a\u2028b"
defaults: &defaults
  prune: false
spec:
  <<: [*defaults]
  same: *defaults
  items:
    - one
    - *defaults
---
null
---
patches:
  - patch: |-

      spec:
        patches:
          - patch: |
              - op: add
              - op: remove
  - patch: "spec:\\n  prune: false"
  - patch: |
      a: 1
      ---
      b: 2
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize(
    ("document", "keys", "number"),
    [
        (0, (), 4),
        (0, ("missing",), 4),
        (0, ("spec", "missing", 1), 7),
        (0, ("spec", "prune"), 6),
        (0, ("spec", "same"), 9),
        (0, ("spec", "same", "prune"), 6),
        (0, ("spec", "items", 1), 12),
        (0, ("spec", "items", 2), 10),
        (1, ("patches", 0, "patch"), 17),
        (1, ("patches", 0, "patch", "spec", "patches"), 20),
        (1, ("patches", 0, "patch", "spec", "patches", 0, "patch", 1), 23),
        (1, ("patches", 1, "patch", "spec", "prune"), 24),
        (1, ("patches", 2, "patch", 1, "b"), 28),
        (2, (), 1),
    ],
)
def test_keys_lead_to_their_line(document, keys, number, encoding, newline):
    content = FILE.replace("\n", newline).encode(encoding)

    line = locate(content, Place("a.yaml", "", document, keys))

    assert line == Line(number, FILE.split("\n")[number - 1])


def test_utf_16_has_lines_too():
    content = "a: \u00e4\r\nb:\r\n  c: 1\r\n".encode("utf-16")

    assert locate(content, Place("a.yaml", "", 0, ("b", "c"))) == Line(3, "  c: 1")


@pytest.mark.parametrize(
    ("content", "expected"),
    [(b"a\n\xff[\nc\n", Line(2, "\ufffd[")), (b"a: [\n", Line(1, "a: [")), (b"", Line(1, ""))],
)
def test_a_given_line_is_shown_whatever_the_file_holds(content, expected):
    assert locate(content, Place("a.yaml", "", line=2)) == expected


def test_a_merge_key_that_leads_to_itself_ends():
    assert locate(b"a: 1\nb: &b {<<: *b}", Place("a.yaml", "", 0, ("b", "c"))).number == 2
