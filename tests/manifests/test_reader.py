import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from oracle import compare
from prunelint import limits
from prunelint.manifests.reader import parse, parse_old

HEAD = "kind: A\nmetadata: {name: a}\n"
OTHER = "kind: B\nmetadata: {name: b}\n"
AWKWARD = {
    "merge keys": HEAD + "a: &a {p: 1, q: 1}\nb: &b {q: 2, r: 2}\nc: {p: 3, <<: [*a, *b]}\n",
    "anchor reused": HEAD + "a: &x 1\nb: &x [2]\nc: *x\n&k d: 1\ne: *k\n",
    "alias across documents": HEAD + "a: &x 1\n---\n" + OTHER + "b: *x\n",
    "tab as indent": HEAD + "a:\n\tb: 1\n",
    "text after separator": HEAD + "--- {kind: B, metadata: {name: b}}\n",
    "comment after separator": "--- # c\n---\n" + HEAD + "--- # c\n\n---\n---\n" + OTHER + "---",
    "words": HEAD + "a: [no, off, 'false', False, TRUE, tRue, ~, =, 1:30, 2024-02-30]\n",
    "numbers": HEAD + "a: [012, 089, 1e3, 0x1F, 0o17, 0b11, 1_000, -.5, +1, 1., 1.2.3, -, 1e]\n",
    "annotations": "kind: A\nmetadata:\n  name: a\n  annotations: {a: 012, b: 1e3, c: True}\n",
    "no annotations": "kind: A\nmetadata: {name: a, annotations: {}}\n",
    "tags": HEAD + "a: !foo bar\nb: !!str 1\nc: !!int '2'\n",
    "byte-order mark": "\ufeff" + HEAD,
    "CRLF": (HEAD + "a: |\n  b\n---\n" + OTHER).replace("\n", "\r\n"),
    "UTF-16": (HEAD + "a: \u00e4\n---\n" + OTHER).encode("utf-16"),
    "end marker": HEAD + "...\n" + OTHER,
    "variable": HEAD + "a: ${VAR}\n",
    "variable in a flow list": HEAD + "a: [${VAR}]\n",
    "template": HEAD + "a: {{ .Values.a }}\n",
    "colons in flow": HEAD + "a: [system:masters]\nb: {image: nginx:1.2}\n",
    "not UTF-8": HEAD.encode() + b"a: \xff\n",
    "control character": HEAD + "a: \x01\n",
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_yaml_is_read_as_kustomize_reads_it(name, tmp_path):
    compare({"kustomization.yaml": "resources: [a.yaml]", "a.yaml": AWKWARD[name]}, tmp_path)


texts = st.text(st.characters(codec="utf-8"), max_size=12)
words = st.sampled_from(["no", "012", "1e3", "null", "", "---", "a\n---\nb", "a: b"])
data = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | texts | words,
    lambda inner: st.lists(inner) | st.dictionaries(texts.filter("<<".__ne__), inner),
    max_leaves=10,
)


@given(st.lists(st.fixed_dictionaries({"a": data}), max_size=3), st.booleans())
def test_what_is_written_is_read_back(documents, is_flow):
    written = yaml.safe_dump_all(documents, default_style='"', default_flow_style=is_flow)
    written = written.replace("\n--- ", "\n---\n").replace('!!null "null"', "null")

    assert json.dumps(parse(written.encode()).documents) == json.dumps(documents, sort_keys=True)


@given(st.lists(st.sampled_from([*"[]{}:,?|>'\"#!\t\n\r ", "- ", "&a ", "*a", "<<", "---", "1"])))
def test_any_text_gives_plain_data_or_an_error_with_a_line(tokens):
    parsed = parse("".join(tokens).encode())

    assert json.loads(json.dumps(parsed.documents)) == list(parsed.documents)
    assert parsed.error is None or parsed.error.line >= 1


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("a: 1\n---\nb: 1\n\tc: hunter2\n", 4),
        ("a: 1\r\n---\r\nb: *hunter2\r\n", 3),
        ("a: 1\nb: 'hunter2\n\n\n", 2),
        ("a: 1\nhunter2\nb: 1\n", 2),
        ("hunter2: 1\nb: 2\nhunter2: 3\n", 3),
        ("a: 1\n--- hunter2\n", 2),
        ("a: '\u2028'\nb: \x00hunter2", 2),
        ("a: '\u2028'\nb: &hunter2 [*hunter2]", 2),
    ],
)
def test_an_error_has_its_line_and_quotes_nothing(content, line):
    error = parse(content.encode()).error

    assert (error.line, error.is_limit) == (line, False)
    assert "hunter2" not in error.message


def test_documents_after_a_repeated_key_are_still_read():
    parsed = parse(b"a: 1\n---\nb: 1\nb: 2\n---\nc: 3\n")

    assert parsed.documents == ({"a": 1}, {"b": 2}, {"c": 3})
    assert parsed.flaws == ((1, parsed.error),)


def test_only_the_old_reading_takes_no_for_false():
    assert parse(b"[no, 'no']").documents == (["no", "no"],)
    assert parse_old(b"[no, 'no']").documents == ([False, "no"],)


def test_numbers_that_json_or_python_cannot_hold_stay_text():
    assert parse(b"[.inf, 1e999, %s]" % (b"9" * 5000)).documents == ([".inf", "1e999", "9" * 5000],)


def laughs(first, levels):
    lines = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, levels)]
    return "\n".join([f"a0: &a0 {first}", *lines])


PAST_A_LIMIT = {
    "brackets": "[" * 1_000_000,
    "tag directives": "".join(f"%TAG !a{n}! x\n" for n in range(1000)),
    "dashes": "- " * 1000,
    "depth through aliases": f"a: &a {'[' * 150}{']' * 150}\nb: {'[' * 150}*a{']' * 150}",
    "billion laughs": laughs("lol", 12),
    "long laughs": laughs("o" * 100_000, 6),
    "tiny scalars": "[" + "a," * 60_000 + "]",
    "scalars in many documents": ("[" + "a," * 999 + "]\n---\n") * 60,
    "empty documents": "\n---\n" * 10_000,
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_as_such(name, monkeypatch):
    monkeypatch.setattr(limits, "YAML_NODES", 50_000)

    error = parse(PAST_A_LIMIT[name].encode()).error

    assert error.is_limit
    assert "limit" in error.message


def test_input_at_the_depth_limit_is_read():
    assert parse(b"[" * limits.YAML_DEPTH + b"]" * limits.YAML_DEPTH).error is None
