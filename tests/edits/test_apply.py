import pytest

from prunelint.edits.apply import apply
from prunelint.edits.records import Append, Refused, Remove, RemoveDocument, RemoveItem, Set
from prunelint.manifests.place import Place


def at(*keys, document=0):
    return Place("app.yaml", "", document, keys)


GUARD = Set(at("metadata", "annotations", "fluxcd.io/prune"), "disabled")
PATCH = Append(at("spec", "patches"), {"patch": "a: 1\nb: 2", "target": {"name": "${APP}"}})
PATCH_LINES = "    - patch: |-\n        a: 1\n        b: 2\n      target:\n        name: ${APP}\n"

EDITS = {
    "scalar": ("a:   false  # why\n", Set(at("a"), True), "a:   true  # why\n"),
    "quotes": ("a: 'x'\n", Set(at("a"), "it's"), "a: 'it''s'\n"),
    "word that old readers take for a boolean": ("a: x\n", Set(at("a"), "no"), 'a: "no"\n'),
    "old spelling": ("a: False\n", Set(at("a"), True), "a: true\n"),
    "missing parent": (
        "metadata:\n    name: a\n\n# next\nspec: {}\n",
        GUARD,
        "metadata:\n    name: a\n    annotations:\n        fluxcd.io/prune: disabled\n\n# next\n"
        "spec: {}\n",
    ),
    "empty parent": (
        "metadata:\n  annotations: {}\n",
        GUARD,
        "metadata:\n  annotations: {fluxcd.io/prune: disabled}\n",
    ),
    "null parent": (
        "metadata:\n  annotations: ~ # none\n",
        GUARD,
        "metadata:\n  annotations: # none\n    fluxcd.io/prune: disabled\n",
    ),
    "below what is commented out": (
        "a:\n  b: 1\n  # c: 2\n",
        Set(at("d"), 3),
        "a:\n  b: 1\n  # c: 2\nd: 3\n",
    ),
    "new list": ("spec:\n  a: 1\n", PATCH, f"spec:\n  a: 1\n  patches:\n{PATCH_LINES}"),
    "empty list": ("spec:\n  patches: []\n", PATCH, f"spec:\n  patches:\n{PATCH_LINES}"),
    "list that is not indented": ("a:\n- x\n", Append(at("b"), "z"), "a:\n- x\nb:\n- z\n"),
    "flow over several lines": (
        "a: [\n  x, # first\n]\n",
        Append(at("a"), "z"),
        "a: [\n  x, # first\n  z,\n]\n",
    ),
    "json": (
        '{\n\t"a": 1\n}',
        Set(at("b", "c"), "d"),
        '{\n\t"a": 1,\n\t"b": {\n\t\t"c": "d"\n\t}\n}',
    ),
    "later document": (
        "---\n# none\n---\na: 1\n---\na: 1\n",
        Set(at("a", document=1), 2),
        "---\n# none\n---\na: 1\n---\na: 2\n",
    ),
    "block scalar that ends the file": ("a: |\n  x", Set(at("b"), 1), "b: 1\na: |\n  x"),
    "block scalar that keeps blank lines": (
        "a: |+\n x\n\n",
        Set(at("b"), 1),
        "a: |+\n x\n\nb: 1\n",
    ),
    "anchor without an alias": ("a: &x 1\n", Set(at("a"), 2), "a: &x 2\n"),
    "alias": ("a: &x 1\nb: *x\n", Set(at("b"), 2), "a: &x 1\nb: 2\n"),
    "alias as a key": ("a: &x k\n*x :\n  b: 1\n", Set(at("k", "b"), 2), "a: &x k\n*x :\n  b: 2\n"),
    "merged key": (
        "a: &x {k: 1}\nb:\n  <<: *x\n",
        Set(at("b", "k"), 2),
        "a: &x {k: 1}\nb:\n  <<: *x\n  k: 2\n",
    ),
    "inline patch": (
        "patch: |- # why\n  spec:\n\n    a: 1 # one\nz: 1\n",
        Set(at("patch", "spec", "b"), True),
        "patch: |- # why\n  spec:\n\n    a: 1 # one\n    b: true\nz: 1\n",
    ),
    "string of several documents": (
        "s: |\n  a: 1\n  ---\n  a: {}\n",
        Set(at("s", 1, "a", "b"), 2),
        "s: |\n  a: 1\n  ---\n  a: {b: 2}\n",
    ),
    "json in quotes": (
        """patch: '[{"op": "add"}]'\n""",
        Append(at("patch"), {"op": "test"}),
        """patch: '[{"op": "add"}, {"op": "test"}]'\n""",
    ),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
@pytest.mark.parametrize("name", EDITS)
def test_an_edit(name, line_break, encoding):
    before, edit, after = EDITS[name]
    before, after = (text.replace("\n", line_break).encode(encoding) for text in (before, after))
    if encoding == "utf-16" and edit.place.document:
        with pytest.raises(Refused, match="no such document"):  # Flux reads only the first
            apply(before, edit)
        return
    assert apply(before, edit) == after


@pytest.mark.parametrize("name", ["missing parent", "empty parent", "new list", "json"])
def test_a_plain_removal_takes_the_parents_that_were_made(name):
    before, edit, after = EDITS[name]
    removal = Remove(edit.place) if isinstance(edit, Set) else RemoveItem(*edit)
    assert apply(after.encode(), removal) == before.encode()
    assert apply(before.encode(), removal) == before.encode()


def test_a_list_grows_after_a_block_scalar_that_ends_the_file():
    assert apply(b"a:\n- |\n  x", Append(at("a"), "z")) == b"a:\n- |-\n  x\n- z"


@pytest.mark.parametrize(
    ("content", "edit", "reason"),
    [
        ("a: &x 1\nb: *x\n", Set(at("a"), 2), "anchor &x"),
        ("a: &x {k: 1}\nb: *x\n", Set(at("a", "j"), 2), "anchor &x"),
        ("a: {k: &x 1}\nb: *x\n", Remove(at("a")), "anchor &x"),
        ("a: &x {k: 1}\nb: *x\n", Set(at("b", "k"), 2), r"alias \*x"),
        ("a: &x [1]\nb: *x\n", Append(at("b"), 2), r"alias \*x"),
        ("a: &x {k: 1}\nb: {<<: *x}\n", Remove(at("b", "k")), "merge key"),
        ("a: &x {k: {j: 1}}\nb: {<<: *x}\n", Set(at("b", "k", "i"), 1), "merge key"),
        ("a: 1\n---\nsops: {mac: x}\n", Set(at("a"), 2), "SOPS"),
        ("a: ENC[AES256_GCM,data:x]\n", Set(at("b"), 2), "SOPS"),
        ("a: [\n", Set(at("a"), 2), "cannot be read"),
        ("a: 1\n", Set(at("a", "b"), 2), "not a mapping"),
        ("a: text\n", Set(at("a", "b"), 2), "not a mapping"),
        ("a: 1\n", Append(at("a"), 2), "not a list"),
        ("a: []\n", Set(at("a", 0), 2), "no item 0"),
        ("a: 1\n", Remove(at("a")), "allows no edit"),
        ("p: >\n  a: 1\n", Set(at("p", "b"), 2), "folded"),
        ("a: 1\n", Set(at("a")._replace(pin="refs/tags/v1"), 2), "refs/tags/v1"),
    ],
)
def test_an_edit_that_is_not_safe_is_refused(content, edit, reason):
    with pytest.raises(Refused, match=reason):
        apply(content.encode(), edit)


@pytest.mark.parametrize(
    ("index", "left"),
    [(0, "b: 1 # two\n---\nc: 1\n"), (1, "a: 1\n---\nc: 1\n"), (2, "a: 1\n---\nb: 1 # two\n")],
)
def test_a_document_goes_with_one_separator(index, left):
    content = b"a: 1\n---\nb: 1 # two\n---\nc: 1\n"
    assert apply(content, RemoveDocument(at(document=index))) == left.encode()
