"""Reading the configuration file."""

import re
import subprocess
import sys
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzz.configuration import EXAMPLE, PIECES, RULES, OneFile, check, load
from prunelint.config.load import FILE_NAMES, load_settings
from prunelint.config.settings import Allowance, ClusterSettings, Settings
from prunelint.errors import InputError
from prunelint.files import SYMLINK, Memory, Snapshot

PROD = ClusterSettings(
    path="clusters/prod",
    flux_version="v2.8.8",
    context="prod",
    sources={"OCIRepository/flux-system/flux-system": "kubernetes"},
    variables={"SITE": "eu", "REPLICAS": "010", "EMPTY": "", "DEBUG": "no"},
    prune=True,
)
EXPECTED = Settings(
    file=".prunelint",
    fail_on="error",
    defaults=ClusterSettings(kubernetes_version="1.30"),
    clusters=(PROD, PROD._replace(path="clusters/edge-*", prune=False)),
    rules={"orphan-requested": "off"},
    allow=(
        Allowance("prune-disabled", "Handed över", "Service/web/*", None, date(2027, 3, 1), 14),
        Allowance("not-analysed", "A remote base", None, ".", date(2027, 3, 2), 15),
    ),
)


def error_of(content):
    with pytest.raises(InputError) as error:
        load(content if isinstance(content, bytes) else content.encode())
    return str(error.value)


@pytest.mark.parametrize(
    "content",
    [
        EXAMPLE.encode(),
        EXAMPLE.rstrip().encode(),
        EXAMPLE.replace("\n", "\r\n").encode("utf-8-sig"),
        EXAMPLE.replace("\n", "\r\n").encode("utf-16"),
        f"\ufeff{EXAMPLE}".encode("utf-16-be"),
        f"{EXAMPLE}---\n# nothing more\n".encode(),
        EXAMPLE.replace(": off", ": false").encode(),
    ],
    ids=["plain", "no-newline", "bom-crlf", "utf-16", "big-endian", "empty-document", "rewritten"],
)
def test_every_way_to_save_the_file_gives_the_same_settings(content):
    assert load(content)[0] == EXPECTED


@pytest.mark.parametrize("text", ["", "# later\n", "---\n", "{}", "allow:\nrules:\nclusters:\n"])
def test_an_empty_file_gives_the_defaults(text):
    assert load(text.encode())[0] == Settings(file=".prunelint")


@pytest.mark.parametrize("name", FILE_NAMES)
def test_each_file_name_is_read(name):
    assert load(b"fail-on: never", [name])[0] == Settings(file=name, fail_on="never")


def test_two_files_are_an_error():
    with pytest.raises(InputError, match=r"\.prunelint and \.prunelint\.yml"):
        load(b"", [".prunelint", ".prunelint.yml"])


def test_a_folder_of_that_name_is_no_configuration():
    assert load(b"broken: [", [".prunelint/notes"])[0] == Settings()


def test_a_symlink_is_not_passed_over_in_silence():
    tree = Snapshot(OneFile(b""), Memory()).changed({".prunelint": SYMLINK})
    with pytest.raises(InputError, match="not a regular file"):
        load_settings(tree, RULES)


def test_with_no_file_the_parser_is_not_imported():
    program = (
        "import sys; from prunelint import files; from prunelint.config import load;"
        "load.load_settings(files.Snapshot(None, files.Memory()), ());"
        "sys.exit('ruamel.yaml' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        ("fail-on: error\nalow: []", 2, "Did you mean `allow`?"),
        ("fail_on: error", 1, "Did you mean `fail-on`?"),
        ("zzz: 1", 1, "Use one of: allow, audit-fail-on,"),
        ("fail-on: warnings", 1, "Did you mean `warning`?"),
        ("rules:\n  prune-disable: off", 2, "Did you mean `prune-disabled`?"),
        ("rules:\n  prune-disabled:\n    Error", 3, "Did you mean `error`?"),
        ("rules: [prune-disabled]", 1, "`rules` must be a mapping"),
        ("clusters:\n- path: a\n  flux: 2.8.8", 3, "Did you mean `flux-version`?"),
        ("clusters:\n- context: prod", 2, "has no `path`"),
        ("clusters:\n- path:", 2, "`path` is empty"),
        ("clusters:\n- clusters/prod", 2, "an entry of `clusters` must be a mapping"),
        ("clusters: {path: a}", 1, "must be a list"),
        ("clusters:\n- path: ../other", 2, "outside the repository"),
        ("flux-version: 2", 1, "not a version"),
        ("prune: maybe", 1, "true or false"),
        ("sources: {flux-system: .}", 1, "KIND/NAMESPACE/NAME"),
        ("sources: {OciRepository/a/b: .}", 1, "Did you mean `OCIRepository`?"),
        ("variables: {my-site: eu}", 1, "not a name that Flux takes"),
        ("variables: {SITES: [eu]}", 1, "`SITES` must be a single value"),
        ("allow:\n- rule: prune-disabled", 2, "has no `reason`"),
        ("allow:\n- {rule: prune-disabled, reason: ' '}", 2, "`reason` is empty"),
        ("allow:\n- {rule: not-analyzed, reason: x}", 2, "Did you mean `not-analysed`?"),
        ("allow:\n- {rule: not-analysed, reason: x, object: }", 2, "`object` is empty"),
        ("allow:\n- {rule: not-analysed, reason: x, expires: 2027-02-30}", 2, "YYYY-MM-DD"),
        ("allow:\n- rule: not-analysed\n  object: */web/*", 3, "quote any value"),
        ("allow: []\nallow: []", 2, "is on line 1 too"),
        ("allow: []\n---\nrules: {}", 3, "second YAML document"),
        ("- allow", 1, "the configuration must be a mapping"),
        ("rules:\n\tprune-disabled: off", 2, "not valid YAML"),
        ("context: a\nprune: \0", 2, "not valid YAML"),
        ("context: !!python/object/apply:os.getcwd []", 1, "has a YAML tag"),
        (b"context: a\n# caf\xe9", 2, "Save it as UTF-8"),
    ],
)
def test_an_error_names_the_line_and_the_way_out(text, line, says):
    message = error_of(text)
    assert message.startswith(f".prunelint:{line}: ")
    assert says in message


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("#" * 300_000, "limit of 256 KiB"),
        ("allow: " + "[" * 100_000, "limit of 32"),
        ("context: " + "x" * 5000, "limit of 4096 characters"),
        ("variables: &loop {<<: *loop}", "into itself"),
        ("allow: &loop [*loop]", "must be a mapping"),
        (
            "variables:\n  <<:\n  - &v0 {A: a}\n"
            + "".join(f"  - &v{n + 1} {{<<: [*v{n}, *v{n}, *v{n}]}}\n" for n in range(25)),
            "limit of 100000 values",
        ),
    ],
    ids=["size", "nesting", "value", "merge-cycle", "alias-cycle", "expansion"],
)
def test_a_hostile_file_meets_a_limit(text, says):
    assert says in error_of(text)


@settings(max_examples=200)
@given(
    st.lists(
        st.tuples(
            st.sampled_from([found.start() for found in re.finditer(r"\b|^", EXAMPLE, re.M)]),
            st.integers(0, 8),
            st.sampled_from(PIECES) | st.text(max_size=3),
        ),
        max_size=3,
    )
)
def test_any_edit_gives_settings_or_an_error_with_a_line(edits):
    text = EXAMPLE
    for start, length, piece in edits:
        text = text[:start] + piece + text[start + length :]
    check(text.encode())
